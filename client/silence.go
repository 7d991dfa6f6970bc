package client

import (
	"sync/atomic"
	"time"
)

// silenceChecks is how many checks in a row must find silence. Counting them, and not reading
// a clock, keeps a client that was itself suspended from blaming the network.
const silenceChecks = 5

// silence notices a link that has died without closing. It uses timers and not a goroutine,
// since one process may hold thousands of connections.
type silence struct {
	interval time.Duration
	check    func(quiet bool)
	dead     func()

	quietChecks atomic.Int32
	// excused is set while the reader waits for the game, which is not the network's silence.
	excused, stopped atomic.Bool
	// While doubted, only a pong counts, since anything else may have been waiting to be read.
	doubted atomic.Bool
}

// watch calls check several times in each limit. If the link is quiet, that must prompt an answer.
func (s *silence) watch(limit time.Duration, check func(quiet bool), dead func()) {
	s.interval, s.check, s.dead = limit/silenceChecks, check, dead
	time.AfterFunc(s.interval, s.tick)
}

func (s *silence) tick() {
	if s.stopped.Load() {
		return
	}
	time.AfterFunc(s.interval, s.tick)
	if s.excused.Load() {
		s.quietChecks.Store(0)
	}
	if quiet := s.quietChecks.Add(1); quiet > silenceChecks {
		s.dead()
	} else {
		s.check(quiet > 1)
	}
}

func (s *silence) heard(isPong bool) {
	if isPong || !s.doubted.Load() {
		s.doubted.Store(false)
		s.quietChecks.Store(0)
	}
}

// doubt leaves the link until the second check from now to answer a ping.
func (s *silence) doubt() {
	s.doubted.Store(true)
	s.quietChecks.Store(silenceChecks - 1)
}

func (s *silence) stop() { s.stopped.Store(true) }
