package room

import (
	"slices"

	"github.com/douki/douki/wire"
)

// Enter welcomes a client that Admit returned. An older socket of the same user is replaced.
func (r *Room) Enter(c *Client) {
	if c.state != admitted {
		return
	}
	if slices.Contains(r.door.banned, c.userID) || c.isPlayer() && r.seats.byUser[c.userID] != c.seat {
		r.turnAway(c) // It lost its place between Admit and now.
		return
	}
	if old := r.clientOf(c.userID); old != nil {
		r.dismiss(old, 0, wire.Refuse(wire.Replaced, "the same user joined on another socket"))
		if old.seat != c.seat {
			r.vacate(old)
		}
	}
	c.state = entered
	r.clients = append(r.clients, c)
	if c.isPlayer() {
		r.occupy(c.seat, c)
	}
	r.welcome(c)
	if r.announced {
		r.send(wire.OpStart, c, wire.PayloadOf(r.start))
		r.openFeed(c)
	}
	switch {
	case r.phase == inLobby:
		r.startIfReady()
	case r.phase == running && c.isPlayer():
		r.enterGame(c.seat)
	}
	r.save()
}

// Leave notes that a client's socket has gone. For one that the room removed, it does nothing.
func (r *Room) Leave(c *Client) {
	if c.state != gone {
		r.forget(c)
		r.vacate(c)
	}
}

// Remove takes out a client that its transport can no longer serve. It may join again.
func (r *Room) Remove(c *Client, why *wire.Refusal) {
	if c.state == entered {
		r.remove(c, 0, why)
	}
}

// Ban removes a user for good, and reports whether they were in the match.
func (r *Room) Ban(userID string) bool {
	c := r.clientOf(userID)
	if r.phase == ended || c == nil && r.seats.byUser[userID] == nil {
		return false
	}
	r.door.banned = append(r.door.banned, userID)
	if c != nil {
		r.remove(c, 0, wire.Refuse(wire.Removed, "the operator removed this user from the match"))
	}
	if s := r.seats.byUser[userID]; s != nil {
		r.freeSeat(s)
	}
	r.storage.stateChanged = true
	return true
}

func (r *Room) clientOf(userID string) *Client {
	if i := slices.IndexFunc(r.clients, func(c *Client) bool { return c.userID == userID }); i >= 0 {
		return r.clients[i]
	}
	return nil
}

func (r *Room) welcome(c *Client) {
	welcome := &wire.Welcome{Key: r.Key, Label: r.Label(), Turn: uint32(r.horizon(c))}
	if c.isPlayer() {
		welcome.Slot, welcome.Entity = c.seat.who.Slot, uint32(c.seat.entity)
	}
	r.send(wire.OpWelcome, c, wire.PayloadOf(welcome))
}

func (r *Room) occupy(s *seat, c *Client) {
	if s.client == nil {
		r.seats.connected++
		s.readySince = r.now
	}
	s.client, s.awaited = c, false
	s.arriving = slices.DeleteFunc(s.arriving, func(other *Client) bool { return other == c })
	if len(s.arriving) == 0 {
		s.expectedUntil = 0
	}
	if r.turns != nil && r.phase != ended {
		r.turns.Join(s.who)
		r.ledger.Arrive(s.who)
	}
}

// enterGame shows a connected player to the world and the rules. After a takeover, only the view starts afresh.
func (r *Room) enterGame(s *seat) {
	r.startRules()
	if r.world != nil {
		r.world.Join(s.slot(), r.now)
	}
	r.roster.note(s)
	if !s.inGame {
		s.inGame = true
		r.rules.Joined(s.who)
	}
}

// vacate takes a client's player out of the game, unless a newer socket has the seat.
func (r *Room) vacate(c *Client) {
	s := c.seat
	if s == nil || s.client != c {
		return
	}
	s.client, s.leftAt = nil, r.now
	r.seats.connected--
	r.emptySince = r.now
	switch {
	case r.phase == ended:
	case r.phase == inLobby && r.now >= s.expectedUntil:
		r.freeSeat(s)
	default:
		r.leaveGame(s)
	}
}

func (r *Room) leaveGame(s *seat) {
	if r.turns != nil {
		r.turns.Leave(s.slot())
		r.ledger.Depart(s.who, r.now)
	}
	if s.inGame {
		s.inGame = false
		r.roster.note(s)
		r.rules.Left(s.slot())
		if r.world != nil {
			r.world.Leave(s.slot())
		}
	}
}

// remove tells a client why it must go, and treats it as having left.
func (r *Room) remove(c *Client, op wire.Op, why *wire.Refusal) {
	r.dismiss(c, op, why)
	r.vacate(c)
}

func (r *Room) dismiss(c *Client, op wire.Op, why *wire.Refusal) {
	c.backlog = backlog{} // There is no later pass for this socket, and the reason must reach it.
	r.refuse(c, op, why)
	r.turnAway(c)
}

func (r *Room) turnAway(c *Client) {
	r.forget(c)
	r.out.Removed = append(r.out.Removed, c)
}

func (r *Room) forget(c *Client) {
	c.state = gone
	r.clients = slices.DeleteFunc(r.clients, func(other *Client) bool { return other == c })
	if c.isSpectator() {
		if r.door.spectators[c.userID]--; r.door.spectators[c.userID] == 0 {
			delete(r.door.spectators, c.userID)
		}
	}
}
