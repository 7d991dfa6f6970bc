package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/douki/douki/internal/journal"
)

func (t statements) Ownership(ctx context.Context, m Mark, key, userID string) (o Ownership, _ error) {
	const query = `
SELECT durable, zone IS NOT NULL, ending IS NOT NULL AND (durable OR start IS NOT NULL OR zone IS NOT NULL),
    coalesce(owner, ''), coalesce(match_id, ''), coalesce(address, ''), epoch, since, coalesce(alive_at, since), now(), players
FROM douki_matches LEFT JOIN douki_nodes ON id = owner
WHERE ` + expected + ` AND key = $4 AND ($5 = '' OR $5 = ANY (players) OR zone IS NOT NULL)`
	err := t.work.QueryRowContext(ctx, query, m.with(key, userID)...).
		Scan(&o.Durable, &o.Zone, &o.Ended, &o.Owner, &o.MatchID, &o.Address, &o.Epoch, &o.Since, &o.AliveAt, &o.Now, pgtype.NewMap().SQLScanner(&o.Players))
	return o, translate(err)
}

func (t statements) Take(ctx context.Context, m Mark, key string, epoch int64) (Change, error) {
	const take = `
UPDATE douki_matches SET owner = $1, epoch = greatest(epoch + 1, 1e6 * extract(epoch FROM now())), match_id = NULL, since = now()
WHERE ` + expected + ` AND key = $4 AND epoch = $5 AND ending IS NULL
RETURNING epoch, revision, durable, coalesce(created_at, since), coalesce(zone, ''), coalesce(label, ''), players, state, world, snapshot, start, lost_call, patch`
	c := Change{Key: key}
	err := t.work.QueryRowContext(ctx, take, m.with(key, epoch)...).Scan(&c.Epoch, &c.Revision, &c.Durable, &c.CreatedAt, &c.Zone, &c.Label,
		pgtype.NewMap().SQLScanner(&c.Players), &c.State, &c.World, &c.Snapshot, &c.Start, &c.Call, &c.Patch)
	if errors.Is(err, sql.ErrNoRows) {
		return c, ErrFenced
	}
	return c, translate(err)
}

func (t statements) Retake(ctx context.Context, m Mark, key string, from, to Version) error {
	const retake = `
UPDATE douki_matches SET owner = $1, epoch = $7, revision = $8, match_id = NULL, since = now()
WHERE ` + expected + ` AND key = $4 AND epoch = $5 AND revision = $6 AND ending IS NULL`
	return run(ctx, t.work, retake, m.with(key, from.Epoch, from.Revision, to.Epoch, to.Revision)...)
}

// Turns joins a match's many short rows into spans.
func (t statements) Turns(ctx context.Context, m Mark, key string, after uint32) (spans []journal.Span, _ error) {
	const query = `
SELECT min(first_turn), max(last_turn), sum(last_turn - first_turn + 1)::bigint, string_agg(data, '' ORDER BY first_turn)
FROM douki_turns WHERE ` + expected + ` AND key = $4 AND first_turn > $5 GROUP BY (first_turn - 1) / 256 ORDER BY 1`
	type counted struct {
		journal.Span
		count uint32
	}
	rows, err := collect(ctx, t.work, func(c *counted) []any { return []any{&c.First, &c.Last, &c.count, &c.Data} }, query, m.with(key, int64(after))...)
	next := after + 1
	for _, row := range rows {
		if row.First != next || row.Last-row.First+1 != row.count {
			return nil, fmt.Errorf("%w, among turns %d to %d", ErrDamaged, next, row.Last)
		}
		spans, next = append(spans, row.Span), row.Last+1
	}
	return spans, translate(err)
}

func (t statements) Versions(ctx context.Context, m Mark, keys []string) (map[string]Version, error) {
	const query = `
SELECT key, epoch, revision, ending IS NOT NULL,
    coalesce((SELECT last_turn FROM douki_turns t WHERE t.key = m.key ORDER BY first_turn DESC LIMIT 1), 0)
FROM douki_matches m WHERE ` + expected + ` AND key = ANY ($4)`
	type keyed struct {
		Version
		key string
	}
	rows, err := collect(ctx, t.work, func(k *keyed) []any { return []any{&k.key, &k.Epoch, &k.Revision, &k.Ended, &k.Turn} }, query, m.with(keys)...)
	versions := make(map[string]Version, len(rows))
	for _, row := range rows {
		versions[row.key] = row.Version
	}
	return versions, translate(err)
}
