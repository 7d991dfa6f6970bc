-- A database as schema version 2 left it. Later versions must open it, so it never changes.
CREATE TABLE douki_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
CREATE TABLE douki_nodes (id text PRIMARY KEY, alive_at timestamptz NOT NULL);
CREATE TABLE douki_matches (key text COLLATE "C" PRIMARY KEY, durable boolean NOT NULL, owner text, epoch bigint NOT NULL, revision bigint NOT NULL, match_id text, since timestamptz NOT NULL, players text[] NOT NULL, label text, state bytea, start bytea, ending bytea, created_at timestamptz DEFAULT now(), share_token text, lost_call bytea);
CREATE INDEX douki_matches_by_owner ON douki_matches (owner, since);
CREATE TABLE douki_turns (key text COLLATE "C" NOT NULL, first_turn bigint NOT NULL, last_turn bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (key, first_turn));
CREATE INDEX douki_matches_by_player ON douki_matches USING gin (players);
CREATE TABLE douki_end_calls (key text COLLATE "C" NOT NULL, target text NOT NULL, payload bytea NOT NULL, owner text, due_at timestamptz NOT NULL DEFAULT now(), failures integer NOT NULL DEFAULT 0, last_error text NOT NULL DEFAULT '', PRIMARY KEY (key, target));
CREATE INDEX douki_end_calls_by_time ON douki_end_calls (due_at);
ALTER TABLE douki_matches ADD zone text, ADD world bytea, ADD snapshot bytea;
CREATE UNIQUE INDEX douki_matches_by_zone ON douki_matches (zone) WHERE zone IS NOT NULL AND ending IS NULL;
CREATE TABLE douki_characters (user_id text PRIMARY KEY, zone text, preset text NOT NULL, entry text NOT NULL DEFAULT '', stay bigint NOT NULL, data bytea);
CREATE INDEX douki_characters_by_zone ON douki_characters (zone);
ALTER TABLE douki_nodes ADD address text, ADD has_room boolean, ADD load integer, ADD vacancies text[];
CREATE UNLOGGED TABLE douki_requests (id text PRIMARY KEY, node text NOT NULL, asker text NOT NULL, made_at timestamptz NOT NULL DEFAULT now(), taken boolean NOT NULL DEFAULT false, request bytea NOT NULL, answer bytea);
CREATE UNLOGGED TABLE douki_find_locks (fingerprint text PRIMARY KEY, holder text NOT NULL, until timestamptz NOT NULL);

INSERT INTO douki_characters VALUES ('ann', 'town', 'town', 'gate', 7, 'gold');
INSERT INTO douki_matches (key, durable, epoch, revision, since, players, state, zone, world) VALUES ('asleep', true, 3, 9, '2026-01-01 00:00Z', '{}', 'state', 'town', 'world');
INSERT INTO douki_migrations VALUES (1, '2026-01-01 00:00Z'), (2, '2026-01-01 00:00Z');
INSERT INTO douki_end_calls VALUES ('ended', 'DOUKI_ON_END', '{}', NULL, '2026-01-01 00:06Z', 1, 'refused');
INSERT INTO douki_nodes VALUES ('node', '2026-01-01 00:10Z');
INSERT INTO douki_matches VALUES
    ('running', true, 'node', 3, 2, 'id', '2026-01-01 00:05Z', '{ann}', 'label', 'state', '\x0807', NULL, '2026-01-01 00:01Z', NULL, '{}'),
    ('ended', false, NULL, 1, 1, 'id', '2026-01-01 00:05Z', '{ann}', 'last label', NULL, '\x0807', '\x0a0866696e6973686564', '2026-01-01 00:01Z', 'token', NULL);
INSERT INTO douki_turns VALUES
    ('running', 1, 1, '\x0a100801120c080112080101010101010101'),
    ('running', 2, 2, '\x0a100802120c080112080202020202020202'),
    ('ended', 1, 2, '\x0a100801120c0801120801010101010101010a100802120c080112080202020202020202');
