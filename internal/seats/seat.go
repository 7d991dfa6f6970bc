package seats

import (
	"time"

	"github.com/douki/douki/wire"
)

// Seat is a user's place in the match, which outlasts their sockets.
type Seat struct {
	// Who changes only in the lobby.
	Who *wire.Player
	// Events is how many ClientEvents, Hits and Commands with no seq have come from the client that holds the seat, or held it last.
	Events uint32
	client string

	connected bool
	leftAt    time.Duration
	// arriving counts the sockets that were let in and have yet to enter.
	arriving int
	// keptUntil keeps the seat of one who was present before a resume.
	keptUntil time.Duration
	// awaited holds the next turn back after a resume, until the player is here or no longer expected.
	awaited bool

	ready      bool
	readySince time.Duration // Or, while not ready, since when the player has been here.
}

// Slot is the seat's number.
func (s *Seat) Slot() wire.Slot { return wire.Slot(s.Who.Slot) }

// Continue gives Events, for a client that names itself with a token. The count starts afresh for another client.
func (s *Seat) Continue(token string) *uint32 {
	if token != s.client {
		s.client, s.Events = token, 0
	}
	if token == "" || s.Events == 0 {
		return nil
	}
	return new(s.Events)
}

// Connected reports whether the player is here.
func (s *Seat) Connected() bool { return s.connected }

// IsReady reports whether the player has sent Ready. It is false for nil.
func (s *Seat) IsReady() bool { return s != nil && s.ready }

// Expect notes a socket that has been let in. Arrived must follow, whether it enters or not.
func (s *Seat) Expect() { s.arriving++ }

// Arrived ends one Expect.
func (s *Seat) Arrived() { s.arriving-- }

// IsExpected reports whether the player is on the way.
func (s *Seat) IsExpected(now time.Duration) bool { return s.arriving > 0 || now < s.keptUntil }

// IsAwaited reports whether a resumed match holds its next turn back for the player.
func (s *Seat) IsAwaited() bool { return s.awaited }

// IsAwayFor reports whether the player has been gone so long, and is not on the way back.
func (s *Seat) IsAwayFor(length, now time.Duration) bool {
	return !s.connected && !s.IsExpected(now) && now-s.leftAt >= length
}

// AwayFor is how long a player who is not connected has been gone.
func (s *Seat) AwayFor(now time.Duration) time.Duration { return now - s.leftAt }

// Keep holds the seat after a resume. If awaited, play does not go on without the player until then.
func (s *Seat) Keep(until time.Duration, awaited bool) { s.keptUntil, s.awaited = until, awaited }
