package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

const (
	// pickUpTimeout is two heartbeats, each of which looks for requests in case a notification was lost.
	pickUpTimeout = 1100 * time.Millisecond
	answerPoll    = 100 * time.Millisecond
	// maxRequests is how many of one node's requests may be unanswered.
	maxRequests = 64
	// lockLease frees a lock whose holder has frozen.
	lockLease = 3 * time.Second
	lockPoll  = 10 * time.Millisecond
)

// Exchange is where nodes meet: rows in their database. store.Store describes each method.
type Exchange interface {
	PostRequest(ctx context.Context, node string, r store.Request) error
	CollectAnswer(ctx context.Context, id string, giveUp bool) ([]byte, error)
	TakeRequests(ctx context.Context, maxAge time.Duration) ([]store.Request, error)
	PostAnswer(ctx context.Context, id string, answer []byte) error
	Subscribe(topic string) (heard <-chan struct{}, cancel func())
	TryLock(ctx context.Context, name, holder string, lease time.Duration) (bool, error)
	Unlock(ctx context.Context, name, holder string) error
}

// calls carries requests between nodes. Each is served at most once, and never long after its asker has given up.
type calls struct {
	exchange Exchange
	asking   *semaphore.Weighted
}

func newCalls(exchange Exchange) calls { return calls{exchange, semaphore.NewWeighted(maxRequests)} }

// ask gives another node's answer.
func (c calls) ask(ctx context.Context, node string, request []byte) ([]byte, error) {
	if err := c.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.asking.Release(1)
	id := rand.Text()
	answered, cancel := c.exchange.Subscribe(id)
	defer cancel()
	if err := c.exchange.PostRequest(ctx, node, store.Request{ID: id, Data: request}); err != nil {
		return nil, fmt.Errorf("asking another node: %w", err)
	}
	for began := time.Now(); ; {
		select {
		case <-answered:
		case <-time.After(answerPoll):
		case <-ctx.Done():
		}
		if answer, err := c.exchange.CollectAnswer(ctx, id, time.Since(began) > pickUpTimeout); answer != nil || err != nil {
			return answer, err
		}
	}
}

// serve answers this node's requests until ctx ends. Their askers bound how many there are.
func (c calls) serve(ctx context.Context, log telemetry.Log, answer func(context.Context, []byte) []byte) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			log.Warn("Douki's storage: answering another node: %v", err)
		}
	}
	asked, cancel := c.exchange.Subscribe(store.Asked)
	defer cancel()
	for ctx.Err() == nil {
		requests, err := c.exchange.TakeRequests(ctx, 2*pickUpTimeout)
		report(err)
		for _, r := range requests {
			go func() {
				answering, cancel := context.WithTimeout(ctx, StorageTimeout)
				defer cancel()
				report(c.exchange.PostAnswer(ctx, r.ID, answer(answering, r.Data)))
			}()
		}
		select {
		case <-asked:
		case <-ctx.Done():
		}
	}
}

// lock waits until no other caller, on any node, holds a name.
func (c calls) lock(ctx context.Context, name string) (unlock func(), _ error) {
	holder := rand.Text()
	for {
		switch held, err := c.exchange.TryLock(ctx, name, holder, lockLease); {
		case held:
			return func() { _ = c.exchange.Unlock(context.WithoutCancel(ctx), name, holder) }, nil // Or else it lapses.
		case err != nil || ctx.Err() != nil:
			return nil, fmt.Errorf("waiting for another node's lock: %w", errors.Join(err, ctx.Err()))
		}
		time.Sleep(lockPoll)
	}
}
