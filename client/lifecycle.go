package client

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/wire"
)

// SetPaused says that the game has gone to the background, or is back. A paused player stands still, and no strict turn waits for them.
// On their return each match checks its connection at once. Time spent paused does not count towards giving up.
func (c *Client) SetPaused(paused bool) {
	l := c.life
	l.telling.Lock()
	defer l.telling.Unlock()
	if l.paused.Swap(paused) == paused {
		return
	}
	if !paused {
		c.user.DropIdleConnections()
		l.wake()
	} else {
		for w := range l.waits.Range {
			w.(*wait).paused.Store(true)
			l.wake()
		}
	}
	for key := range l.matches.Range {
		m := key.(*Match)
		_ = m.Send(&wire.Pause{Paused: paused}) // It stays pending.
		if conn := m.conn.Load(); conn != nil && !paused {
			conn.doubt()
		}
	}
}

// NetworkChanged says that the device is on another network, or has one again. Each match moves to a new connection at once,
// and plays on the old one until that is ready. A reconnect or a wait in the queue tries again at once.
func (c *Client) NetworkChanged() {
	c.user.DropIdleConnections()
	c.life.wake()
	for key := range c.life.matches.Range {
		if conn := key.(*Match).conn.Load(); conn != nil {
			conn.replace()
		}
	}
}

// lifeCycle is what the game has said of itself, and the work that must hear of it.
type lifeCycle struct {
	telling sync.Mutex // Keeps each match's Pause in step with paused.
	paused  atomic.Bool
	matches sync.Map // Its keys are *Match.
	work    sync.Map // Its keys are *context.CancelCauseFunc.
	waits   sync.Map // Its keys are *wait.
}

var errWoken = errors.New("the game has resumed, or has a new network")

func (l *lifeCycle) add(m *Match) {
	l.telling.Lock()
	defer l.telling.Unlock()
	l.matches.Store(m, nil)
	m.pending.keep(&wire.Pause{Paused: l.paused.Load()})
}

func (l *lifeCycle) wake() {
	for cancel := range l.work.Range {
		(*cancel.(*context.CancelCauseFunc))(errWoken)
	}
}

// persist runs work, and cuts it short to run it again whenever the game resumes or has a new network.
// What it was waiting for then belongs to the old one.
func (l *lifeCycle) persist(ctx context.Context, work func(ctx context.Context, again bool) error) error {
	for again := false; ; again = true {
		attempt, cancel := context.WithCancelCause(ctx)
		l.work.Store(&cancel, nil)
		err := work(attempt, again)
		l.work.Delete(&cancel)
		if cancel(nil); err == nil || !errors.Is(context.Cause(attempt), errWoken) {
			return err
		}
	}
}

// stopwatch measures the time spent trying. It adds up short steps, so that one in which the device slept counts for little.
type stopwatch struct{ spent atomic.Int64 }

func (p *stopwatch) elapsed() time.Duration { return time.Duration(p.spent.Load()) }
func (p *stopwatch) renew()                 { p.spent.Store(0) }

// within gives a context that ends when a new stopwatch reaches a limit.
func (l *lifeCycle) within(ctx context.Context, limit time.Duration) (context.Context, *stopwatch, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	p, step := new(stopwatch), min(time.Second, limit/10)
	go func() {
		defer cancel()
		for began := time.Now(); p.elapsed() < limit && sleep(ctx, step) == nil; began = time.Now() {
			if !l.paused.Load() {
				p.spent.Add(int64(min(time.Since(began), 2*step)))
			}
		}
	}()
	return ctx, p, cancel
}
