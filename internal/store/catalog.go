package store

import (
	"context"
	"time"
)

// searchedMatches is how many of the latest are searched by their preset, which no index has.
const searchedMatches = 10_000

// Catalog is what an operator asks of the database. No match depends on it.
type Catalog struct{ pools *pools }

// CatalogOf gives a store's.
func CatalogOf(s *Store) Catalog { return Catalog{s.pools} }

// Search finds what has the user, or has the text at the start of its key, preset or zone. The zero value finds all.
type Search struct {
	Text   string `json:"text"`
	UserID string `json:"user_id"`
}

// Stopped is a match that no node runs, and that is no sleeping zone.
type Stopped struct {
	Key, Label, MadeBy string
	CreatedAt, Since   time.Time
	Players            int
	End                []byte // A wire.End in protobuf, or nil if the match can be resumed.
	Started, Shared    bool
	Desyncs            int
}

// Stopped lists those that stopped last.
func (c Catalog) Stopped(ctx context.Context, s Search, limit int) ([]Stopped, error) {
	const isStopped = `owner IS NULL AND NOT ` + isLastingZone
	// Naming the owner in the order lets its index serve.
	const query = `
SELECT key, coalesce(label, ''), coalesce(made_by, ''), coalesce(created_at, since), since, cardinality(players), start IS NOT NULL, ending, share_token IS NOT NULL,
    (SELECT count(*) FROM douki_desyncs d WHERE d.key = m.key)
FROM douki_matches m WHERE ` + isStopped + ` AND key IN (
    (SELECT key FROM (SELECT key, label, zone FROM douki_matches WHERE ` + isStopped + ` ORDER BY owner DESC, since DESC LIMIT $4) AS latest
        WHERE $1 = '' OR strpos(label, '"preset":"' || $1) > 0 OR starts_with(zone, $1) LIMIT $3)
    UNION ALL (SELECT key FROM douki_matches WHERE $1 <> '' AND key >= $1 AND key < $1 || 'z' LIMIT $4)
    UNION ALL SELECT key FROM douki_matches WHERE players @> ARRAY[$2::text] OR made_by = $2
) ORDER BY since DESC, key LIMIT $3`
	fields := func(m *Stopped) []any {
		return []any{&m.Key, &m.Label, &m.MadeBy, &m.CreatedAt, &m.Since, &m.Players, &m.Started, &m.End, &m.Shared, &m.Desyncs}
	}
	return collect(ctx, c.pools.reads, fields, query, s.Text, s.UserID, limit, searchedMatches)
}

// Sleepers is [Store.Sleepers] for a search. A zone has a user if their character lives there.
func (c Catalog) Sleepers(ctx context.Context, s Search, limit int) (latest []Sleeper, count int, _ error) {
	return sleepers(ctx, c.pools, s, limit)
}

// Queue is the tickets of one pool that wait.
type Queue struct {
	Pool       string // JSON.
	Waiting    int
	LongestSec float64
}

// Queues lists the most crowded.
func (c Catalog) Queues(ctx context.Context, s Search, limit int) ([]Queue, error) {
	query := `
SELECT pool, count(*), extract(epoch FROM now() - min(since))::float8 FROM douki_tickets
WHERE ` + isWaiting + ` AND heard_at > ` + ago(heardTime) + `
GROUP BY pool HAVING strpos(pool, '"preset":"' || $1) > 0 OR bool_or(user_id = $2) ORDER BY count(*) DESC, pool LIMIT $3`
	return collect(ctx, c.pools.reads, func(q *Queue) []any { return []any{&q.Pool, &q.Waiting, &q.LongestSec} }, query, s.Text, s.UserID, limit)
}

// Revoke makes the token of a shared replay worthless. It fails with ErrNotFound if no match has the key.
func (c Catalog) Revoke(ctx context.Context, key string) error {
	if !canBeID(key) {
		return ErrNotFound
	}
	found, err := exec(ctx, c.pools.reads, statementTimeout, `UPDATE douki_matches SET share_token = NULL WHERE key = $1`, key)
	if err == nil && found == 0 {
		return ErrNotFound
	}
	return err
}
