package websocket

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/stream"
)

// readBytes holds all that a client may have tunnelled and unacknowledged.
const readBytes = 40 << 10

// scratch is shared by the matches, so that it stays in the cache.
type scratch struct {
	in      [readBytes]byte
	out     []byte
	harvest harvest
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A Set is the lines of one match. One system call tells which of them have something to read.
// Its methods are for the match's step.
type Set struct {
	server   *Server
	alarm    *datagram.Alarm
	poller   poller  // Opened for the first socket.
	bySlot   []*Line // Those that have a socket, with gaps.
	sockets  int
	started  time.Time
	polledAt time.Time
	now      time.Duration // Of the last Poll, after started.

	unsent []*Link
	batch  stream.Batch

	mu          sync.Mutex
	arrivals    map[*Line]*socket // Admitted, and waiting for the next Poll.
	hasArrivals atomic.Bool
}

// NewSet makes a match's set. The alarm may be nil.
func (s *Server) NewSet(alarm *datagram.Alarm) *Set {
	return &Set{server: s, alarm: alarm, started: time.Now(), arrivals: map[*Line]*socket{}}
}

// NewLine makes a line for the player at the other end of a Nakama socket, and returns where the client may open Douki's.
func (s *Set) NewLine(nakama datagram.Socket) (*Line, []string) {
	l := new(Line)
	return l, s.initLine(l, nakama)
}

func (s *Set) initLine(l *Line, nakama datagram.Socket) []string {
	l.set, l.nakama, l.openings = s, nakama, rate.NewLimiter(rate.Every(openingInterval), openingBurst)
	return s.server.issue(l)
}

// Poll gives each line's owner what has arrived, with one read for each socket that has any.
func (s *Set) Poll() {
	now := time.Now()
	if s.now = now.Sub(s.started); s.hasArrivals.Load() {
		s.adopt()
	}
	if s.sockets > 0 {
		work := scratches.Get().(*scratch)
		for _, event := range s.poller.ready(len(s.bySlot)) {
			l := s.bySlot[event.slot()]
			if event.isWritable() {
				l.writeBacklog()
			}
			if !l.read(work, now) {
				l.HangUp()
			}
		}
		scratches.Put(work)
	}
	s.polledAt = now
}

// Watch has the alarm rung once, as soon as Poll would find something.
func (s *Set) Watch() {
	if s.sockets > 0 {
		s.server.alarms.watch(&s.poller, s.alarm)
	}
}

// Flush sends what the links have queued, with one write for each.
func (s *Set) Flush() {
	for _, l := range s.unsent {
		l.flush()
	}
	clear(s.unsent)
	s.unsent = s.unsent[:0]
}

// Close follows that of every line.
func (s *Set) Close() {
	s.server.alarms.forget(&s.poller)
	s.poller.close()
}

// arrive is called from any goroutine. A line's newest socket replaces any other.
func (s *Set) arrive(l *Line, c *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.closed {
		c.close()
		return
	}
	if older := s.arrivals[l]; older != nil {
		older.close()
	}
	s.arrivals[l] = c
	s.hasArrivals.Store(true)
}

func (s *Set) turnAway(l *Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.arrivals[l]; c != nil {
		c.close()
	}
	delete(s.arrivals, l)
	l.closed = true
}

func (s *Set) adopt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l, c := range s.arrivals {
		l.HangUp()
		if c.slot = int32(slices.Index(s.bySlot, nil)); c.slot < 0 {
			c.slot, s.bySlot = int32(len(s.bySlot)), append(s.bySlot, nil)
		}
		if s.poller.add(c) != nil {
			c.close() // The node is out of descriptors, and the client stays on Nakama's socket.
			continue
		}
		s.bySlot[c.slot] = l
		s.sockets++
		s.server.sockets.Add(1)
		l.mu.Lock()
		l.socket = c
		l.mu.Unlock()
	}
	clear(s.arrivals)
	s.hasArrivals.Store(false)
}

func (s *Set) remove(c *socket) {
	s.poller.remove(c)
	s.bySlot[c.slot] = nil
	s.sockets--
	s.server.sockets.Add(-1)
}
