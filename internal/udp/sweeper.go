package udp

import (
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/stream"
)

// sweepGap is the least time between two sweeps, each of which looks at every link.
const sweepGap = 10 * time.Millisecond

// sweeper serves the timers of all links. In steady play none runs out, and it wakes only to find that out.
type sweeper struct {
	server *Server
	next   atomic.Int64 // No link is due before this, by the server's clock.
	sooner chan struct{}
}

// expect says that a link is due at some time.
func (w *sweeper) expect(at time.Duration) {
	for next := w.next.Load(); int64(at) < next; next = w.next.Load() {
		if w.next.CompareAndSwap(next, int64(at)) {
			signal(w.sooner)
		}
	}
}

func (w *sweeper) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due []*Link
	for swept := time.Duration(0); ; {
		select {
		case <-w.server.closed:
			return
		case <-w.sooner:
		case <-timer.C:
			swept = w.server.now()
			if due = w.appendDue(due[:0], swept); len(due) > 0 {
				w.server.Poll() // An acknowledgement may have gathered.
			}
			w.server.Flush(due)
			clear(due)
		}
		timer.Reset(max(time.Duration(w.next.Load()), swept+sweepGap) - w.server.now())
	}
}

func (w *sweeper) appendDue(due []*Link, now time.Duration) []*Link {
	w.next.Store(int64(stream.Never)) // First, so that a link which changes during the search is not forgotten.
	next := stream.Never
	w.server.mu.RLock()
	defer w.server.mu.RUnlock()
	for _, l := range w.server.links {
		if at := time.Duration(l.due.Load()); at <= now {
			due = append(due, l)
		} else {
			next = min(next, at)
		}
	}
	w.expect(next)
	return due
}
