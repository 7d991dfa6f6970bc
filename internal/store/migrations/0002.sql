ALTER TABLE douki_matches
    ADD created_at  timestamptz, -- NULL in a row of version 1, where `since` stands in.
    ADD share_token text,
    ADD lost_call   bytea;       -- The payload of the end call, should the match never get its End.
ALTER TABLE douki_matches ALTER created_at SET DEFAULT now();
CREATE INDEX douki_matches_by_player ON douki_matches USING gin (players);

-- The endings that server code has yet to accept.
CREATE TABLE douki_end_calls (
    key        text COLLATE "C" NOT NULL,
    target     text NOT NULL,    -- Which server code is to be told.
    payload    bytea NOT NULL,
    owner      text,             -- The node that is making the call now.
    due_at     timestamptz NOT NULL DEFAULT now(),
    failures   integer NOT NULL DEFAULT 0,
    last_error text NOT NULL DEFAULT '',
    PRIMARY KEY (key, target)
);
CREATE INDEX douki_end_calls_by_time ON douki_end_calls (due_at);

ALTER TABLE douki_matches
    ADD zone     text,
    ADD world    bytea, -- The rules' state and the entities. `state` says how to read it.
    ADD snapshot bytea; -- A Snapshot in protobuf.
-- Compressing these would hold other matches' commits up.
ALTER TABLE douki_matches ALTER world SET STORAGE EXTERNAL, ALTER snapshot SET STORAGE EXTERNAL;
CREATE UNIQUE INDEX douki_matches_by_zone ON douki_matches (zone) WHERE zone IS NOT NULL AND ending IS NULL;

CREATE TABLE douki_characters (
    user_id text PRIMARY KEY,
    zone    text,                     -- Where it lives; NULL once that zone has ended or been deleted.
    preset  text NOT NULL,            -- That zone's, in case it has yet to be made.
    entry   text NOT NULL DEFAULT '',
    stay    bigint NOT NULL,          -- Each change of zone adds one, which fences the earlier zones.
    data    bytea                     -- NULL until its first save.
);
CREATE INDEX douki_characters_by_zone ON douki_characters (zone);

ALTER TABLE douki_nodes
    ADD address   text, -- NULL for a node that answers no requests.
    ADD has_room  boolean,
    ADD load      integer,
    ADD vacancies text[];

-- These two hold nothing that is worth keeping for longer than a call.
CREATE UNLOGGED TABLE douki_requests (
    id      text PRIMARY KEY,
    node    text NOT NULL,
    asker   text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    taken   boolean NOT NULL DEFAULT false,
    request bytea NOT NULL,
    answer  bytea
);
CREATE UNLOGGED TABLE douki_find_locks (
    fingerprint text PRIMARY KEY,
    holder      text NOT NULL,
    until       timestamptz NOT NULL
);
