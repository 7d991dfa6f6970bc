package store

import (
	"context"
	"fmt"
	"time"
)

// Played is one of a user's stored matches.
type Played struct {
	Position
	Label   string
	Started bool
	End     []byte // A wire.End in protobuf, or nil.
	Lost    bool
}

// Position orders matches by their creation.
type Position struct {
	CreatedAt time.Time
	Key       string
}

// History lists up to limit of a user's matches that come before a position, newest first.
func (s *Store) History(ctx context.Context, userID string, before Position, limit int) ([]Played, error) {
	query := `
SELECT coalesce(created_at, since) AS at, key, coalesce(label, ''), start IS NOT NULL, ending, $5 AND ` + isLost + `
FROM douki_matches WHERE players @> ARRAY[$1] AND (coalesce(created_at, since), key) < ($2, $3)
ORDER BY at DESC, key DESC LIMIT $4`
	if !canBeID(userID) || !canBeID(before.Key) {
		return nil, nil
	}
	fields := func(p *Played) []any { return []any{&p.CreatedAt, &p.Key, &p.Label, &p.Started, &p.End, &p.Lost} }
	list, err := collect(ctx, s.reads, fields, query, userID, before.CreatedAt, before.Key, limit, s.mayJudgeOthers())
	if err != nil {
		return nil, fmt.Errorf("listing a user's matches: %w", err)
	}
	return list, nil
}
