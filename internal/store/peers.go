package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const (
	// findLease frees a config's lock if its holder freezes.
	findLease = 3 * time.Second
	findPoll  = 10 * time.Millisecond
)

// Standing is what a node tells the others with each heartbeat.
type Standing struct {
	// Address is where clients reach it. With none, it is sent no players.
	Address string
	HasRoom bool
	Load    int
	// Vacancies are the fingerprints of the configs for which it has a free seat.
	Vacancies []string
}

// Peer is another live node.
type Peer struct {
	ID         string
	Address    string
	HasRoom    bool
	Load       int
	HasVacancy bool
}

// HasPeers reports whether the last heartbeat found another live node.
func (s *Store) HasPeers() bool { return s.hasPeers.Load() }

// Peers lists the other live nodes that answer requests, and which of them have a seat for a config.
func (s *Store) Peers(ctx context.Context, fingerprint string) ([]Peer, error) {
	query := `
SELECT id, address, has_room, load, $2 = ANY (vacancies) FROM douki_nodes
WHERE id <> $1 AND address IS NOT NULL AND NOT id = ANY (` + deadNodes + `) ORDER BY id`
	fields := func(p *Peer) []any { return []any{&p.ID, &p.Address, &p.HasRoom, &p.Load, &p.HasVacancy} }
	return collect(ctx, s.peers, fields, query, s.node, fingerprint)
}

// LockConfig waits until no other caller, on any node, is making a match of a config.
func (s *Store) LockConfig(ctx context.Context, fingerprint string) (unlock func(), err error) {
	const lock = `
INSERT INTO douki_find_locks AS l (fingerprint, holder, until) VALUES ($1, $2, now() + make_interval(secs => $3))
ON CONFLICT (fingerprint) DO UPDATE SET holder = $2, until = excluded.until WHERE l.until < now() RETURNING true`
	holder := rand.Text()
	for {
		err := s.peers.QueryRowContext(ctx, lock, fingerprint, holder, findLease.Seconds()).Scan(new(bool))
		if err == nil {
			break
		}
		if !errors.Is(err, sql.ErrNoRows) || !sleep(ctx, findPoll) {
			return nil, fmt.Errorf("waiting to make a match: %w", errors.Join(err, ctx.Err()))
		}
	}
	return func() {
		const unlock = `DELETE FROM douki_find_locks WHERE fingerprint = $1 AND holder = $2`
		_, _ = exec(context.WithoutCancel(ctx), s.peers, findLease, unlock, fingerprint, holder) // Or else it lapses.
	}, nil
}
