package turnplay

import (
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Enter starts feeding a client, and puts a player in the game if that has begun and is not over.
func (p *Play) Enter(c *clients.Client, over bool, now time.Duration) {
	if p.config.Lockstep == nil {
		return
	}
	cursor := feed.NewCursor(&c.Recipient, feed.Terms{
		From: lockstep.Turn(c.Terms.FromTurn), Packed: c.Terms.Packed, Acks: c.Terms.Acks, Snapshot: c.Terms.Snapshot,
		Delayed: c.IsSpectator(),
	})
	cursor.Charge(p.clients.Users, c.UserID)
	p.cursors[c] = cursor
	p.feed.Add(cursor)
	switch {
	case c.IsReferee():
		p.referee.arrive()
	case c.IsPlayer() && p.turns != nil && !over:
		p.turns.Join(c.Seat.Who)
		p.ledger.Arrive(c.Seat.Who, now)
	}
	cursor.Offer(p.ledger.Snapshot(p.feed.Horizon(cursor)))
}

// Leave takes out of the game a player or a referee whose socket has gone.
func (p *Play) Leave(c *clients.Client, now time.Duration) {
	switch {
	case c.IsReferee():
		p.referee.replace("its socket closed")
	case c.IsPlayer() && p.turns != nil:
		p.turns.Leave(c.Slot)
		p.ledger.Depart(c.Seat.Who, now)
	}
}

// NotePause stops strict turns waiting for a player who has paused. They wait again from the first input after the pause.
func (p *Play) NotePause(c *clients.Client) {
	if c.Paused && c.IsPlayer() && p.turns != nil {
		p.turns.Idle(c.Slot, 0)
	}
}

// StopAwaiting goes on without a player who has not come back after a resume.
func (p *Play) StopAwaiting(slot wire.Slot) { p.turns.Leave(slot) }

// Quit says that a player who has left will not be back.
func (p *Play) Quit(slot wire.Slot) {
	if p.turns != nil {
		p.turns.Quit(slot)
		p.ledger.Quit(slot)
	}
}

// Release forgets a slot whose seat has been freed.
func (p *Play) Release(slot wire.Slot) {
	if p.turns != nil {
		p.turns.Release(slot)
		p.ledger.Release(slot)
	}
}

// Horizon is the last turn that a client may know of.
func (p *Play) Horizon(c *clients.Client) uint32 {
	if c.IsSpectator() {
		return uint32(p.feed.SpectatorHorizon())
	}
	return p.LastTurn()
}

// IsBehind reports whether a client lacks a turn that it may see.
func (p *Play) IsBehind(c *clients.Client) bool {
	cursor := p.cursors[c]
	return cursor != nil && p.feed.IsBehind(cursor)
}
