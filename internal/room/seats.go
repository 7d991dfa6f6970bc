package room

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// seat is a user's place in the match, which outlasts their sockets.
type seat struct {
	who    *wire.Player
	entity wire.EntityID
	client *Client // Nil while the player is away.
	leftAt time.Duration
	// expectedUntil keeps the seat of a player who is on the way: admitted, or present before a resume.
	expectedUntil time.Duration
	// arriving holds the sockets that were let in and have yet to enter. Only the last one ends the expectation.
	arriving []*Client
	// awaited holds the next turn back after a resume, until the player is here or no longer expected.
	awaited bool

	ready      bool
	readySince time.Duration // Or, while not ready, since when the player has been here.
	inGame     bool          // As far as the world and the rules know.
	listed     bool          // In the roster that clients hold.
	drawIDs    map[uint32]struct{}
}

func (s *seat) slot() wire.Slot { return wire.Slot(s.who.Slot) }

func (s *seat) expect(c *Client, now time.Duration) {
	if now >= s.expectedUntil {
		s.arriving = nil // Any earlier ones have been given up.
	}
	s.arriving = append(s.arriving, c)
	s.expectedUntil = max(s.expectedUntil, now+holdTime)
}

type seats struct {
	all       []*seat // In slot order.
	bySlot    map[wire.Slot]*seat
	byUser    map[string]*seat
	connected int
	// lastSlot is the highest slot given out since the start.
	lastSlot wire.Slot
}

func (s *seats) add(who *wire.Player) *seat {
	if s.byUser == nil {
		s.bySlot, s.byUser = map[wire.Slot]*seat{}, map[string]*seat{}
	}
	added := &seat{who: who}
	s.all = slices.Insert(s.all, s.index(added.slot()), added)
	s.bySlot[added.slot()], s.byUser[who.UserId] = added, added
	return added
}

func (s *seats) remove(gone *seat) {
	at := s.index(gone.slot())
	s.all = slices.Delete(s.all, at, at+1)
	delete(s.bySlot, gone.slot())
	delete(s.byUser, gone.who.UserId)
}

func (s *seats) index(slot wire.Slot) int {
	at, _ := slices.BinarySearchFunc(s.all, slot, func(s *seat, slot wire.Slot) int { return cmp.Compare(s.slot(), slot) })
	return at
}

func (s *seats) lowestFreeSlot() wire.Slot {
	slot := wire.Slot(1)
	for s.bySlot[slot] != nil {
		slot++
	}
	return slot
}

func (s *seats) players() []*wire.Player {
	players := make([]*wire.Player, len(s.all))
	for i, seat := range s.all {
		players[i] = seat.who
	}
	return players
}

func (r *Room) nextSlot() wire.Slot {
	if r.phase == inLobby {
		return r.seats.lowestFreeSlot()
	}
	r.seats.lastSlot++
	return r.seats.lastSlot
}

func (r *Room) takeSeat(who *wire.Player) *seat {
	s := r.seats.add(who)
	s.leftAt = r.now
	if r.world != nil {
		s.entity = r.world.Reserve(s.slot())
	}
	r.noteSeat(who.UserId)
	return s
}

func (r *Room) freeSeat(s *seat) {
	r.seats.remove(s)
	if r.world != nil {
		r.world.Release(s.slot())
	}
	if r.turns != nil {
		r.turns.Release(s.slot())
		r.ledger.Release(s.slot())
	}
	r.storage.stateChanged = true
}

// expireSeats gives up on players who were expected, and frees seats that have been kept long enough.
func (r *Room) expireSeats() {
	if r.seats.connected == len(r.seats.all) {
		return
	}
	for i := len(r.seats.all) - 1; i >= 0; i-- {
		s := r.seats.all[i]
		if s.client != nil || r.now < s.expectedUntil {
			continue
		}
		if s.awaited {
			s.awaited = false
			r.turns.Leave(s.slot())
		}
		if r.phase == inLobby || r.Config.LateJoin && r.now-s.leftAt >= seconds(r.Config.RejoinSec) {
			r.freeSeat(s)
		}
	}
}
