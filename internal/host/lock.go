package host

import (
	"context"
	"sync/atomic"
	"time"
)

// stuckAfter is how long one step may take before the rest of the node stops waiting for its match.
const stuckAfter = 2 * time.Second

// stepLock is a mutex that knows how long it has been held, since a game's rules run under it and may never return.
type stepLock struct {
	held  chan struct{}
	made  time.Time
	since atomic.Int64 // When it was taken, after made. It is 0 while the lock is free.
}

func newStepLock() *stepLock { return &stepLock{held: make(chan struct{}, 1), made: time.Now()} }

func (l *stepLock) lock() {
	l.held <- struct{}{}
	l.stamp()
}

func (l *stepLock) isHeld() bool { return l.since.Load() != 0 }

// lockUnlessStuck gives up when ctx ends, or when the holder has had the lock for stuckAfter.
func (l *stepLock) lockUnlessStuck(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, stuckAfter-l.heldFor())
	defer cancel()
	select {
	case l.held <- struct{}{}:
		l.stamp()
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *stepLock) stamp() { l.since.Store(max(1, int64(time.Since(l.made)))) }

func (l *stepLock) unlock() {
	l.since.Store(0)
	<-l.held
}

func (l *stepLock) heldFor() time.Duration {
	since := l.since.Load()
	if since == 0 {
		return 0
	}
	return time.Since(l.made) - time.Duration(since)
}
