package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrUnheard is for a request that its node never took, or died over.
var ErrUnheard = errors.New("the node does not answer")

// Request is what one node has left for another.
type Request struct {
	ID   string
	Data []byte
}

// PostRequest leaves a request for a node, and tells it so under the topic Asked.
func (s *Store) PostRequest(ctx context.Context, node string, r Request) error {
	const post = `WITH made AS (INSERT INTO douki_requests (id, node, asker, request) VALUES ($1, $2, $3, $4)) SELECT pg_notify($2, $5)`
	return run(ctx, s.peers, post, r.ID, node, s.node, r.Data, Asked)
}

// TakeRequests gives this node's, each once. Those past maxAge are never given.
func (s *Store) TakeRequests(ctx context.Context, maxAge time.Duration) ([]Request, error) {
	const take = `
WITH stale AS (DELETE FROM douki_requests WHERE node = $1 AND NOT taken AND made_at < now() - make_interval(secs => $2))
UPDATE douki_requests SET taken = true WHERE node = $1 AND NOT taken AND made_at >= now() - make_interval(secs => $2)
RETURNING id, request`
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return collect(ctx, s.peers, func(r *Request) []any { return []any{&r.ID, &r.Data} }, take, s.node, maxAge.Seconds())
}

// PostAnswer answers a request, and tells its asker so under the request's id.
func (s *Store) PostAnswer(ctx context.Context, id string, answer []byte) error {
	const post = `WITH done AS (UPDATE douki_requests SET answer = $2 WHERE id = $1 RETURNING asker) SELECT pg_notify(asker, $1) FROM done`
	return run(ctx, s.peers, post, id, answer)
}

// CollectAnswer deletes a request that has its answer, and gives that. It gives nil while there is none.
// With giveUp it also deletes one that is not taken or whose node has died, and fails with ErrUnheard, as it does for one that is gone.
func (s *Store) CollectAnswer(ctx context.Context, id string, giveUp bool) (answer []byte, _ error) {
	take := `
WITH done AS (
    DELETE FROM douki_requests WHERE id = $1 AND (answer IS NOT NULL OR $2 AND (NOT taken OR node = ANY (` + deadNodes + `)))
    RETURNING answer
)
SELECT (SELECT answer FROM done), NOT EXISTS (SELECT FROM done) AND EXISTS (SELECT FROM douki_requests WHERE id = $1)`
	var waits bool
	err := s.peers.QueryRowContext(ctx, take, id, giveUp).Scan(&answer, &waits)
	if err == nil && answer == nil && !waits {
		err = ErrUnheard
	}
	return answer, err
}

// TryLock takes a name for a time, unless another holder has it.
func (s *Store) TryLock(ctx context.Context, name, holder string, lease time.Duration) (held bool, _ error) {
	const lock = `
INSERT INTO douki_find_locks AS l (fingerprint, holder, until) VALUES ($1, $2, now() + make_interval(secs => $3))
ON CONFLICT (fingerprint) DO UPDATE SET holder = $2, until = excluded.until WHERE l.until < now() RETURNING true`
	err := s.peers.QueryRowContext(ctx, lock, name, holder, lease.Seconds()).Scan(&held)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return held, err
}

// Unlock frees a name, if this holder still has it.
func (s *Store) Unlock(ctx context.Context, name, holder string) error {
	return run(ctx, s.peers, `DELETE FROM douki_find_locks WHERE fingerprint = $1 AND holder = $2`, name, holder)
}
