-- A node's row is its witness that the database has not gone back in time.
ALTER TABLE douki_nodes
    ADD era            bigint,                    -- The node adds one whenever it must check what it has stored.
    ADD beat           bigint NOT NULL DEFAULT 0, -- The number of its last heartbeat.
    ADD server_started timestamptz;               -- A failover changes it, however little was lost.

-- Fails the statement unless the database still has all that a node has seen in it.
CREATE FUNCTION douki_expect(node text, era bigint, beat bigint) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM douki_nodes n WHERE n.id = $1 AND n.era = $2 AND n.beat >= $3 AND n.server_started = pg_postmaster_start_time();
    IF NOT FOUND THEN
        RAISE 'the database may have gone back in time' USING ERRCODE = 'DK001';
    END IF;
    RETURN true;
END $$;

ALTER TABLE douki_matches ADD last_turn bigint; -- Set with `ending`, so that a replay which is cut short shows it.

-- What every node must know of an account. A row lasts about a day after its last change.
CREATE TABLE douki_accounts (
    digest       bytea PRIMARY KEY,                   -- SHA-256 of the user id, which may have to be forgotten.
    changed_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    standing     text NOT NULL DEFAULT '',            -- 'banned', 'deleted', or empty.
    disk_free_at timestamptz NOT NULL DEFAULT now()   -- When the user has their whole share of the disk again.
);
CREATE INDEX douki_accounts_by_time ON douki_accounts (changed_at);

-- The users who have yet to be taken out of every match.
CREATE TABLE douki_erasures (
    user_id  text PRIMARY KEY,
    stand_in text NOT NULL DEFAULT md5(random()::text || clock_timestamp())::uuid,
    heard_by text[] NOT NULL DEFAULT '{}' -- The nodes whose live matches have forgotten the user.
);

-- `players` lacks those whom only a tag, a result or a world's Start names.
CREATE OR REPLACE FUNCTION douki_ids_in(label text, start bytea, ending bytea) RETURNS text[] IMMUTABLE LANGUAGE sql AS $$
    SELECT ARRAY(SELECT (regexp_matches(concat($1, encode($2, 'escape'), encode($3, 'escape')), '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', 'g'))[1])
$$;
CREATE INDEX douki_matches_by_mention ON douki_matches USING gin (douki_ids_in(label, start, ending));
CREATE INDEX douki_matches_unended ON douki_matches (key) WHERE ending IS NULL;

-- A user's one place in the queue.
CREATE TABLE douki_tickets (
    user_id    text COLLATE "C" PRIMARY KEY,
    username   text NOT NULL,
    ticket     text NOT NULL,
    pool       text NOT NULL,            -- JSON: the preset, the version and the region.
    request    text NOT NULL,            -- JSON: the counts, the query and the properties.
    party      text NOT NULL,
    party_size integer NOT NULL,         -- 0 except for a party's leader.
    skill      float8 NOT NULL,
    since      timestamptz NOT NULL,
    heard_at   timestamptz NOT NULL,     -- When its user last asked after it.
    match_key  text NOT NULL DEFAULT '', -- Set when a node claims it for a match.
    claimed_at timestamptz,
    outcome    bytea                     -- JSON: that match's address, or why there is none.
) WITH (fillfactor = 50);                -- heard_at is written every few seconds.
CREATE INDEX douki_tickets_by_party ON douki_tickets (party) WHERE party <> '';
CREATE INDEX douki_tickets_by_match ON douki_tickets (match_key) WHERE match_key <> '';

CREATE TABLE douki_dodges (
    user_id text PRIMARY KEY,
    times   integer NOT NULL DEFAULT 1,
    until   timestamptz NOT NULL
);

CREATE TABLE douki_ratings (
    user_id text COLLATE "C" NOT NULL,
    ladder  text NOT NULL,
    mu      float8 NOT NULL,
    sigma   float8 NOT NULL,
    ordinal float8 GENERATED ALWAYS AS (mu - 3 * sigma) STORED,
    matches integer NOT NULL DEFAULT 0,
    hidden  boolean NOT NULL, -- While the account is banned.
    PRIMARY KEY (user_id, ladder)
);
CREATE INDEX douki_ratings_by_place ON douki_ratings (ladder, ordinal, user_id) WHERE matches > 0 AND NOT hidden;

-- The receipt of each ending that has been settled or voided.
CREATE TABLE douki_settlements (
    key         text COLLATE "C" PRIMARY KEY,
    settled_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    ladder      text NOT NULL DEFAULT '',
    leaderboard boolean NOT NULL DEFAULT false,
    referee     text,  -- Set while the match waits for that referee to judge its replay.
    appeal      bytea,
    due_at      timestamptz NOT NULL DEFAULT now(),
    tries       integer NOT NULL DEFAULT 0
);
CREATE INDEX douki_settlements_by_time ON douki_settlements (settled_at);
CREATE INDEX douki_settlements_by_referee ON douki_settlements (referee, due_at) WHERE referee IS NOT NULL;

CREATE TABLE douki_rating_changes (
    key       text COLLATE "C" NOT NULL REFERENCES douki_settlements ON DELETE CASCADE,
    slot      bigint NOT NULL,
    user_id   text COLLATE "C" NOT NULL,
    old_mu    float8 NOT NULL,
    old_sigma float8 NOT NULL,
    mu        float8 NOT NULL,
    sigma     float8 NOT NULL,
    undone    boolean NOT NULL DEFAULT false,
    PRIMARY KEY (key, slot)
);
CREATE INDEX douki_rating_changes_by_user ON douki_rating_changes (user_id);

CREATE OR REPLACE FUNCTION douki_forget_ranked(who text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM douki_tickets WHERE user_id = who;
    DELETE FROM douki_dodges WHERE user_id = who;
    DELETE FROM douki_ratings WHERE user_id = who;
    DELETE FROM douki_rating_changes WHERE user_id = who;
    RETURN true;
END $$;

-- Only a trigger sees every ban and deletion: the console runs no hook, and deleting one's own account leaves no tombstone.
CREATE OR REPLACE FUNCTION douki_note_account() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    id text := coalesce(NEW.id, OLD.id);
BEGIN
    IF to_regclass('douki_erasures') IS NULL THEN
        RETURN NULL; -- Douki's tables were dropped, and Nakama must go on working.
    ELSIF TG_OP = 'INSERT' THEN -- An import can bring a deleted account back.
        UPDATE douki_accounts SET standing = '', changed_at = DEFAULT WHERE digest = sha256(id::bytea);
        RETURN NULL;
    ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO douki_erasures (user_id) VALUES (id) ON CONFLICT DO NOTHING;
        PERFORM douki_forget_ranked(id);
    ELSE
        UPDATE douki_ratings SET hidden = NEW.disable_time > 'epoch' WHERE user_id = id;
        DELETE FROM douki_tickets WHERE user_id = id AND NEW.disable_time > 'epoch';
    END IF;
    INSERT INTO douki_accounts (digest, standing)
    VALUES (sha256(id::bytea), CASE WHEN TG_OP = 'DELETE' THEN 'deleted' WHEN NEW.disable_time > 'epoch' THEN 'banned' ELSE '' END)
    ON CONFLICT (digest) DO UPDATE SET standing = excluded.standing, changed_at = DEFAULT;
    RETURN NULL;
END $$;

DO $$ BEGIN
    IF to_regclass('users') IS NOT NULL THEN
        DROP TRIGGER IF EXISTS douki_note_account ON users;
        -- It is deferred so that changed_at is the time of the commit, which nodes that poll by time cannot miss.
        CREATE CONSTRAINT TRIGGER douki_note_account AFTER INSERT OR DELETE OR UPDATE OF disable_time ON users
            INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION douki_note_account();
        INSERT INTO douki_accounts (digest, changed_at, standing)
            SELECT sha256(id::text::bytea), disable_time, 'banned' FROM users WHERE disable_time > 'epoch';
        INSERT INTO douki_erasures (user_id)
            SELECT user_id FROM user_tombstone WHERE NOT EXISTS (SELECT FROM users WHERE id = user_id);
    END IF;
END $$;

-- The two states behind a desync, for the newest few.
CREATE TABLE douki_desyncs (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key      text COLLATE "C" NOT NULL,
    turn     bigint NOT NULL,
    slot     bigint NOT NULL,
    witness  bigint NOT NULL, -- 0 is the referee.
    state    bytea NOT NULL,
    expected bytea NOT NULL
);

-- The versions of games whose rules run in workers. A hello holds the schema, the presets and the maps.
CREATE TABLE douki_games (
    game          text COLLATE "C" NOT NULL,
    version       text COLLATE "C" NOT NULL,
    hello         bytea NOT NULL,
    registered_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (game, version)
);

-- A game's last release is its active version.
CREATE TABLE douki_releases (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game    text COLLATE "C" NOT NULL,
    version text COLLATE "C" NOT NULL,
    follows bigint NOT NULL, -- The release that it was checked against, or 0.
    UNIQUE (game, follows),
    FOREIGN KEY (game, version) REFERENCES douki_games
);

ALTER TABLE douki_matches
    ADD patch      bytea,  -- What has changed since `world`.
    ADD expire_sec bigint; -- Set if a zone was made with another than its preset's.
ALTER TABLE douki_characters ADD trail bytea; -- JSON: where it stands, and where it came from.

-- The end calls' table is the one outbox: it also holds effects and mail, each under a key of its own.
ALTER TABLE douki_end_calls
    ADD address text COLLATE "C", -- Whom mail is for, or the line that an effect waits in. NULL for an end call.
    ADD seq     bigint GENERATED BY DEFAULT AS IDENTITY,
    ADD made_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX douki_end_calls_by_address ON douki_end_calls (address, seq) WHERE address IS NOT NULL;
CREATE INDEX douki_end_calls_by_target ON douki_end_calls (target, due_at);
CREATE INDEX douki_end_calls_failing ON douki_end_calls (failures) WHERE failures > 0;

ALTER TABLE douki_matches ADD made_by text; -- Set with `ending`: a user's id, or what else made the match.
CREATE INDEX douki_matches_by_maker ON douki_matches (made_by) WHERE made_by IS NOT NULL;

-- A world's recording, and the clips that its rules have kept. Like turns, they need no foreign key.
CREATE TABLE douki_stretches (
    key        text COLLATE "C" NOT NULL,
    clip       bigint NOT NULL,  -- 0 for the recording itself.
    first_tick bigint NOT NULL,
    last_tick  bigint NOT NULL,
    keyframe   boolean NOT NULL, -- Its first frame is one.
    frames     bytea NOT NULL,   -- A Frames in protobuf. It is empty in the row that closes a recording.
    players    bytea,            -- A Roster in protobuf, of those who first appear here.
    slot       bigint NOT NULL,  -- These two are a clip's.
    note       text NOT NULL,
    made_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (key, clip, first_tick)
);
ALTER TABLE douki_stretches ALTER frames SET STORAGE EXTERNAL;
CREATE INDEX douki_stretches_by_time ON douki_stretches (made_at);
CREATE INDEX douki_stretches_of_clips ON douki_stretches (made_at) WHERE clip > 0;
CREATE INDEX douki_stretches_by_mention ON douki_stretches USING gin (douki_ids_in(note, players, NULL)) WHERE players IS NOT NULL;
