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
	State   []byte // Its checkpoint, if the filter is Resumable.
}

// Position orders matches by their creation.
type Position struct {
	CreatedAt time.Time
	Key       string
}

// Filter chooses up to Limit matches.
type Filter struct {
	Before Position
	Limit  int
	// Resumable keeps to durable matches that have not ended.
	Resumable bool
}

// Latest comes after every match.
var Latest = Position{CreatedAt: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

// History lists a user's matches, newest first.
func (s *Store) History(ctx context.Context, userID string, f Filter) ([]Played, error) {
	query := `
SELECT coalesce(created_at, since) AS at, key, coalesce(label, ''), start IS NOT NULL, ending, $5 AND ` + isLost + `, CASE WHEN $6 THEN state END
FROM douki_matches WHERE players @> ARRAY[$1] AND (coalesce(created_at, since), key) < ($2, $3) AND (NOT $6 OR durable AND ending IS NULL)
ORDER BY at DESC, key DESC LIMIT $4`
	if !canBeID(userID) || !canBeID(f.Before.Key) {
		return nil, nil
	}
	fields := func(p *Played) []any {
		return []any{&p.CreatedAt, &p.Key, &p.Label, &p.Started, &p.End, &p.Lost, &p.State}
	}
	list, err := collect(ctx, s.reads, fields, query, userID, f.Before.CreatedAt, f.Before.Key, f.Limit, s.mayJudgeOthers(), f.Resumable)
	if err != nil {
		return nil, fmt.Errorf("listing a user's matches: %w", err)
	}
	return list, nil
}
