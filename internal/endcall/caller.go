// Package endcall works the outbox off: it tells server code of each match's end, and has effects carried out. The calls wait in the database, so one that fails,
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
	// callTimeout ends a call's context, before its lease lets another node make it again.
	callTimeout  = store.CallLease - 20*time.Second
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

// Queue is where the calls wait.
type Queue interface {
	TakeCalls(ctx context.Context, key string, limit int) ([]store.Call, error)
	FinishCall(context.Context, store.Call) error
	RetryCall(ctx context.Context, c store.Call, cause error, after time.Duration) error
	HastenCalls(context.Context) error
	FailingCalls(ctx context.Context, limit int) (worst []store.Call, count int, _ error)
}

// Caller makes one node's calls.
type Caller struct {
	store   Queue
	deliver Deliver
	// perMatch is how many calls one ending makes.
	perMatch int
	nudged   chan struct{}
	watcher  Watcher
	first    *semaphore.Weighted
	running  atomic.Int32 // Run's calls that are under way.
	asking   atomic.Bool
}

// New takes the targets by the names that the store was opened with.
func New(s Queue, targets map[string]Target, watcher Watcher) *Caller {
	c := NewFor(s, func(ctx context.Context, call *store.Call) error { return targets[call.Target](ctx, call.Payload) }, watcher)
	c.perMatch = len(targets)
	return c
}

// Deliver makes one call, and may give it an Answer.
type Deliver func(context.Context, *store.Call) error

// NewFor makes a Caller of whatever calls a queue gives.
func NewFor(s Queue, deliver Deliver, watcher Watcher) *Caller {
	return &Caller{store: s, deliver: deliver, watcher: watcher, first: semaphore.NewWeighted(maxFirstCalls), nudged: make(chan struct{}, 1)}
}

// Nudge has Run look for calls at once.
func (c *Caller) Nudge() {
	select {
	case c.nudged <- struct{}{}:
	default:
	}
}

// IsBusy reports whether Run is in the middle of a call.
func (c *Caller) IsBusy() bool { return c.asking.Load() || c.running.Load() > 0 }

// CallFor makes the calls of a match whose end has just been saved, and waits for them.
func (c *Caller) CallFor(ctx context.Context, key string) {
	if c.first.Acquire(ctx, 1) == nil {
		defer c.first.Release(1)
		calls, err := c.store.TakeCalls(ctx, key, c.perMatch)
		c.check(err)
		var group sync.WaitGroup
		for _, call := range calls {
			group.Go(func() { c.call(ctx, call) })
		}
		group.Wait()
	}
}

// Run makes the calls that fall due, until ctx ends. A slow one holds up no other.
func (c *Caller) Run(ctx context.Context) {
	c.check(c.store.HastenCalls(ctx))
	var calls sync.WaitGroup
	defer calls.Wait()
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			c.countFailing(ctx)
		case <-c.nudged:
		}
		room := maxRetries - int(c.running.Load())
		c.asking.Store(true)
		due, err := c.store.TakeCalls(ctx, "", room)
		c.check(err)
		c.running.Add(int32(len(due)))
		c.asking.Store(false)
		for _, call := range due {
			calls.Go(func() {
				c.call(ctx, call)
				c.running.Add(-1)
				c.Nudge() // Another may have waited for its turn, or for room.
			})
		}
	}
}

func (c *Caller) countFailing(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pollInterval)
	defer cancel()
	if _, count, err := c.store.FailingCalls(ctx, 1); err == nil {
		c.watcher.Failing(count)
	}
}

func (c *Caller) call(ctx context.Context, call store.Call) {
	calling, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := c.deliver(calling, &call)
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
