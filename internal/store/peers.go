package store

import "context"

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

// Peers lists the other live nodes that answer requests, and which of them have a seat for a config.
func (s *Store) Peers(ctx context.Context, fingerprint string) ([]Peer, error) {
	query := `
SELECT id, address, has_room, load, $2 = ANY (vacancies) FROM douki_nodes
WHERE id <> $1 AND address IS NOT NULL AND NOT id = ANY (` + deadNodes + `) ORDER BY id`
	fields := func(p *Peer) []any { return []any{&p.ID, &p.Address, &p.HasRoom, &p.Load, &p.HasVacancy} }
	return collect(ctx, s.peers, fields, query, s.node, fingerprint)
}
