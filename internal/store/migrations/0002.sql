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
