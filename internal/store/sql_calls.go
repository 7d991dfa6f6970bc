package store

import (
	"cmp"
	"context"
	"time"

	"github.com/douki/douki/internal/journal"
)

var takeCallsStatement = `
UPDATE douki_end_calls SET owner = $1, due_at = now() + make_interval(secs => $4)
WHERE ` + expected + ` AND (key, target) IN (
    SELECT key, target FROM douki_end_calls c
    WHERE target = ANY ($5) AND ($6 = '' OR key = $6) AND (due_at <= now() OR $7 AND owner = ANY (` + deadNodes + `))
        -- One that has failed holds up no other, unless that would overwrite a newer object.
        AND (address <> '' IS NOT TRUE OR NOT EXISTS (SELECT FROM douki_end_calls e
            WHERE e.address = c.address AND e.seq < c.seq AND e.target = ANY ($5) AND (e.failures = 0 OR e.target = 'write')))
    ORDER BY failures, due_at LIMIT $8 FOR UPDATE SKIP LOCKED)
RETURNING key, target, payload, failures`

func (t statements) TakeCalls(ctx context.Context, m Mark, f CallFilter) ([]Call, error) {
	calls, err := collect(ctx, t.work, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Payload, &c.Failures} },
		takeCallsStatement, m.with(cmp.Or(f.Lease, CallLease).Seconds(), f.Targets, f.Key, f.Orphans, f.Limit)...)
	return calls, translate(err)
}

func (t statements) HasCall(ctx context.Context, m Mark, c Call) (found bool, _ error) {
	const query = `SELECT EXISTS (SELECT FROM douki_end_calls WHERE key = $4 AND target = $5) WHERE ` + expected
	err := t.work.QueryRowContext(ctx, query, m.with(c.Key, c.Target)...).Scan(&found)
	return found, translate(err)
}

// Untaken is the last error of mail that had to be given to a zone again.
const Untaken = "the rules did not take it; the server's log has the cause"

func (t statements) TakeMail(ctx context.Context, m Mark, f journal.Mailboxes) ([]journal.Letter, error) {
	const take = `
WITH taken AS (
    UPDATE douki_end_calls SET owner = $1, due_at = now() + make_interval(secs => 2 ^ least(failures, 8)),
        failures = failures + (owner IS NOT NULL)::integer, last_error = CASE WHEN owner IS NULL THEN '' ELSE $8 END
    WHERE ` + expected + ` AND (key, target) IN (
        SELECT key, target FROM douki_end_calls
        WHERE address = ANY ($4) AND target = ANY ($5) AND key <> ALL (coalesce($6::text[], '{}')) AND due_at <= now()
        ORDER BY seq LIMIT $7 FOR UPDATE SKIP LOCKED)
    RETURNING key, target, address, payload, seq
)
SELECT key, target, address, payload FROM taken ORDER BY seq`
	mail, err := collect(ctx, t.work, func(l *journal.Letter) []any { return []any{&l.Key, &l.Target, &l.Address, &l.Payload} },
		take, m.with(f.Addresses, f.Targets, f.Except, f.Limit, Untaken)...)
	return mail, translate(err)
}

func (t statements) SendMail(ctx context.Context, m Mark, l journal.Letter) error {
	const send = `
WITH stub AS (
    INSERT INTO douki_end_calls (key, target, payload) SELECT $4, 'sent', '' WHERE ` + expected + ` ON CONFLICT DO NOTHING RETURNING key
)
INSERT INTO douki_end_calls (key, target, address, payload) SELECT key, $5, $6, $7 FROM stub ON CONFLICT DO NOTHING`
	return run(ctx, t.work, send, m.with(l.Key, l.Target, l.Address, l.Payload)...)
}

func (t statements) FinishCall(ctx context.Context, m Mark, c Call) error {
	const answer = `
UPDATE douki_end_calls SET target = $6, address = $7, payload = $8, owner = NULL, due_at = now(), made_at = now(), failures = 0, last_error = ''
WHERE ` + expected + ` AND key = $4 AND target = $5`
	if a := c.Answer; a != nil {
		return run(ctx, t.work, answer, m.with(c.Key, c.Target, a.Target, a.Address, a.Payload)...)
	}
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
	return run(ctx, t.work, `UPDATE douki_end_calls SET due_at = now() WHERE owner IS NULL AND failures > 0`)
}

func (t statements) FailingCalls(ctx context.Context, letters bool, limit int) (worst []Call, count int, err error) {
	const query = `
SELECT key, target, failures, last_error, count(*) OVER () FROM douki_end_calls
WHERE failures > 0 AND (address IS NOT NULL) = $2 ORDER BY failures DESC, key LIMIT $1`
	worst, err = collect(ctx, t.reads, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Failures, &c.LastError, &count} }, query, limit, letters)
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
