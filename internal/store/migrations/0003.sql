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
