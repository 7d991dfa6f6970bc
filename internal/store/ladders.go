package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/wire"
)

// Ladders are the statements about ratings, and about the endings that have been settled.
// A row of douki_settlements is the receipt which makes a settlement safe to repeat.
type Ladders struct{ pools *pools }

// Ladders gives them.
func (s *Store) Ladders() Ladders { return Ladders{s.pools} }

// Entry is a user's on a ladder. Its Rank is 0 for one who has no matches, or is banned.
type Entry struct {
	UserID   string `json:"user_id"`
	Username string `json:"username"`
	rating.Rating
	Matches int `json:"matches"`
	Rank    int `json:"rank"`
}

func entryFields(e *Entry) []any {
	return []any{&e.UserID, &e.Username, &e.Mu, &e.Sigma, &e.Matches, &e.Rank}
}

// listed is SQL for the rows of douki_ratings that the ladder $1 shows.
const listed = `ladder = $1 AND matches > 0 AND NOT hidden`

// Entries gives, without their ranks, the entries of those users who have one.
func (l Ladders) Entries(ctx context.Context, ladder string, userIDs []string) ([]Entry, error) {
	const query = `
SELECT user_id, username, mu, sigma, matches, 0 FROM douki_ratings JOIN users ON id = user_id::uuid
WHERE ladder = $1 AND user_id = ANY ($2) ORDER BY user_id`
	return collect(ctx, l.pools.work, entryFields, query, ladder, userIDs)
}

// Around gives a user's entry with up to so many on each side, best first. For a user who is not listed it gives none.
func (l Ladders) Around(ctx context.Context, ladder, userID string, each int) ([]Entry, error) {
	const query = `
WITH own AS (SELECT ordinal FROM douki_ratings WHERE ` + listed + ` AND user_id = $2), page AS (
    (SELECT * FROM douki_ratings WHERE ` + listed + ` AND (ordinal, user_id) > ((TABLE own), $2) ORDER BY ordinal, user_id LIMIT $3)
    UNION ALL
    (SELECT * FROM douki_ratings WHERE ` + listed + ` AND (ordinal, user_id) <= ((TABLE own), $2) ORDER BY ordinal DESC, user_id DESC LIMIT $3 + 1)
), above AS (
    SELECT count(*) FILTER (WHERE ordinal > top) AS better, count(*) AS ahead
    FROM douki_ratings, (SELECT ordinal AS top, user_id AS top_user FROM page ORDER BY 1 DESC, 2 DESC LIMIT 1) AS first
    WHERE ` + listed + ` AND (ordinal, user_id) > (top, top_user)
)
SELECT user_id, coalesce(username, ''), mu, sigma, matches, CASE rank() OVER best WHEN 1 THEN better ELSE ahead END + rank() OVER best
FROM page LEFT JOIN users ON id = user_id::uuid, above WINDOW best AS (ORDER BY ordinal DESC) ORDER BY ordinal DESC, user_id DESC`
	return collect(ctx, l.pools.reads, entryFields, query, ladder, userID, each)
}

// Top gives the best entries. Those with equal ratings share a rank.
func (l Ladders) Top(ctx context.Context, ladder string, limit int) ([]Entry, error) {
	const query = `
SELECT user_id, coalesce(username, ''), mu, sigma, matches, rank() OVER (ORDER BY ordinal DESC)
FROM (SELECT * FROM douki_ratings WHERE ` + listed + ` ORDER BY ordinal DESC, user_id DESC LIMIT $2) AS page
LEFT JOIN users ON id = user_id::uuid ORDER BY ordinal DESC, user_id DESC`
	return collect(ctx, l.pools.reads, entryFields, query, ladder, limit)
}

// Enrol gives an entry to each of these users who has an account.
func (l Ladders) Enrol(ctx context.Context, ladder string, userIDs []string) error {
	const enrol = `
INSERT INTO douki_ratings (user_id, ladder, mu, sigma, hidden)
SELECT id, $1, $3, $4, disable_time > 'epoch' FROM users WHERE id = ANY ($2::text[]::uuid[]) ORDER BY id ON CONFLICT DO NOTHING`
	return run(ctx, l.pools.work, enrol, ladder, userIDs, rating.Initial.Mu, rating.Initial.Sigma)
}

// Step is an entry as it was read, and what a match makes of it.
type Step struct {
	Entry
	Change *wire.RatingChange
}

// Rate takes all of a match's steps, and adds them to its stored End. It does nothing if the match has been settled, or an entry has changed.
func (l Ladders) Rate(ctx context.Context, key, ladder string, leaderboard bool, steps []Step) error {
	const rate = `
WITH steps AS (
    SELECT * FROM unnest($4::text[], $5::integer[], $6::bigint[], $7::float8[], $8::float8[], $9::float8[], $10::float8[])
        AS s(user_id, matches, slot, old_mu, old_sigma, mu, sigma)
), held AS MATERIALIZED (
    SELECT user_id, matches, mu AS old_mu, sigma AS old_sigma FROM douki_ratings WHERE ladder = $2 AND user_id = ANY ($4) ORDER BY user_id FOR UPDATE
), receipt AS (
    INSERT INTO douki_settlements (key, ladder, leaderboard)
    SELECT $1, $2, $3 WHERE (SELECT count(*) FROM steps NATURAL JOIN held) = (SELECT count(*) FROM steps)
    ON CONFLICT DO NOTHING RETURNING key
), rated AS (
    UPDATE douki_ratings r SET mu = s.mu, sigma = s.sigma, matches = s.matches + 1 FROM steps s, receipt WHERE r.ladder = $2 AND r.user_id = s.user_id
), ended AS (
    UPDATE douki_matches SET ending = ending || $11::bytea WHERE key = (TABLE receipt)
)
INSERT INTO douki_rating_changes (key, slot, user_id, old_mu, old_sigma, mu, sigma)
SELECT key, slot, user_id, old_mu, old_sigma, mu, sigma FROM steps, receipt`
	var userIDs []string
	var matches, slots []int64
	var oldMus, oldSigmas, mus, sigmas []float64
	var end wire.End // Messages in protobuf merge when they are joined.
	for _, s := range steps {
		userIDs, matches, slots = append(userIDs, s.UserID), append(matches, int64(s.Matches)), append(slots, int64(s.Change.Slot))
		oldMus, oldSigmas, mus, sigmas = append(oldMus, s.Mu), append(oldSigmas, s.Sigma), append(mus, s.Change.Mu), append(sigmas, s.Change.Sigma)
		end.Ratings = append(end.Ratings, s.Change)
	}
	return run(ctx, l.pools.work, rate, key, ladder, leaderboard, userIDs, matches, slots, oldMus, oldSigmas, mus, sigmas,
		append([]byte{}, wire.Protobuf.Marshal(&end)...))
}

// Changes gives what a match did to its players' ratings, in slot order, and reports whether it has been settled.
func (l Ladders) Changes(ctx context.Context, key string) (changes []*wire.RatingChange, settled bool, _ error) {
	const query = `
SELECT coalesce(slot, 0), coalesce(mu, 0), coalesce(sigma, 0), coalesce(mu - old_mu, 0), coalesce(sigma - old_sigma, 0)
FROM douki_settlements LEFT JOIN douki_rating_changes USING (key) WHERE key = $1 ORDER BY slot`
	rows, err := collect(ctx, l.pools.work, func(row **wire.RatingChange) []any {
		c := new(wire.RatingChange)
		*row = c
		return []any{&c.Slot, &c.Mu, &c.Sigma, &c.MuChange, &c.SigmaChange}
	}, query, key)
	if len(rows) > 0 && rows[0].Slot == 0 {
		return nil, true, err
	}
	return rows, len(rows) > 0, err
}

// Void takes back what an ended match did to the ratings, and keeps it from being rated later. It is safe to repeat.
// It gives the ladder that has a leaderboard, if the match's does, and the users who were rated.
func (l Ladders) Void(ctx context.Context, key string) (mirrored string, userIDs []string, _ error) {
	const mark = `
INSERT INTO douki_settlements (key)
SELECT key FROM douki_matches WHERE key = $1 AND ending IS NOT NULL UNION SELECT key FROM douki_settlements WHERE key = $1
ON CONFLICT (key) DO UPDATE SET referee = NULL RETURNING ladder, leaderboard`
	// It is a second statement so that it sees a rating which the first had to wait for.
	const undo = `
WITH undone AS (
    UPDATE douki_rating_changes SET undone = true WHERE key = $1 AND NOT undone RETURNING *
), restored AS (
    UPDATE douki_ratings r SET mu = r.mu - c.mu + c.old_mu, sigma = least(r.sigma * c.old_sigma / c.sigma, $3), matches = r.matches - 1
    FROM undone c WHERE r.ladder = $2 AND r.user_id = c.user_id
)
SELECT user_id FROM douki_rating_changes WHERE key = $1`
	if !canBeID(key) {
		return "", nil, ErrNotFound
	}
	var leaderboard bool
	if err := l.pools.work.QueryRowContext(ctx, mark, key).Scan(&mirrored, &leaderboard); err != nil {
		return "", nil, translate(err)
	}
	userIDs, err := collect(ctx, l.pools.work, func(id *string) []any { return []any{id} }, undo, key, mirrored, rating.Initial.Sigma)
	if !leaderboard {
		mirrored = ""
	}
	return mirrored, userIDs, err
}

// Appeal keeps the settlement of an unjudged match until a referee with this id comes.
func (l Ladders) Appeal(ctx context.Context, key, referee string, settlement []byte) error {
	return run(ctx, l.pools.work, `INSERT INTO douki_settlements (key, referee, appeal) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, key, referee, settlement)
}

// TakeAppeal gives the key of a match that waits for a referee, or "". It is given out again after a time that doubles.
func (l Ladders) TakeAppeal(ctx context.Context, referee string, lease time.Duration) (key string, _ error) {
	const take = `
UPDATE douki_settlements SET due_at = now() + make_interval(secs => $2 * 2 ^ least(tries, 10)), tries = tries + 1
WHERE key = (SELECT key FROM douki_settlements WHERE referee = $1 AND due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING key`
	if !canBeID(referee) {
		return "", nil
	}
	err := l.pools.reads.QueryRowContext(ctx, take, referee, lease.Seconds()).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return key, err
}

// ReadAppeal gives the settlement that Appeal kept, and the match's Start. It fails with ErrNotFound once the appeal is closed.
func (l Ladders) ReadAppeal(ctx context.Context, key string) (settlement []byte, start *wire.Start, _ error) {
	const query = `SELECT appeal, start FROM douki_settlements JOIN douki_matches USING (key) WHERE key = $1 AND referee IS NOT NULL`
	if !canBeID(key) {
		return nil, nil, ErrNotFound
	}
	var encoded []byte
	if err := l.pools.reads.QueryRowContext(ctx, query, key).Scan(&settlement, &encoded); err != nil {
		return nil, nil, translate(err)
	}
	start = new(wire.Start)
	return settlement, start, wire.Protobuf.Unmarshal(encoded, start)
}

// DismissAppeal leaves a match unjudged for good.
func (l Ladders) DismissAppeal(ctx context.Context, key string) error {
	return run(ctx, l.pools.work, `UPDATE douki_settlements SET referee = NULL, appeal = NULL WHERE key = $1`, key)
}

// GrantAppeal changes a match's End, and queues its new settlement in the same step. It does nothing once the appeal is closed.
func (l Ladders) GrantAppeal(ctx context.Context, key string, end *wire.End, settlement []byte) error {
	const grant = `
WITH closed AS (
    DELETE FROM douki_settlements WHERE key = $1 AND referee IS NOT NULL RETURNING key
), ended AS (
    UPDATE douki_matches SET ending = ending || $2::bytea WHERE key = (TABLE closed)
)
INSERT INTO douki_end_calls (key, target, payload) SELECT key, $3, $4 FROM closed` // It fails while the first is still queued.
	return run(ctx, l.pools.work, grant, key, wire.Protobuf.Marshal(end), SettlementTarget, settlement)
}
