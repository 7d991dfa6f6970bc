// Package endcall tells server code of each match's end. The calls wait in the database, so one that fails,
// or whose node dies, is made again by any node.
package endcall

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/internal/store"
)

const (
	callTimeout  = 30 * time.Second
	pollInterval = time.Second
	// At most so many matches are making their first calls at once, and so many calls are being made again.
	maxFirstCalls = 32
	maxRetries    = 16
	// The wait after a failure doubles from the first to the longest.
	firstBackOff   = time.Second
	longestBackOff = 5 * time.Minute
)

// Target is some server code. It gets a game.Ending as JSON, and returns nil once it has dealt with it.
type Target func(ctx context.Context, payload []byte) error

// Watcher hears how the calls go, from several goroutines.
type Watcher interface {
	// Called gets a nil error for a call that succeeded.
	Called(call store.Call, err error)
	// Failing gets the number of calls that wait to be made again, on all nodes.
	Failing(count int)
	StorageFailed(err error)
}

// Caller makes one node's calls.
type Caller struct {
	store   *store.Store
	targets map[string]Target
	watcher Watcher
	first   *semaphore.Weighted
	running atomic.Int32
}

// New takes the targets by the names that the store was opened with.
func New(s *store.Store, targets map[string]Target, watcher Watcher) *Caller {
	return &Caller{store: s, targets: targets, watcher: watcher, first: semaphore.NewWeighted(maxFirstCalls)}
}

// IsBusy reports whether Run is in the middle of a call.
func (c *Caller) IsBusy() bool { return c.running.Load() > 0 }

// CallFor makes the calls of a match whose end has just been saved, and waits for them.
func (c *Caller) CallFor(ctx context.Context, key string) {
	if c.first.Acquire(ctx, 1) == nil {
		defer c.first.Release(1)
		c.takeAndCall(ctx, key, len(c.targets))
	}
}

// Run makes the calls that fall due, until ctx ends.
func (c *Caller) Run(ctx context.Context) {
	c.check(c.store.HastenCalls(ctx))
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		c.running.Add(1)
		for more := true; more; {
			more = c.takeAndCall(ctx, "", maxRetries) == maxRetries
		}
		c.running.Add(-1)
		counting, cancel := context.WithTimeout(ctx, callTimeout)
		if _, count, err := c.store.FailingCalls(counting, 1); err == nil {
			c.watcher.Failing(count)
		}
		cancel()
	}
}

func (c *Caller) takeAndCall(ctx context.Context, key string, limit int) (taken int) {
	calls, err := c.store.TakeCalls(ctx, key, limit)
	c.check(err)
	var group sync.WaitGroup
	for _, call := range calls {
		group.Go(func() { c.call(ctx, call) })
	}
	group.Wait()
	return len(calls)
}

func (c *Caller) call(ctx context.Context, call store.Call) {
	calling, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := c.targets[call.Target](calling, call.Payload)
	if c.watcher.Called(call, err); err == nil {
		c.check(c.store.FinishCall(ctx, call))
		return
	}
	const maxDoublings = 16
	c.check(c.store.RetryCall(ctx, call, err, min(firstBackOff<<min(call.Failures, maxDoublings), longestBackOff)))
}

func (c *Caller) check(err error) {
	if err != nil {
		c.watcher.StorageFailed(err)
	}
}
