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

// ZoneKey gives the key of the match that has a zone's name, or ErrNotFound.
func (s *Store) ZoneKey(ctx context.Context, name string) (key string, err error) {
	err = s.work.QueryRowContext(ctx, `SELECT key FROM douki_matches WHERE zone = $1 AND ending IS NULL`, name).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return "", ErrNotFound
	}
	return key, err
}

// AddZone stores a zone that has never run, for Claim to wake. It does nothing if the name is taken.
func (s *Store) AddZone(ctx context.Context, name, key string, durable bool, label string, state []byte) error {
	const add = `
INSERT INTO douki_matches (zone, key, durable, label, state, epoch, revision, since, players)
VALUES ($1, $2, $3, $4, $5, 0, 0, now(), '{}') ON CONFLICT DO NOTHING`
	_, err := exec(ctx, s.work, statementTimeout, add, name, key, durable, label, state)
	return err
}

// DeleteZone deletes a zone that no node runs. The characters in it stay, and any zone may take them.
func (s *Store) DeleteZone(ctx context.Context, name string) error {
	statement := `
WITH deleted AS (
    DELETE FROM douki_matches WHERE zone = $1 AND ending IS NULL AND (owner IS NULL OR owner = ANY (` + deadNodes + `)) RETURNING key
), turns AS (
    DELETE FROM douki_turns WHERE key IN (SELECT key FROM deleted)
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

// Character gives a user's. For one who has none, it has no Data and no Zone.
func (s *Store) Character(ctx context.Context, userID string) (journal.Character, error) {
	// One who was sent to a name that a zone without rules has taken could never leave it, and so is let go.
	const query = `
WITH freed AS (
    UPDATE douki_characters c SET zone = NULL, entry = '' FROM douki_matches m
    WHERE c.user_id = $1 AND m.zone = c.zone AND m.ending IS NULL AND (NOT m.durable OR m.label::json ->> 'game' = '')
    RETURNING 1
)
SELECT stay, data, CASE WHEN EXISTS (SELECT FROM freed) THEN '' ELSE coalesce(zone, '') END, preset, entry
FROM douki_characters WHERE user_id = $1`
	c := journal.Character{UserID: userID}
	err := s.work.QueryRowContext(ctx, query, userID).Scan(&c.Stay, &c.Data, &c.Zone, &c.Preset, &c.Entry)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return c, fmt.Errorf("loading a character: %w", err)
	}
	return c, nil
}

// Settle gives a character that had no zone the one that it names now, and gives its new stay. It fails if another zone was quicker.
func (s *Store) Settle(ctx context.Context, c journal.Character) (stay int64, err error) {
	// A first stay is the time, so that it matches none of an erased character's.
	const settle = `
INSERT INTO douki_characters AS c (user_id, zone, preset, stay) VALUES ($1, $2, $3, 1e6 * extract(epoch FROM now()))
ON CONFLICT (user_id) DO UPDATE SET zone = $2, preset = $3, stay = c.stay + 1 WHERE c.zone IS NULL AND c.stay = $4
RETURNING stay`
	err = s.work.QueryRowContext(ctx, settle, c.UserID, c.Zone, c.Preset, c.Stay).Scan(&stay)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, errors.New("the character has just gone into a zone on another socket")
	}
	return stay, err
}
