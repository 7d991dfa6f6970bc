package room

import (
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

const removedMessage = "the operator removed this user from the match"

// Hold keeps a seat for a user who is about to join, and reports whether there is one for them.
// With no user id it only reports.
func (r *Room) Hold(userID string) bool { return r.door.Hold(userID, r.now) }

// Admit decides on a join, and takes the seat at once, because the next attempt may come before this one's Enter.
func (r *Room) Admit(userID, username string, metadata map[string]string) (*Client, *wire.Refusal) {
	req, refusal := parseRequest(metadata)
	seat := r.table.Of(userID)
	if seat != nil && req.role == asSpectator {
		req.role = asPlayer
	}
	if refusal == nil {
		refusal = r.checkJoin(userID, req, seat)
	}
	if refusal == nil {
		refusal = r.clients.allowCatchUp(userID, r.now)
	}
	if refusal != nil {
		return nil, refusal
	}
	if req.role == asPlayer && seat == nil {
		seat = r.door.Seat(userID, username, r.now)
		r.scene.reserve(seat.Slot())
		r.journal.NoteSeat(userID)
	}
	return r.clients.admit(userID, req, seat, r.now), nil
}

func (r *Room) checkJoin(userID string, req request, seat *seats.Seat) (refusal *wire.Refusal) {
	switch {
	case r.ending.handsOver():
		// Clients give up on already_started, and try again after a word that they do not know.
		refusal = wire.Refuse(wire.HandingOver, "this server is giving the match up; resume it")
	case r.phase == ended:
		refusal = wire.Refuse(wire.AlreadyStarted, "the match has ended")
	case r.door.IsBanned(userID):
		refusal = wire.Refuse(wire.Removed, removedMessage)
	case (req.role == asReferee) != r.referee.isHeldBy(userID):
		refusal = wire.Refuse(wire.NotInvited, "only the session that douki_referee gave for this match is its referee, and it is nothing else")
	case req.role == asSpectator:
		refusal = r.door.CheckSpectator(userID)
	case req.role == asPlayer && seat == nil:
		refusal = r.door.CheckPlayer(userID)
	}
	if refusal == nil && req.terms.From > r.feed.Visible()+1 {
		return wire.Refuse(wire.BadMetadata, "from_turn is %d, which is beyond the next turn", req.terms.From)
	}
	return refusal
}

// Enter welcomes a client that Admit returned. An older socket of the same user is replaced.
func (r *Room) Enter(c *Client) {
	if c.state != admitted {
		return
	}
	lostSeat := c.isPlayer() && r.table.Of(c.userID) != c.seat
	if lostSeat || r.door.IsBanned(c.userID) || c.role == asReferee && !r.referee.isHeldBy(c.userID) {
		r.clients.turnAway(c) // It lost its place between Admit and now.
		return
	}
	if c.isPlayer() && r.scene.rules.Residents.MustAdmit(c.slot) {
		if r.gate.hold(c, r.now); r.phase == ended {
			r.gate.close(false)
		}
		r.usher()
		return
	}
	if old := r.clients.of(c.userID); old != nil {
		r.clients.dismiss(old, 0, wire.Refuse(wire.Replaced, "the same user joined on another socket"))
		if old.seat != c.seat {
			r.vacate(old)
		}
	}
	r.clients.enter(c)
	r.lobby.Touch()
	switch c.role {
	case asPlayer:
		r.occupy(c.seat)
	case asReferee:
		r.referee.arrive()
	}
	r.welcome(c)
	switch {
	case r.phase == inLobby && r.lobby.CanStart(r.now):
		r.begin()
	case r.phase == running && c.isPlayer():
		r.scene.enter(c.seat.Who, r.now)
	}
	r.save()
}

func (r *Room) occupy(s *seats.Seat) {
	r.table.Occupy(s, r.now)
	if r.turns != nil && r.phase != ended {
		r.turns.Join(s.Who)
		r.reports.ledger.Arrive(s.Who, r.now)
	}
}

func (r *Room) welcome(c *Client) {
	horizon := r.feed.Horizon(c.cursor)
	welcome := &wire.Welcome{Key: r.Key, Label: r.View().Label(), Turn: uint32(horizon)}
	if c.isPlayer() {
		welcome.Slot, welcome.Entity = c.seat.Who.Slot, uint32(r.scene.reserve(c.slot))
	}
	r.out.Send(wire.OpWelcome, &c.Recipient, welcome)
	if r.announced {
		r.out.Send(wire.OpStart, &c.Recipient, r.start)
		c.cursor.Offer(r.reports.ledger.Snapshot(horizon))
	}
}

// Leave notes that a client's socket has gone. For one that the room removed, it does nothing.
func (r *Room) Leave(c *Client) {
	r.handleDeferred(c)
	if state := c.state; state != gone {
		if r.clients.forget(c); state == entered {
			r.vacate(c)
		}
	}
}

// Remove takes out a client that its transport can no longer serve. It may join again.
func (r *Room) Remove(c *Client, why *wire.Refusal) { r.remove(c, 0, why) }

// Ban removes a user for good, and reports whether they were in the match.
func (r *Room) Ban(userID string) bool {
	c := r.clients.of(userID)
	if r.phase == ended || c == nil && r.table.Of(userID) == nil {
		return false
	}
	// A user who was kept out of their character's zone could play nowhere.
	if !r.scene.rules.Residents.HaveCharacters() {
		r.door.Ban(userID)
	}
	if c != nil {
		r.remove(c, 0, wire.Refuse(wire.Removed, removedMessage))
	}
	if s := r.table.Of(userID); s != nil {
		r.freeSeat(s)
	}
	r.journal.Touch()
	return true
}

func (r *Room) quit(c *Client, _ *wire.Quit) *wire.Refusal {
	r.clients.turnAway(c)
	r.giveUp(c.seat, c)
	return nil
}

// giveUp frees a seat at once, and vacates it first if a socket has just gone from it. A lobby with fixed seats can then never start.
func (r *Room) giveUp(s *seats.Seat, last *Client) {
	if last != nil {
		r.scene.noteQuit(s.Who)
		r.vacate(last)
	}
	if r.turns != nil {
		r.turns.Quit(s.Slot())
		r.reports.ledger.Quit(s.Slot())
	}
	if r.table.Of(s.Who.UserId) == s {
		r.freeSeat(s)
	}
	if r.phase == inLobby {
		r.lobby.Quit(s.Who.UserId)
	}
}

// remove tells a client why it must go, and treats it as having left.
func (r *Room) remove(c *Client, op wire.Op, why *wire.Refusal) {
	if c.state == entered {
		r.clients.dismiss(c, op, why)
		r.vacate(c)
	}
}

// vacate takes the player or the referee of a socket that has gone out of the game.
func (r *Room) vacate(c *Client) {
	if c.role == asReferee && r.phase != ended {
		r.referee.replace("its socket closed")
	}
	if !c.isPlayer() {
		return
	}
	s := c.seat
	r.table.Vacate(s, r.now)
	r.lobby.Touch()
	switch {
	case r.phase == ended:
	case r.phase == inLobby && !s.IsExpected(r.now):
		r.freeSeat(s)
	default:
		if r.turns != nil {
			r.turns.Leave(s.Slot())
			r.reports.ledger.Depart(s.Who, r.now)
		}
		r.scene.leave(s.Slot())
	}
}

func (r *Room) freeSeat(s *seats.Seat) {
	r.table.Free(s)
	r.scene.release(s.Slot())
	r.draws.release(s.Slot())
	if r.turns != nil {
		r.turns.Release(s.Slot())
		r.reports.ledger.Release(s.Slot())
	}
	r.journal.Touch()
}

func (r *Room) expireSeats() {
	givenUp, lapsed := r.table.Expire(r.now)
	for _, s := range givenUp {
		r.turns.Leave(s.Slot())
	}
	for _, s := range lapsed {
		r.freeSeat(s)
	}
}
