package udp

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
)

const (
	// From busySessions up, datagrams gather in the socket, because waking for each costs more than handling it.
	// That costs an input at most freshFor, since a match reads the socket before its tick.
	busySessions = 100
	// They gather for a budget of time divided by the sessions. Linux's stock buffer holds stockBudget of 60 datagrams a second.
	// A larger buffer raises it, up to what is usually one reading's worth.
	stockBudget = 4 * time.Second
	maxBudget   = time.Minute
	// maxGather outlasts a pass of the slowest loop, so that on a busy node only the matches read.
	maxGather = 110 * time.Millisecond
	// freshFor is how long a reading serves the ticks that follow, and how long datagrams gather during a Hurry.
	freshFor = time.Millisecond
	// hurryFor outlasts a pass of a strict match's loop.
	hurryFor = 25 * time.Millisecond
	// maxBatches is as much as anyone reads at once. If more waits, there is a flood, which matches must not stop to read.
	maxBatches = 16
)

// reader takes the port's datagrams to their links. Its times are by the server's clock.
type reader struct {
	server *Server
	budget time.Duration

	gathering  atomic.Bool
	readAt     atomic.Int64
	hurryUntil atomic.Int64
	roused     chan struct{}

	mu      sync.Mutex // Held to read.
	replies datagram.Buffer
}

// Poll brings the links up to date with the socket. A match calls it before it drains them.
func (s *Server) Poll() {
	r := &s.reader
	if !r.isStale() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Another match may have read meanwhile, or met a flood and left it to the reader.
	if r.isStale() && !r.readLocked() {
		r.gathering.Store(false)
		signal(r.roused)
	}
}

// Hurry says that a match is waiting for a datagram, and must be called again in each pass while it waits.
func (s *Server) Hurry() {
	now := s.now()
	if until := s.reader.hurryUntil.Swap(int64(now + hurryFor)); time.Duration(until) <= now {
		signal(s.reader.roused)
	}
}

func (r *reader) age() time.Duration { return r.server.now() - time.Duration(r.readAt.Load()) }

func (r *reader) patience(sessions int) time.Duration {
	return min(r.budget/time.Duration(sessions), maxGather)
}

func (r *reader) isStale() bool { return r.gathering.Load() && r.age() >= freshFor }

func (r *reader) run() {
	timer := time.NewTimer(stream.Never)
	defer timer.Stop()
	for !r.server.isClosed() {
		if r.server.port.Wait() != nil {
			time.Sleep(freshFor) // Do not spin.
		}
		for emptied := r.read(); emptied && r.gather(timer); {
			emptied = r.read()
		}
		r.gathering.Store(false)
	}
}

// gather waits until the socket is due another reading. It reports false if datagrams are to be read as they come.
func (r *reader) gather(timer *time.Timer) bool {
	r.gathering.Store(true)
	for r.gathering.Load() {
		sessions := r.server.Sessions()
		if sessions < busySessions {
			break
		}
		delay := r.patience(sessions)
		if r.server.now() < time.Duration(r.hurryUntil.Load()) {
			delay = min(delay, freshFor)
		}
		left := delay - r.age()
		if left <= 0 {
			return true
		}
		timer.Reset(left)
		select {
		case <-timer.C:
		case <-r.roused:
		case <-r.server.closed:
			return false
		}
	}
	return false
}

// read empties the socket. It reports false if too much was waiting.
func (r *reader) read() (emptied bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readLocked()
}

func (r *reader) readLocked() (emptied bool) {
	for range maxBatches {
		now, batch := r.server.now(), r.server.port.Read()
		r.route(batch, now)
		if len(batch) < port.Batch {
			r.readAt.Store(int64(now))
			return true
		}
	}
	return false
}

func (r *reader) route(batch []port.Datagram, now time.Duration) {
	var links [port.Batch]*Link
	r.server.find(batch, links[:])
	for _, l := range links[:len(batch)] {
		if l != nil {
			l.opening.Fetch()
		}
	}
	oldest := now - time.Duration(r.readAt.Load()) // The wall clock may have jumped.
	for i, d := range batch {
		if l := links[i]; l != nil {
			d.Age = min(d.Age, oldest)
			l.receive(d, &r.replies, now)
		}
	}
	r.server.write(&r.replies)
}
