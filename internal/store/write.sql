-- Makes one change to each match in a batch, and returns the places in the batch of those that it did not.
-- Running it twice, or late, changes nothing more.
WITH batch AS (
    SELECT * FROM unnest($4::text[], $5::bigint[]) WITH ORDINALITY AS b(key, epoch, place)
), changes AS (
    SELECT * FROM batch JOIN json_to_recordset($10::text::json) AS c(
        place bigint, revision bigint, new boolean, durable boolean, match_id text, created_at timestamptz, released boolean,
        players text[], label text, state bytea, start bytea, ending bytea, call bytea, settlement bytea,
        world integer, snapshot integer, last_turn bigint, characters json,
        patch integer, letters json, taken json, strict boolean, made_by text) USING (place)
), fenced AS (
    -- The fence. A claim changes the epoch under this same lock, so it comes wholly before or after.
    SELECT b.place, b.key, m.revision, m.zone FROM batch b, LATERAL (
        SELECT revision, zone FROM douki_matches m WHERE m.key = b.key AND m.epoch = b.epoch FOR NO KEY UPDATE SKIP LOCKED
    ) AS m
), early AS (
    SELECT place FROM changes c JOIN fenced f USING (place), json_to_recordset(c.characters) AS n(user_id text, stay bigint)
    WHERE c.strict AND c.revision > f.revision
        AND NOT EXISTS (SELECT FROM douki_characters d WHERE d.user_id = n.user_id AND d.stay = n.stay AND d.zone = f.zone OFFSET 0)
    UNION ALL
    SELECT place FROM changes c JOIN fenced f USING (place), json_to_recordset(c.taken) AS t(key text, target text)
    WHERE c.strict AND c.revision > f.revision
        AND NOT EXISTS (SELECT FROM douki_end_calls o WHERE o.key = t.key AND o.target = t.target OFFSET 0)
), locked AS (
    SELECT place, key FROM fenced WHERE place NOT IN (TABLE early)
), created AS (
    INSERT INTO douki_matches (key, durable, owner, epoch, revision, match_id, created_at, since,
        players, label, state, start, ending, lost_call, world, snapshot, last_turn, made_by, patch)
    SELECT key, durable, CASE WHEN NOT released THEN $1::text END, epoch, revision, match_id, created_at, now(),
        ARRAY(SELECT DISTINCT unnest(players)), label, state, start, ending, CASE WHEN ending IS NULL THEN call END,
        ($12::bytea[])[world], ($12::bytea[])[snapshot], last_turn, made_by, ($12::bytea[])[patch]
    FROM changes c WHERE c.new AND NOT EXISTS (SELECT FROM douki_matches m WHERE m.key = c.key OFFSET 0)
    ON CONFLICT DO NOTHING
    RETURNING key
), updated AS (
    UPDATE douki_matches m SET
        revision = c.revision,
        owner    = CASE WHEN NOT c.released THEN $1 END,
        match_id = coalesce(c.match_id, m.match_id),
        since    = CASE WHEN c.released THEN now() ELSE m.since END,
        players  = CASE WHEN c.start IS NOT NULL THEN ARRAY(SELECT DISTINCT unnest(c.players))
                   ELSE m.players || ARRAY(SELECT unnest(c.players) EXCEPT SELECT unnest(m.players)) END,
        label    = coalesce(c.label, m.label),
        state    = CASE WHEN c.ending IS NULL THEN coalesce(c.state, m.state) END,
        start    = coalesce(c.start, m.start),
        ending   = c.ending,
        last_turn = c.last_turn,
        made_by  = c.made_by,
        world    = CASE WHEN c.ending IS NULL THEN coalesce(($12::bytea[])[c.world], m.world) END,
        patch    = CASE WHEN c.ending IS NULL THEN coalesce(($12::bytea[])[c.patch], CASE WHEN c.world IS NULL THEN m.patch END) END,
        snapshot = CASE WHEN c.ending IS NULL THEN coalesce(($12::bytea[])[c.snapshot], m.snapshot) END,
        lost_call = CASE WHEN c.ending IS NULL THEN coalesce(c.call, m.lost_call) END
    FROM changes c JOIN locked USING (place)
    WHERE m.key = ANY ($4) AND m.key = c.key AND m.revision < c.revision AND m.ending IS NULL
    RETURNING m.zone, c.ending IS NOT NULL AS ends, c.characters, c.letters, c.taken
), saved_characters AS (
    -- A retry may come after a traveller has been there and back again, so the zone's name alone is no fence.
    UPDATE douki_characters d SET
        data   = coalesce(n.data, d.data),
        zone   = coalesce(n.zone, CASE WHEN NOT u.ends AND n.loose IS NULL THEN d.zone END),
        preset = coalesce(n.preset, d.preset),
        entry  = coalesce(n.entry, ''),
        trail  = coalesce(n.trail, d.trail),
        stay   = coalesce(n.next_stay, d.stay)
    FROM updated u, json_to_recordset(u.characters) AS n(
        user_id text, stay bigint, next_stay bigint, data bytea, zone text, preset text, entry text, trail bytea, loose boolean)
    WHERE d.user_id = ANY ($13::text[]) AND d.user_id = n.user_id AND d.stay = n.stay AND d.zone = u.zone
), posted AS (
    -- Only the statement that moves the revision on gets here, so a letter is posted once.
    INSERT INTO douki_end_calls (key, target, address, payload)
    SELECT l.key, l.target, l.address, l.payload
    FROM (SELECT letters FROM updated UNION ALL SELECT letters FROM changes JOIN created USING (key)) AS u,
        json_to_recordset(u.letters) AS l(key text, target text, address text, payload bytea)
    ON CONFLICT DO NOTHING
), delivered AS (
    DELETE FROM douki_end_calls WHERE key = ANY (ARRAY(SELECT t.key FROM updated u, json_to_recordset(u.taken) AS t(key text)))
        AND address IS NOT NULL
), owned AS (
    SELECT place, key FROM locked
    UNION ALL
    SELECT place, key FROM changes JOIN created USING (key)
), called AS (
    -- The end call is stored with the end or not at all.
    INSERT INTO douki_end_calls (key, target, payload)
    SELECT c.key, target, c.call FROM changes c JOIN owned USING (place), unnest($11::text[]) AS target
    WHERE c.ending IS NOT NULL AND c.call IS NOT NULL
        AND NOT EXISTS (SELECT FROM douki_matches m WHERE m.key = c.key AND m.ending IS NOT NULL OFFSET 0)
    ON CONFLICT DO NOTHING
), settled AS (
    INSERT INTO douki_end_calls (key, target, payload)
    SELECT c.key, 'settlement', c.settlement FROM changes c JOIN owned USING (place)
    WHERE c.settlement IS NOT NULL AND NOT EXISTS (SELECT FROM douki_matches m WHERE m.key = c.key AND m.ending IS NOT NULL OFFSET 0)
    ON CONFLICT DO NOTHING
), inserted AS (
    INSERT INTO douki_turns (key, first_turn, last_turn, data)
    SELECT key, first_turn, last_turn, data
    FROM unnest($6::bigint[], $7::bigint[], $8::bigint[], $9::bytea[]) AS t(place, first_turn, last_turn, data)
    JOIN owned USING (place)
    ON CONFLICT DO NOTHING
), stretches AS (
    -- They count only with the checkpoint that they came with. A late statement's would be in the way of the next owner's.
    SELECT * FROM owned JOIN json_to_recordset($14::text::json) AS s(
        place bigint, clip bigint, slot bigint, note text, first_tick bigint, last_tick bigint,
        keyframe boolean, frames integer, players integer, keep_from bigint) USING (place)
    WHERE place NOT IN (SELECT place FROM changes c JOIN fenced f USING (place) WHERE c.revision BETWEEN 1 AND f.revision)
), recorded AS (
    INSERT INTO douki_stretches (key, clip, first_tick, last_tick, keyframe, frames, players, slot, note)
    SELECT key, clip, first_tick, last_tick, keyframe, coalesce(($12::bytea[])[frames], ''), ($12::bytea[])[players], slot, note FROM stretches
    ON CONFLICT DO NOTHING
), rolled AS (
    -- The rows are found by their index first, whatever the planner thinks of the table's size.
    DELETE FROM douki_stretches WHERE ctid = ANY (ARRAY(
        SELECT old.ctid FROM stretches s, LATERAL (
            SELECT ctid FROM douki_stretches d WHERE d.key = s.key AND s.clip = 0 AND d.clip = 0 AND d.first_tick < s.keep_from
            UNION ALL
            SELECT ctid FROM douki_stretches d WHERE d.key = s.key AND s.clip > 0 AND d.clip > 0 AND d.clip < s.keep_from OFFSET 0
        ) AS old WHERE s.keep_from > 0))
)
SELECT place, (SELECT m.epoch FROM douki_matches m WHERE m.key = b.key), place IN (TABLE early)
FROM batch b WHERE douki_expect($1, $2, $3) AND place NOT IN (SELECT place FROM owned)
