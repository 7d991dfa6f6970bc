package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/douki/douki/internal/journal"
)

// ErrAwake is the refusal to delete a zone that a node is running.
var ErrAwake = errors.New("the zone is running")

func (t statements) ZoneKey(ctx context.Context, m Mark, name string) (key string, err error) {
	const query = `SELECT key FROM douki_matches WHERE ` + expected + ` AND zone = $4 AND ending IS NULL`
	err = t.work.QueryRowContext(ctx, query, m.with(name)...).Scan(&key)
	return key, translate(err)
}

func (t statements) AddZone(ctx context.Context, m Mark, z Change) error {
	const add = `
INSERT INTO douki_matches (zone, key, durable, label, state, expire_sec, epoch, revision, since, players)
SELECT $4, $5, $6, $7, $8, $9, 0, 0, now(), '{}' WHERE ` + expected + ` ON CONFLICT DO NOTHING`
	return run(ctx, t.work, add, m.with(z.Zone, z.Key, z.Durable, z.Label, z.State, z.ExpireSec)...)
}

func (t statements) FreeName(ctx context.Context, m Mark, key string) error {
	return run(ctx, t.work, `UPDATE douki_matches SET zone = NULL WHERE `+expected+` AND key = $4`, m.with(key)...)
}

func (t statements) Character(ctx context.Context, m Mark, userID string) (journal.Character, error) {
	// One who was sent to a name that a zone without rules has taken could never leave it, and so is let go.
	const query = `
WITH freed AS (
    UPDATE douki_characters c SET zone = NULL, entry = '' FROM douki_matches m
    WHERE c.user_id = $4 AND m.zone = c.zone AND m.ending IS NULL
        AND CASE WHEN m.zone IS NOT NULL THEN NOT m.durable OR m.label::json ->> 'game' = '' END
    RETURNING 1
)
SELECT stay, data, CASE WHEN EXISTS (SELECT FROM freed) THEN '' ELSE coalesce(zone, '') END, preset, entry, trail
FROM douki_characters WHERE ` + expected + ` AND user_id = $4`
	c := journal.Character{UserID: userID}
	err := t.work.QueryRowContext(ctx, query, m.with(userID)...).Scan(&c.Stay, &c.Data, &c.Zone, &c.Preset, &c.Entry, &c.Trail)
	if errors.Is(err, sql.ErrNoRows) {
		return c, nil
	}
	return c, translate(err)
}

func (t statements) Residents(ctx context.Context, m Mark, zone string) ([]Move, error) {
	const query = `SELECT user_id, stay FROM douki_characters WHERE ` + expected + ` AND zone = $4 ORDER BY user_id COLLATE "C"`
	list, err := collect(ctx, t.work, func(c *Move) []any { return []any{&c.UserID, &c.Stay} }, query, m.with(zone)...)
	return list, translate(err)
}

func (t statements) Settle(ctx context.Context, m Mark, c Move) (moved bool, _ error) {
	const settle = `
WITH made AS (
    INSERT INTO douki_characters (user_id, zone, preset, stay) SELECT $4, $5, $6, $7 WHERE $8::bigint = 0 ON CONFLICT DO NOTHING RETURNING 1
), moved AS (
    UPDATE douki_characters SET zone = nullif($5, ''), preset = $6, stay = $7, entry = $11, trail = coalesce($12, trail)
    WHERE user_id = $4 AND coalesce(zone, '') = $10 AND stay = $8 AND coalesce(data, '') = coalesce($9::bytea, '')
        -- The lock makes a claim of the zone come wholly before or after.
        AND (SELECT owner FROM douki_matches WHERE zone = $10 AND ending IS NULL FOR SHARE) IS NULL
    RETURNING 1
)
SELECT EXISTS (TABLE made) OR EXISTS (TABLE moved) OR EXISTS (SELECT FROM douki_characters WHERE user_id = $4 AND stay = $7) WHERE ` + expected
	err := t.work.QueryRowContext(ctx, settle, m.with(c.UserID, c.Zone, c.Preset, c.NextStay, c.Stay, c.Data, c.From, c.Entry, c.Trail)...).Scan(&moved)
	return moved, translate(err)
}

// DeleteZone deletes a zone that no node runs. The characters in it stay, and any zone may take them.
func (s *Store) DeleteZone(ctx context.Context, name string) error {
	statement := `
WITH deleted AS (
    DELETE FROM douki_matches WHERE zone = $1 AND ending IS NULL AND (owner IS NULL OR owner = ANY (` + deadNodes + `)) RETURNING key
), turns AS (
    DELETE FROM douki_turns WHERE key IN (SELECT key FROM deleted)
), stretches AS (
    DELETE FROM douki_stretches WHERE key IN (SELECT key FROM deleted)
), awake AS (
    SELECT FROM douki_matches WHERE zone = $1 AND ending IS NULL AND NOT EXISTS (SELECT FROM deleted)
), freed AS (
    UPDATE douki_characters SET zone = NULL, entry = '' WHERE zone = $1 AND NOT EXISTS (SELECT FROM awake) RETURNING 1
)
SELECT EXISTS (SELECT FROM awake), EXISTS (SELECT FROM deleted) OR EXISTS (SELECT FROM freed)`
	if !canBeID(name) {
		return ErrNotFound
	}
	var awake, found bool
	switch err := s.reads.QueryRowContext(ctx, statement, name).Scan(&awake, &found); {
	case err != nil:
		return fmt.Errorf("deleting a zone: %w", err)
	case awake:
		return ErrAwake
	case !found:
		return ErrNotFound
	}
	return nil
}
