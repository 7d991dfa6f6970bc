package client

import (
	"fmt"

	"github.com/douki/douki/wire"
)

// travelError ends a connection, or a join, whose player is in another zone.
type travelError struct{ to *wire.Travel }

func (e travelError) Error() string {
	return fmt.Sprintf("%v: the player is in zone %q", ErrDisconnected, e.to.Zone)
}

func (e travelError) Unwrap() error { return ErrDisconnected }

// depart empties the view and the roster, whose ids mean something else in the next zone, and starts afresh.
func (s *stream) depart(to *wire.Travel) {
	if s.welcome == nil {
		return
	}
	if left := s.view.clear(); len(left.Left) > 0 {
		s.emit(left)
	}
	s.roster.stale = true
	if left := s.roster.apply(new(wire.Roster)); left != nil {
		s.emit(left)
	}
	s.welcome, s.start, s.nextTurn, s.draws = nil, nil, 1, drawLog{}
	s.emit(to)
}
