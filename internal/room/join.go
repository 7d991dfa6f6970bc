package room

import (
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/wire"
)

// A join runs one way: Admit, Enter, the passage if the rules admit players, and welcome.

// Hold keeps a seat for a user who is about to join, and reports whether there is one for them.
// With no user id it only reports.
func (r *Room) Hold(userID string) bool {
	if userID != "" && r.Config.Zone != "" && !r.Config.MayPlay(userID) {
		return false // A traveller must not be sent to a door that stays shut.
	}
	r.Zone.visited = r.Zone.visited || userID != ""
	return r.presence.door.Hold(userID, r.now)
}

// Admit decides on a join, and takes the seat at once, because the next attempt may come before this one's Enter.
func (r *Room) Admit(userID, username string, metadata map[string]string) (*Client, *wire.Refusal) {
	terms, refusal := clients.ParseTerms(metadata)
	if refusal != nil {
		return nil, refusal
	}
	r.Zone.visited = true
	return r.presence.admit(userID, username, terms)
}

// Enter says that the socket of a client that Admit returned is ready. An older socket of the same user is replaced.
func (r *Room) Enter(c *Client) {
	switch {
	case c.State() != clients.Admitted:
		return
	case r.presence.hasLostPlace(c):
		r.clients.TurnAway(c)
		return
	case r.passage.Arrive(c, r.now):
		r.welcome(c)
	case r.phase == ended:
		r.passage.Close(false)
	}
	r.save()
}

// followPassage carries out what the rules and the gate have decided about who is here.
func (r *Room) followPassage() {
	for order, ok := r.passage.Next(r.now); ok; order, ok = r.passage.Next(r.now) {
		if order.Enter == nil {
			r.presence.giveUp(order.GiveUp, order.Last)
			continue
		}
		if at := order.At; at != nil {
			r.world.SetPlace(order.Enter.Slot, at.X, at.Y)
		}
		r.welcome(order.Enter)
	}
}

func (r *Room) welcome(c *Client) {
	r.presence.enter(c)
	welcome := &wire.Welcome{Key: r.Key, Label: r.View().Label(), Turn: r.turns.Horizon(c), LastCommand: r.commands.Last(c)}
	if c.IsPlayer() {
		welcome.Slot, welcome.Entity = uint32(c.Slot), uint32(r.world.Reserve(c.Slot))
		welcome.EventsHeard = c.Seat.Continue(c.Terms.Commands)
	}
	r.clients.Tell(c, wire.OpWelcome, welcome)
	if r.announced {
		r.clients.Tell(c, wire.OpStart, r.start)
	}
	switch {
	case r.phase == inLobby && r.presence.lobby.CanStart(r.now):
		r.begin()
	case r.phase == running && c.IsPlayer():
		r.world.Enter(c, r.now)
	}
}

// Leave notes that a client's socket has gone. For one that the room removed, it does nothing.
func (r *Room) Leave(c *Client) {
	r.handleDeferred(c)
	r.presence.leave(c)
}

// Remove takes out a client that its transport can no longer serve. It may join again.
func (r *Room) Remove(c *Client, why *wire.Refusal) { r.presence.remove(c, 0, why) }

// Ban removes a user for good, and reports whether they were in the match.
func (r *Room) Ban(userID string) bool {
	// A user who was kept out of their character's zone could play nowhere.
	return r.presence.expel(userID, !r.rules.KeepCharacters())
}
