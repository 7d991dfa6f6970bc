package seats

import (
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// HoldTime is how long a place waits for one whom douki_find sent, or whose join was admitted.
	HoldTime = 10 * time.Second
	// maxHoldWait stops a user who keeps finding a lobby, and never joins, from keeping it shut.
	maxHoldWait = 2 * HoldTime
)

// Door is what a match knows about users who are not seated.
type Door struct {
	table *Table
	holds map[string]time.Duration // Until when, by user id.
	// firstHolds is when each user was first sent to the lobby. It waits for no others.
	firstHolds map[string]time.Duration
	// spectators counts each watching user's sockets, whether or not they have entered yet.
	spectators map[string]int
	banned     []string
	closed     bool
}

// NewDoor makes the door to a table.
func NewDoor(table *Table) *Door {
	return &Door{
		table: table,
		holds: map[string]time.Duration{}, firstHolds: map[string]time.Duration{}, spectators: map[string]int{},
	}
}

// Close takes no more newcomers.
func (d *Door) Close() { d.closed = true }

// TakesNewcomers reports whether the match's phase lets new players in. Once false, it stays so.
func (d *Door) TakesNewcomers() bool {
	c := d.table.config
	return !d.closed && (!d.table.hasStarted() || c.LateJoin && len(c.Seats) == 0)
}

// FreeSeats counts those that are neither taken nor held.
func (d *Door) FreeSeats() int { return d.table.config.MaxPlayers - len(d.table.all) - len(d.holds) }

// Expects reports whether a user has a seat, or one is held for them.
func (d *Door) Expects(userID string) bool {
	_, held := d.holds[userID]
	return held || d.table.Of(userID) != nil
}

// Hold keeps a seat for a user who is about to join, and reports whether there is one for them.
// With no user id it only reports.
func (d *Door) Hold(userID string, now time.Duration) bool {
	switch {
	case !d.TakesNewcomers() || d.IsBanned(userID):
		return false
	case d.table.Of(userID) != nil:
		return true
	case !d.Expects(userID) && d.FreeSeats() <= 0:
		return false
	}
	d.table.emptySince = now
	if userID == "" {
		return true
	}
	d.holds[userID] = now + HoldTime
	if _, known := d.firstHolds[userID]; !known && !d.table.hasStarted() && len(d.firstHolds) < maxRememberedUsers {
		d.firstHolds[userID] = now
	}
	return true
}

// Expire ends the holds whose time is up.
func (d *Door) Expire(now time.Duration) {
	maps.DeleteFunc(d.holds, func(_ string, until time.Duration) bool { return until <= now })
}

// CheckPlayer says why a user who has no seat may not take one.
func (d *Door) CheckPlayer(userID string) *wire.Refusal {
	switch c := d.table.config; {
	case !c.MayPlay(userID):
		return wire.Refuse(wire.NotInvited, "the match is kept for invited users")
	case !d.TakesNewcomers():
		return wire.Refuse(wire.AlreadyStarted, "the match takes no new players after its start")
	case !d.Expects(userID) && d.FreeSeats() <= 0:
		return wire.Refuse(wire.MatchFull, "all %d seats are taken or kept", c.MaxPlayers)
	}
	return nil
}

// Seat lets in a user whom CheckPlayer allows.
func (d *Door) Seat(userID, username string, now time.Duration) *Seat {
	delete(d.holds, userID)
	delete(d.firstHolds, userID)
	return d.table.Take(userID, username, now)
}

// CheckSpectator says why a user may not watch.
func (d *Door) CheckSpectator(userID string) *wire.Refusal {
	switch c := d.table.config; {
	case !c.MayWatch(userID):
		return wire.Refuse(wire.NotInvited, "only invited users may watch this match")
	case d.spectators[userID] == 0 && len(d.spectators) >= c.MaxSpectators:
		return wire.Refuse(wire.MatchFull, "the match takes %d spectators", c.MaxSpectators)
	}
	return nil
}

// AddSpectator counts one more socket of a watching user.
func (d *Door) AddSpectator(userID string) { d.spectators[userID]++ }

// RemoveSpectator counts one fewer.
func (d *Door) RemoveSpectator(userID string) {
	if d.spectators[userID]--; d.spectators[userID] == 0 {
		delete(d.spectators, userID)
	}
}

// Spectators counts the watching users.
func (d *Door) Spectators() int { return len(d.spectators) }

// Ban keeps a user out for good.
func (d *Door) Ban(userID string) { d.banned = append(d.banned, userID) }

// IsBanned reports whether a user is kept out.
func (d *Door) IsBanned(userID string) bool { return slices.Contains(d.banned, userID) }

// Banned lists those users.
func (d *Door) Banned() []string { return d.banned }

// holdsUpLobby reports whether someone who was sent here is still worth waiting for.
func (d *Door) holdsUpLobby(now time.Duration) bool {
	for userID := range d.holds {
		if first, known := d.firstHolds[userID]; known && now-first < maxHoldWait {
			return true
		}
	}
	return false
}
