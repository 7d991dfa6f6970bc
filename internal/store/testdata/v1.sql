-- A database as schema version 1 left it. Later versions must open it, so it never changes.
CREATE TABLE douki_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
CREATE TABLE douki_nodes (id text PRIMARY KEY, alive_at timestamptz NOT NULL);
CREATE TABLE douki_matches (key text COLLATE "C" PRIMARY KEY, durable boolean NOT NULL, owner text, epoch bigint NOT NULL, revision bigint NOT NULL, match_id text, since timestamptz NOT NULL, players text[] NOT NULL, label text, state bytea, start bytea, ending bytea);
CREATE INDEX douki_matches_by_owner ON douki_matches (owner, since);
CREATE TABLE douki_turns (key text COLLATE "C" NOT NULL, first_turn bigint NOT NULL, last_turn bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (key, first_turn));

INSERT INTO douki_migrations VALUES (1, '2026-01-01 00:00Z');
INSERT INTO douki_nodes VALUES ('node', '2026-01-01 00:10Z');
INSERT INTO douki_matches VALUES
    ('running', true, 'node', 3, 2, 'id', '2026-01-01 00:05Z', '{ann}', 'label', 'state', '\x0807', NULL),
    ('ended', false, NULL, 1, 1, 'id', '2026-01-01 00:05Z', '{ann}', 'last label', NULL, '\x0807', '\x0a0866696e6973686564');
INSERT INTO douki_turns VALUES
    ('running', 1, 1, '\x0a100801120c080112080101010101010101'),
    ('running', 2, 2, '\x0a100802120c080112080202020202020202'),
    ('ended', 1, 2, '\x0a100801120c0801120801010101010101010a100802120c080112080202020202020202');
