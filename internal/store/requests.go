package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrUnheard is for a request that its node never took, or died over.
var ErrUnheard = errors.New("the node does not answer")

const (
	// pickUpTimeout is two heartbeats, each of which looks for requests in case a notification was lost.
	pickUpTimeout = 2*beatInterval + 100*time.Millisecond
	answerPoll    = 100 * time.Millisecond
	answerTimeout = 8 * time.Second
	// maxRequests is how many of one node's requests may be unanswered.
	maxRequests = 64
)

// A notification is one of these, or else the id of a request that has been answered.
const (
	pleaseBeat   = "beat"
	pleaseAnswer = "answer"
)

// Ask has another node's Options.Answer called, at most once, and gives its answer.
func (s *Store) Ask(ctx context.Context, node string, request []byte) ([]byte, error) {
	if err := s.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.asking.Release(1)
	id, answered := rand.Text(), make(chan struct{}, 1)
	s.awaited.Store(id, answered)
	defer s.awaited.Delete(id)
	const ask = `WITH made AS (INSERT INTO douki_requests (id, node, asker, request) VALUES ($1, $2, $3, $4)) SELECT pg_notify($2, $5)`
	if _, err := exec(ctx, s.peers, statementTimeout, ask, id, node, s.node, request, pleaseAnswer); err != nil {
		return nil, fmt.Errorf("asking another node: %w", err)
	}
	take := `
DELETE FROM douki_requests WHERE id = $1 AND (answer IS NOT NULL OR $2 AND (NOT taken OR node = ANY (` + deadNodes + `)))
RETURNING answer`
	for began := time.Now(); ; {
		select {
		case <-answered:
		case <-time.After(answerPoll):
		case <-ctx.Done():
		}
		found, err := collect(ctx, s.peers, func(answer *[]byte) []any { return []any{answer} }, take, id, time.Since(began) > pickUpTimeout)
		switch {
		case err != nil:
			return nil, fmt.Errorf("waiting for another node: %w", err)
		case len(found) == 0:
		case found[0] == nil:
			return nil, ErrUnheard
		default:
			return found[0], nil
		}
	}
}

// answerRequests serves all that wait for this node. Their askers bound how many that is.
func (s *Store) answerRequests(ctx context.Context) error {
	type request struct {
		id   string
		data []byte
	}
	const take = `UPDATE douki_requests SET taken = true WHERE node = $1 AND NOT taken RETURNING id, request`
	const answer = `WITH done AS (UPDATE douki_requests SET answer = $2 WHERE id = $1 RETURNING asker) SELECT pg_notify(asker, $1) FROM done`
	taking, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	requests, err := collect(taking, s.peers, func(r *request) []any { return []any{&r.id, &r.data} }, take, s.node)
	for _, r := range requests {
		s.workers.Go(func() {
			answering, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			if _, err := exec(ctx, s.peers, statementTimeout, answer, r.id, s.options.Answer(answering, r.data)); err != nil {
				s.options.OnError(fmt.Errorf("answering another node: %w", err))
			}
		})
	}
	return err
}

// listen only makes things quicker: all that it hears of is also polled for.
func (s *Store) listen(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, beatInterval) {
		current, cancel := s.whileCurrent(ctx)
		if conn, err := pgx.ConnectConfig(current, s.config); err == nil {
			_, err = conn.Exec(current, "LISTEN "+pgx.Identifier{s.node}.Sanitize())
			for err == nil {
				err = s.hear(current, conn)
			}
			_ = conn.Close(current) // It has failed already.
		}
		cancel()
	}
}

func (s *Store) hear(ctx context.Context, conn *pgx.Conn) error {
	notification, err := conn.WaitForNotification(ctx)
	if err != nil {
		return err
	}
	if listener, found := s.awaited.Load(notification.Payload); found {
		nudge(listener.(chan struct{}))
	}
	return nil
}

// onDemand runs a job whenever it is asked for by name, and at an interval if one is given.
func (s *Store) onDemand(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) {
	wake := make(chan struct{}, 1)
	s.awaited.Store(name, wake)
	s.workers.Go(func() {
		for sleep(ctx, commitGap) {
			var due <-chan time.Time
			if interval > 0 {
				due = time.After(interval - commitGap)
			}
			select {
			case <-wake:
			case <-due:
			case <-ctx.Done():
			}
			if err := job(ctx); err != nil && ctx.Err() == nil {
				s.options.OnError(err)
			}
		}
	})
}

func nudge(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
