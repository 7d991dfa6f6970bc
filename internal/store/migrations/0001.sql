-- One row for each server process.
CREATE TABLE douki_nodes (
    id       text PRIMARY KEY,
    alive_at timestamptz NOT NULL
);

CREATE TABLE douki_matches (
    key      text COLLATE "C" PRIMARY KEY,
    durable  boolean NOT NULL,
    owner    text,                 -- A node; NULL once the match is released or has ended.
    epoch    bigint NOT NULL,      -- Each claim adds one, which fences the earlier owners.
    revision bigint NOT NULL,      -- Orders one epoch's updates, so that a delayed one changes nothing.
    match_id text,                 -- Nakama's id; NULL from a claim until its owner publishes one.
    since    timestamptz NOT NULL, -- When it was created, claimed, released or ended.
    players  text[] NOT NULL,
    label    text,
    state    bytea,
    start    bytea,                -- A Start in protobuf.
    ending   bytea                 -- An End in protobuf.
);
CREATE INDEX douki_matches_by_owner ON douki_matches (owner, since);

-- No foreign key: every writer already holds its match's row lock.
CREATE TABLE douki_turns (
    key        text COLLATE "C" NOT NULL,
    first_turn bigint NOT NULL,
    last_turn  bigint NOT NULL,
    data       bytea NOT NULL,     -- A Turns in protobuf.
    PRIMARY KEY (key, first_turn)
);
