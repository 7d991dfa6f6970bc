package store

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// callLease frees a call whose node is alive, but could not record how it went.
	callLease = 2 * time.Minute
	// lostAfter is how long a node is silent before server code is told that its matches are lost.
	lostAfter    = 30 * time.Second
	lostInterval = 5 * time.Second

	maxCallErrorBytes = 500
)

// Call is an ending that server code has yet to accept.
type Call struct {
	Key       string `json:"key"`
	Target    string `json:"target"`
	Payload   []byte `json:"-"`
	Failures  int    `json:"failures"`
	LastError string `json:"last_error"`
}

// TakeCalls gives this node up to limit calls that are due, or whose node has died: those of one match,
// or with no key of any. Each needs its FinishCall or RetryCall.
func (s *Store) TakeCalls(ctx context.Context, key string, limit int) ([]Call, error) {
	take := `
UPDATE douki_end_calls SET owner = $1, due_at = now() + make_interval(secs => $2)
WHERE (key, target) IN (
    SELECT key, target FROM douki_end_calls
    WHERE target = ANY ($3) AND ($6 = '' OR key = $6) AND (due_at <= now() OR $5 AND owner = ANY (` + deadNodes + `))
    ORDER BY failures, due_at LIMIT $4 FOR UPDATE SKIP LOCKED)
RETURNING key, target, payload, failures`
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return collect(ctx, s.work, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Payload, &c.Failures} },
		take, s.node, callLease.Seconds(), s.options.CallTargets, limit, s.mayJudgeOthers(), key)
}

// FinishCall forgets a call that has succeeded.
func (s *Store) FinishCall(ctx context.Context, c Call) error {
	const finish = `DELETE FROM douki_end_calls WHERE key = $1 AND target = $2 AND payload = $3`
	_, err := exec(ctx, s.work, statementTimeout, finish, c.Key, c.Target, c.Payload)
	return err
}

// RetryCall records why a call failed, and when any node may make it again.
func (s *Store) RetryCall(ctx context.Context, c Call, cause error, after time.Duration) error {
	const retry = `
UPDATE douki_end_calls SET owner = NULL, failures = failures + 1, last_error = $4, due_at = now() + make_interval(secs => $5)
WHERE key = $1 AND target = $2 AND owner = $3`
	text := strings.ReplaceAll(cause.Error(), "\x00", "")
	text = strings.ToValidUTF8(text[:min(len(text), maxCallErrorBytes)], "")
	_, err := exec(ctx, s.work, statementTimeout, retry, c.Key, c.Target, s.node, text, after.Seconds())
	return err
}

// HastenCalls makes every waiting call due. A node that has just started may have the cure for them.
func (s *Store) HastenCalls(ctx context.Context) error {
	_, err := exec(ctx, s.work, statementTimeout, `UPDATE douki_end_calls SET due_at = now() WHERE owner IS NULL`)
	return err
}

// FailingCalls counts the calls that have failed and wait to be made again, and lists those that have failed most.
func (s *Store) FailingCalls(ctx context.Context, limit int) (worst []Call, count int, err error) {
	const query = `
SELECT key, target, failures, last_error, count(*) OVER () FROM douki_end_calls WHERE failures > 0 ORDER BY failures DESC, key LIMIT $1`
	worst, err = collect(ctx, s.reads, func(c *Call) []any { return []any{&c.Key, &c.Target, &c.Failures, &c.LastError, &count} }, query, limit)
	return worst, count, err
}

// callForLost queues the end call of each match that cannot be resumed, and whose server has died or given it up.
func (s *Store) callForLost(ctx context.Context) error {
	const statement = `
WITH lost AS (
    SELECT key, lost_call FROM douki_matches
    WHERE NOT durable AND lost_call IS NOT NULL AND (
        owner = ANY (ARRAY(SELECT id FROM douki_nodes WHERE alive_at < now() - make_interval(secs => $1)))
        OR owner IS NULL AND since > now() - interval '1 minute')
    LIMIT 1000 FOR UPDATE SKIP LOCKED
), calls AS (
    INSERT INTO douki_end_calls (key, target, payload) SELECT key, target, lost_call FROM lost, unnest($2::text[]) AS target
    ON CONFLICT DO NOTHING
)
UPDATE douki_matches SET lost_call = NULL WHERE key = ANY (ARRAY(SELECT key FROM lost))`
	if len(s.options.CallTargets) == 0 || !s.mayJudgeOthers() {
		return nil
	}
	if _, err := exec(ctx, s.reads, statementTimeout, statement, lostAfter.Seconds(), s.options.CallTargets); err != nil {
		return fmt.Errorf("looking for lost matches: %w", err)
	}
	return nil
}
