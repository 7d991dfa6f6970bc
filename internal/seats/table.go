// Package seats decides who is in a match. A [Table] gives out slots and keeps them for absent players, a [Door]
// says who may come in, and a [Lobby] says when play starts. They know users, and nothing of sockets.
package seats

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
)

// maxRememberedUsers bounds each list of users who have no seat.
const maxRememberedUsers = 4096

// Table is a match's seats.
type Table struct {
	config    *config.Match
	all       []*Seat // In slot order.
	byUser    map[string]*Seat
	former    map[string]bool // Users whose seat was freed.
	connected int
	// lastSlot is the highest slot given out since the start, or 0 in the lobby.
	lastSlot wire.Slot
	// emptySince matters only while no player is connected.
	emptySince time.Duration
}

// NewTable makes an empty one.
func NewTable(c *config.Match) *Table {
	return &Table{config: c, byUser: map[string]*Seat{}, former: map[string]bool{}}
}

// All lists the seats in slot order. The list must not be changed.
func (t *Table) All() []*Seat { return t.all }

// Players lists who holds them.
func (t *Table) Players() []*wire.Player {
	players := make([]*wire.Player, len(t.all))
	for i, seat := range t.all {
		players[i] = seat.Who
	}
	return players
}

// Of returns a user's seat, or nil.
func (t *Table) Of(userID string) *Seat { return t.byUser[userID] }

// At returns the seat in a slot, or nil.
func (t *Table) At(slot wire.Slot) *Seat {
	if at, found := t.find(slot); found {
		return t.all[at]
	}
	return nil
}

// Knows reports whether a user has a seat, or has had one.
func (t *Table) Knows(userID string) bool { return t.byUser[userID] != nil || t.former[userID] }

// Connected counts the players who are here.
func (t *Table) Connected() int { return t.connected }

// EmptyFor is how long no player has been here or been sent here.
func (t *Table) EmptyFor(now time.Duration) time.Duration {
	if t.connected > 0 {
		return 0
	}
	return now - t.emptySince
}

// LastSlot is the highest slot given out since the start.
func (t *Table) LastSlot() wire.Slot { return t.lastSlot }

// Start ends the lobby. From here on no slot is used twice, and none up to lastSlot is given out.
func (t *Table) Start(lastSlot wire.Slot) {
	t.lastSlot = lastSlot
	clear(t.former) // Those who left the lobby never played.
}

func (t *Table) hasStarted() bool { return t.lastSlot > 0 }

// Take seats a newcomer: in their entry of the config's seats, or else in the next slot.
func (t *Table) Take(userID, username string, now time.Duration) *Seat {
	slot := wire.Slot(t.config.SeatOf(userID) + 1)
	switch {
	case slot > 0:
	case t.hasStarted():
		t.lastSlot++
		slot = t.lastSlot
	default:
		for slot = 1; t.At(slot) != nil; {
			slot++
		}
	}
	return t.Restore(slot, userID, username, now)
}

// Restore seats a user in a given slot.
func (t *Table) Restore(slot wire.Slot, userID, username string, now time.Duration) *Seat {
	s := &Seat{Who: &wire.Player{Slot: uint32(slot), UserId: userID, Username: username}, leftAt: now}
	if i := t.config.SeatOf(userID); i >= 0 {
		s.Who.Team, s.Who.Data = t.config.Seats[i].Team, t.config.Seats[i].Data
	}
	at, _ := t.find(slot)
	t.all, t.byUser[userID] = slices.Insert(t.all, at, s), s
	return s
}

// Free removes the seat of a player who is not connected.
func (t *Table) Free(s *Seat) {
	at, _ := t.find(s.Slot())
	t.all = slices.Delete(t.all, at, at+1)
	delete(t.byUser, s.Who.UserId)
	if len(t.former) < maxRememberedUsers {
		t.former[s.Who.UserId] = true
	}
}

// Occupy notes that a player is here, perhaps on a second socket.
func (t *Table) Occupy(s *Seat, now time.Duration) {
	if !s.connected {
		t.connected++
		s.readySince = now
	}
	s.connected, s.awaited, s.keptUntil = true, false, 0
}

// Vacate notes that a connected player has gone.
func (t *Table) Vacate(s *Seat, now time.Duration) {
	s.connected, s.leftAt = false, now
	t.connected--
	t.emptySince = now
}

// AwaitsAnyone reports whether a resumed match still waits for someone who was present.
func (t *Table) AwaitsAnyone() bool {
	return slices.ContainsFunc(t.all, func(s *Seat) bool { return s.awaited })
}

// Expire returns the awaited players who are now given up, and the seats that have been kept long enough.
// The caller frees those.
func (t *Table) Expire(now time.Duration) (givenUp, lapsed []*Seat) {
	if t.connected == len(t.all) {
		return nil, nil
	}
	canLapse := t.config.LateJoin && len(t.config.Seats) == 0
	for _, s := range slices.Backward(t.all) {
		if s.connected || s.IsExpected(now) {
			continue
		}
		if s.awaited {
			s.awaited, givenUp = false, append(givenUp, s)
		}
		if !t.hasStarted() || canLapse && now-s.leftAt >= time.Duration(t.config.RejoinSec)*time.Second {
			lapsed = append(lapsed, s)
		}
	}
	return givenUp, lapsed
}

func (t *Table) find(slot wire.Slot) (index int, found bool) {
	return slices.BinarySearchFunc(t.all, slot, func(s *Seat, slot wire.Slot) int { return cmp.Compare(s.Slot(), slot) })
}
