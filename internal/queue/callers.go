package queue

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/store"
)

const (
	// callTime is how long a call waits for news.
	callTime = 4 * time.Second
	// interval is the least pause between two rounds of asking, or of pairing. A round that takes long is followed by a longer one.
	interval     = 200 * time.Millisecond
	restPerRound = 4
	// heardOften is the longest pause, since a ticket that is not asked after is not paired.
	heardOften = 1500 * time.Millisecond
)

// callers are the calls that wait on this node. The loops run for as long as there are any.
type callers struct {
	queue *Queue

	mu      sync.Mutex
	waiting map[*caller]bool // Nil while the loops do not run.
}

type caller struct {
	userID, ticket string
	until          time.Time
	answer         chan store.Progress
}

// await gives the user's ticket once there is news of it, or else after a while. That has no ID if the user has none.
func (s *callers) await(ctx context.Context, userID, ticket string) (store.Progress, error) {
	own := &caller{userID, ticket, time.Now().Add(callTime), make(chan store.Progress, 1)}
	s.mu.Lock()
	if s.waiting == nil {
		s.waiting = map[*caller]bool{}
		go s.serve()
	}
	s.waiting[own] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, own)
	}()
	select {
	case p := <-own.answer:
		return p, nil
	case <-ctx.Done():
		return store.Progress{}, failure.New(failure.Unavailable, "the database does not answer; try again")
	}
}

func (s *callers) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go repeat(ctx, s.queue.pair)
	repeat(ctx, func() {
		if list := s.list(); len(list) > 0 {
			s.ask(list)
		} else {
			cancel()
		}
	})
}

func repeat(ctx context.Context, round func()) {
	for ctx.Err() == nil {
		began := time.Now()
		round()
		time.Sleep(min(max(interval, restPerRound*time.Since(began)), heardOften))
	}
}

func (s *callers) list() []*caller {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		s.waiting = nil
	}
	return slices.Collect(maps.Keys(s.waiting))
}

func (s *callers) ask(list []*caller) {
	ctx, cancel := context.WithTimeout(context.Background(), cluster.StorageTimeout/2)
	defer cancel()
	userIDs := make([]string, len(list))
	for i, c := range list {
		userIDs[i] = c.userID
	}
	rows, err := s.queue.tickets.Ask(ctx, userIDs)
	if s.queue.fromStore(err) != nil {
		return
	}
	byUser := make(map[string]store.Progress, len(rows))
	for _, p := range rows {
		byUser[p.UserID] = p
	}
	now := time.Now()
	for _, c := range list {
		if p := byUser[c.userID]; p.ID != c.ticket || p.Outcome != nil || p.Leaderless || now.After(c.until) {
			select {
			case c.answer <- p:
			default:
			}
		}
	}
}
