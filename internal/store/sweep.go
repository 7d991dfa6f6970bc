package store

import (
	"context"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
)

const (
	// minAbandonedAge keeps a short Retention from deleting a match whose server is only restarting.
	minAbandonedAge = 10 * time.Minute
	// sweepMatches is how many matches one statement deletes.
	sweepMatches = 8
	// sweepTimeout allows for matches that are hours of one-turn rows.
	sweepTimeout = time.Minute
)

// isLastingZone is SQL for a row that only the operator deletes.
const isLastingZone = `(durable AND zone IS NOT NULL AND ending IS NULL)`

const sweepMatchesStatement = `
WITH expired AS (
    SELECT key, lost_call FROM douki_matches
    WHERE NOT ` + isLastingZone + ` AND ((owner IS NULL AND since < now() - make_interval(secs => $1)
            AND (ending IS NOT NULL OR since < now() - make_interval(secs => $2)))
        OR (owner = ANY (ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => $2)))))
    LIMIT $3 FOR UPDATE SKIP LOCKED
), calls AS (
    INSERT INTO douki_end_calls (key, target, payload)
    SELECT key, target, lost_call FROM expired, unnest($4::text[]) AS target WHERE lost_call IS NOT NULL
    ON CONFLICT DO NOTHING
), turns AS (
    DELETE FROM douki_turns WHERE key = ANY (ARRAY(SELECT key FROM expired))
), stretches AS (
    DELETE FROM douki_stretches WHERE key = ANY (ARRAY(SELECT key FROM expired))
)
DELETE FROM douki_matches WHERE key = ANY (ARRAY(SELECT key FROM expired))`

// A lasting zone never expires, so its recording and its clips do.
const sweepStretchesStatement = `
DELETE FROM douki_stretches s USING douki_matches m
WHERE s.made_at < now() - make_interval(secs => $1) AND m.key = s.key AND ` + isLastingZone

// A dead node stays for as long as a match needs it to say when its owner was last alive.
const sweepNodesStatement = `
WITH requests AS (DELETE FROM douki_requests WHERE made_at < now() - interval '1 minute'),
    desyncs AS (DELETE FROM douki_desyncs d WHERE NOT EXISTS (SELECT FROM douki_matches WHERE key = d.key)),
    stubs AS (DELETE FROM douki_end_calls WHERE target = 'sent' AND due_at < now() - interval '30 days'),
    locks AS (DELETE FROM douki_find_locks WHERE until < now())
DELETE FROM douki_nodes
WHERE alive_at < now() - make_interval(secs => $1) AND NOT EXISTS (SELECT FROM douki_matches WHERE owner = id)`

// Only one statement can see that the effect has gone, and delete its receipt, with no failover between the two.
const sweepReceiptsStatement = `
DO $$ BEGIN
    IF to_regclass('storage') IS NOT NULL THEN
        DELETE FROM storage s WHERE collection = '` + journal.ReceiptCollection + `' AND update_time < now() - interval '1 minute'
            AND NOT EXISTS (SELECT FROM douki_end_calls c WHERE c.key = s.key::text COLLATE "C");
    END IF;
END $$`

func (o Options) sweepInterval() time.Duration {
	return min(max(o.Retention/2, time.Second), time.Minute)
}

// sweep deletes the matches that have been ended or without a live owner for the retention, and dead nodes.
func (s *Store) sweep(ctx context.Context) error {
	ended, abandoned := s.options.Retention, max(s.options.Retention, minAbandonedAge)
	for deleted := int64(sweepMatches); deleted == sweepMatches; {
		if !s.mayJudgeOthers() {
			return nil
		}
		var err error
		deleted, err = exec(ctx, s.reads, sweepTimeout, sweepMatchesStatement, ended.Seconds(), abandoned.Seconds(), sweepMatches,
			s.options.CallTargets)
		if err != nil {
			return fmt.Errorf("deleting expired matches: %w", err)
		}
	}
	if _, err := exec(ctx, s.reads, sweepTimeout, sweepStretchesStatement, abandoned.Seconds()); err != nil {
		return fmt.Errorf("deleting old recordings of zones: %w", err)
	}
	if _, err := exec(ctx, s.reads, sweepTimeout, sweepRankedStatement, ended.Seconds()); err != nil {
		return fmt.Errorf("deleting old tickets and receipts: %w", err)
	}
	if _, err := exec(ctx, s.reads, sweepTimeout, sweepNodesStatement, minAbandonedAge.Seconds()); err != nil {
		return fmt.Errorf("deleting dead nodes: %w", err)
	}
	if _, err := exec(ctx, s.reads, sweepTimeout, sweepReceiptsStatement); err != nil {
		return fmt.Errorf("deleting old receipts: %w", err)
	}
	return nil
}
