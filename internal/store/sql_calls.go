package store

import (
	"context"
	"time"
)

var takeCallsStatement = `
UPDATE douki_end_calls SET owner = $1, due_at = now() + make_interval(secs => $4)
WHERE ` + expected + ` AND (key, target) IN (
    SELECT key, target FROM douki_end_calls
    WHERE target = ANY ($5) AND ($6 = '' OR key = $6) AND (due_at <= now() OR $7 AND owner = ANY (` + deadNodes + `))
    ORDER BY failures, due_at LIMIT $8 FOR UPDATE SKIP LOCKED)
RETURNING key, target, payload, failures`

func (t statements) TakeCalls(ctx context.Context, m Mark, f CallFilter) ([]Call, error) {
	calls, err := collect(ctx, t.work, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Payload, &c.Failures} },
		takeCallsStatement, m.with(CallLease.Seconds(), f.Targets, f.Key, f.Orphans, f.Limit)...)
	return calls, translate(err)
}

func (t statements) FinishCall(ctx context.Context, m Mark, c Call) error {
	const finish = `DELETE FROM douki_end_calls WHERE ` + expected + ` AND key = $4 AND target = $5 AND payload = $6`
	return run(ctx, t.work, finish, m.with(c.Key, c.Target, c.Payload)...)
}

func (t statements) RetryCall(ctx context.Context, m Mark, c Call, after time.Duration) error {
	const retry = `
UPDATE douki_end_calls SET owner = NULL, failures = failures + 1, last_error = $6, due_at = now() + make_interval(secs => $7)
WHERE ` + expected + ` AND key = $4 AND target = $5 AND owner = $1`
	return run(ctx, t.work, retry, m.with(c.Key, c.Target, c.LastError, after.Seconds())...)
}

func (t statements) HastenCalls(ctx context.Context) error {
	return run(ctx, t.work, `UPDATE douki_end_calls SET due_at = now() WHERE owner IS NULL`)
}

func (t statements) FailingCalls(ctx context.Context, limit int) (worst []Call, count int, err error) {
	const query = `
SELECT key, target, failures, last_error, count(*) OVER () FROM douki_end_calls WHERE failures > 0 ORDER BY failures DESC, key LIMIT $1`
	worst, err = collect(ctx, t.reads, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Failures, &c.LastError, &count} }, query, limit)
	return worst, count, err
}

func (t statements) CallForLost(ctx context.Context, m Mark, targets []string) error {
	const statement = `
WITH lost AS (
    SELECT key, lost_call FROM douki_matches
    WHERE NOT durable AND lost_call IS NOT NULL AND (
        owner = ANY (ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => $4)))
        OR owner IS NULL AND since > now() - interval '1 minute')
    LIMIT 1000 FOR UPDATE SKIP LOCKED
), calls AS (
    INSERT INTO douki_end_calls (key, target, payload) SELECT key, target, lost_call FROM lost, unnest($5::text[]) AS target
    ON CONFLICT DO NOTHING
)
UPDATE douki_matches SET lost_call = NULL, owner = NULL, epoch = epoch + 1, since = now()
WHERE ` + expected + ` AND key = ANY (ARRAY(SELECT key FROM lost))`
	return run(ctx, t.reads, statement, m.with(LostAfter.Seconds(), targets)...)
}
