package store

import (
	"context"
	"fmt"
	"time"
)

const (
	gamesTimeout = 5 * time.Second
	// keptVersions is how many of a game's activations can be taken back, and how many of its other versions are kept.
	keptVersions = 50
)

// GameVersion is a version of a game that a worker has registered.
type GameVersion struct {
	Game, Version string
	RegisteredAt  time.Time
}

// Release is an activation of one.
type Release struct {
	ID            int64
	Game, Version string
}

// RegisterGame stores a worker's Hello, unless it is there. It deletes the oldest versions that no release has.
func (s *Store) RegisterGame(ctx context.Context, game, version string, hello []byte) error {
	const statement = `
WITH old AS (
    DELETE FROM douki_games g WHERE game = $1 AND version <> $2
    AND version IN (SELECT version FROM douki_games WHERE game = $1 ORDER BY registered_at DESC OFFSET $4)
    AND NOT EXISTS (SELECT FROM douki_releases r WHERE r.game = g.game AND r.version = g.version)
)
INSERT INTO douki_games (game, version, hello) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	if _, err := exec(ctx, s.reads, gamesTimeout, statement, game, version, hello, keptVersions); err != nil {
		return fmt.Errorf("registering a game: %w", err)
	}
	return nil
}

// GameHello gives what RegisterGame stored, or nil.
func (s *Store) GameHello(ctx context.Context, game, version string) ([]byte, error) {
	const query = `SELECT hello FROM douki_games WHERE game = $1 AND version = $2`
	found, err := collect(ctx, s.reads, func(hello *[]byte) []any { return []any{hello} }, query, game, version)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// GameVersions lists those of all games, the newest first.
func (s *Store) GameVersions(ctx context.Context) ([]GameVersion, error) {
	const query = `SELECT game, version, registered_at FROM douki_games ORDER BY registered_at DESC, version`
	return collect(ctx, s.reads, func(v *GameVersion) []any { return []any{&v.Game, &v.Version, &v.RegisteredAt} }, query)
}

// Releases lists those that have not been taken back, the oldest first. A game's last is its active one.
func (s *Store) Releases(ctx context.Context) ([]Release, error) {
	const query = `SELECT id, game, version FROM douki_releases ORDER BY id`
	return collect(ctx, s.reads, func(r *Release) []any { return []any{&r.ID, &r.Game, &r.Version} }, query)
}

// Release activates a version, unless the game's last release is no longer the one with that id. The id is 0 for its first.
func (s *Store) Release(ctx context.Context, game, version string, last int64) (done bool, _ error) {
	const statement = `
WITH old AS (DELETE FROM douki_releases WHERE id IN (SELECT id FROM douki_releases WHERE game = $1 ORDER BY id DESC OFFSET $4))
INSERT INTO douki_releases (game, version, follows)
SELECT $1, $2, $3::bigint WHERE $3 = (SELECT coalesce(max(id), 0) FROM douki_releases WHERE game = $1) ON CONFLICT DO NOTHING`
	rows, err := exec(ctx, s.reads, gamesTimeout, statement, game, version, last, keptVersions)
	return rows > 0, err
}

// TakeBack deletes a release, unless another has followed it.
func (s *Store) TakeBack(ctx context.Context, id int64) (done bool, _ error) {
	const statement = `DELETE FROM douki_releases WHERE id = $1 AND NOT EXISTS (SELECT FROM douki_releases WHERE follows = $1)`
	rows, err := exec(ctx, s.reads, gamesTimeout, statement, id)
	return rows > 0, err
}
