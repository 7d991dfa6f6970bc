package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
)

const (
	claimPollInterval = 50 * time.Millisecond
	// maxLoads keeps a wave of resumes from taking the processor and the memory that live matches need.
	maxLoads = 2
	// publishTimeout is how long a claimant has to publish before the next may take the match.
	publishTimeout = 15 * time.Second
)

// Claim says where a durable match runs, or hands it over to be revived.
type Claim struct {
	// MatchID is set when a live node runs the match. Otherwise the match is this node's now, and the
	// caller must Publish or Release the Writer.
	MatchID string
	// Node is then that node, and Address where clients reach it.
	Node, Address string
	Saved         journal.Saved
	Writer        *Writer
}

// CheckPlayer fails unless a user may resume a match. An empty userID is the server's.
// Anyone who is not a player gets ErrNotFound, unless it is a zone.
func (s *Store) CheckPlayer(ctx context.Context, key, userID string) (isZone bool, _ error) {
	if err := s.beforeReading(ctx, key, userID); err != nil {
		return false, err
	}
	o, err := s.ownershipOf(ctx, key, userID)
	return o.zone, err
}

// Claim finds a durable match's live owner, or else becomes its owner. It waits until it can tell which,
// for about a lease. A match recorded as this node's is claimed afresh, so ask only for one that does not
// run here. At most maxLoads matches are being loaded at once, and the others queue.
func (s *Store) Claim(ctx context.Context, key string) (Claim, error) {
	if err := s.beforeReading(ctx, key, ""); err != nil {
		return Claim{}, err
	}
	var askedAt time.Time
	for {
		o, err := s.ownershipOf(ctx, key, "")
		if err != nil {
			return Claim{}, err
		}
		if askedAt.IsZero() {
			askedAt = o.now
		}
		switch {
		case s.mayTake(o) && !o.durable && o.epoch > 0:
			// The zone went down with its server, and its name is free again.
			_, err := exec(ctx, s.work, statementTimeout, `UPDATE douki_matches SET zone = NULL WHERE key = $1`, key)
			return Claim{}, cmp.Or(err, ErrNotFound)
		case s.mayTake(o):
			if claim, err := s.take(ctx, key, o); !errors.Is(err, ErrFenced) {
				return claim, err
			}
		case o.now.Equal(askedAt):
			_, _ = exec(ctx, s.work, statementTimeout, `SELECT pg_notify($1, $2)`, o.owner, pleaseBeat) // Or else its next comes soon.
		case o.matchID != "" && o.aliveAt.After(askedAt):
			// An earlier heartbeat would prove nothing: the owner may have died just after it.
			return Claim{MatchID: o.matchID, Node: o.owner, Address: o.address}, nil
		}
		if !sleep(ctx, claimPollInterval) {
			return Claim{}, fmt.Errorf("waiting for the owner of match %s: %w", key, ctx.Err())
		}
	}
}

// ownership is who holds a match that can be resumed. Its times are the database's.
type ownership struct {
	owner, matchID, address string
	durable, zone           bool
	epoch                   int64
	since, aliveAt, now     time.Time
}

func (s *Store) ownershipOf(ctx context.Context, key, userID string) (ownership, error) {
	const query = `
SELECT durable, zone IS NOT NULL, ending IS NOT NULL AND (durable OR start IS NOT NULL OR zone IS NOT NULL),
    coalesce(owner, ''), coalesce(match_id, ''), coalesce(address, ''), epoch, since, coalesce(alive_at, since), now()
FROM douki_matches LEFT JOIN douki_nodes ON id = owner
WHERE key = $1 AND ($2 = '' OR $2 = ANY (players) OR zone IS NOT NULL)`
	var o ownership
	var ended bool
	err := s.work.QueryRowContext(ctx, query, key, userID).
		Scan(&o.durable, &o.zone, &ended, &o.owner, &o.matchID, &o.address, &o.epoch, &o.since, &o.aliveAt, &o.now)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return o, ErrNotFound
	case err != nil:
		return o, fmt.Errorf("looking up a match: %w", err)
	case ended:
		return o, ErrEnded
	case !o.durable && !o.zone:
		return o, ErrNotFound
	}
	return o, nil
}

func (s *Store) mayTake(o ownership) bool {
	if o.owner == "" || o.owner == s.node {
		return true
	}
	lapsed := o.now.Sub(o.aliveAt) > lease && o.now.Sub(o.since) > lease
	unpublished := o.matchID == "" && o.now.Sub(o.since) > publishTimeout
	return (lapsed || unpublished) && s.mayJudgeOthers()
}

// take fences the owner of an epoch and loads the match. It returns ErrFenced if someone else was quicker.
func (s *Store) take(ctx context.Context, key string, o ownership) (Claim, error) {
	// The turn comes before the fence, so that a claim is never older than its publishTimeout for having queued.
	if err := s.loads.Acquire(ctx, 1); err != nil {
		return Claim{}, fmt.Errorf("queueing to load match %s: %w", key, err)
	}
	defer s.loads.Release(1)
	const take = `
UPDATE douki_matches SET owner = $3, epoch = epoch + 1, revision = 0, match_id = NULL, since = now()
WHERE key = $1 AND epoch = $2 AND ending IS NULL
RETURNING state, world, snapshot`
	claim := Claim{Writer: &Writer{committer: s.turns, key: key, epoch: o.epoch + 1, durable: o.durable, hasRow: true}}
	if !o.durable {
		claim.Writer.committer = s.replays
	}
	err := s.work.QueryRowContext(ctx, take, key, o.epoch, s.node).Scan(&claim.Saved.State, &claim.Saved.World, &claim.Saved.Snapshot)
	if errors.Is(err, sql.ErrNoRows) {
		return Claim{}, ErrFenced
	}
	if err != nil {
		// Not released: the new epoch may be another claimant's. If it is ours, publishTimeout frees it.
		return Claim{}, fmt.Errorf("claiming match %s: %w", key, err)
	}
	// Only a later statement sees the commit that the update may have had to wait for.
	if claim.Saved.Turns, err = s.loadTurns(ctx, key); err != nil {
		claim.Writer.Release()
		return Claim{}, fmt.Errorf("loading match %s: %w", key, err)
	}
	return claim, nil
}

// loadTurns returns all of a match's turns, with its many short rows joined into spans.
func (s *Store) loadTurns(ctx context.Context, key string) ([]journal.Span, error) {
	const query = `
SELECT min(first_turn), max(last_turn), sum(last_turn - first_turn + 1)::bigint, string_agg(data, '' ORDER BY first_turn)
FROM douki_turns WHERE key = $1 GROUP BY (first_turn - 1) / 256 ORDER BY 1`
	rows, err := s.work.QueryContext(ctx, query, key)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()

	var spans []journal.Span
	for next := uint32(1); rows.Next(); {
		var span journal.Span
		var count uint32
		if err := rows.Scan(&span.First, &span.Last, &count, &span.Data); err != nil {
			return nil, err
		}
		if span.First != next || span.Last-span.First+1 != count {
			return nil, fmt.Errorf("douki_turns does not hold each of turns %d to %d once", next, span.Last)
		}
		spans, next = append(spans, span), span.Last+1
	}
	return spans, rows.Err()
}
