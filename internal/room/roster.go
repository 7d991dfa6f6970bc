package room

import (
	"cmp"
	"slices"

	"github.com/douki/douki/wire"
)

// roster collects the seats that someone entered or left during a tick.
type roster struct{ touched []*seat }

func (r *roster) note(s *seat) { r.touched = append(r.touched, s) }

// sendRoster tells the players of a match without lockstep who holds each slot. With lockstep, turns do.
func (r *Room) sendRoster() {
	touched := r.roster.touched
	r.roster.touched = nil
	if len(touched) == 0 || r.turns != nil {
		return
	}
	slices.SortFunc(touched, func(a, b *seat) int { return cmp.Compare(a.slot(), b.slot()) })
	changes := &wire.Roster{}
	for _, s := range touched {
		switch {
		case s.inGame && !s.listed:
			changes.Joined = append(changes.Joined, s.who)
		case !s.inGame && s.listed:
			changes.Left = append(changes.Left, s.who.Slot)
		}
		s.listed = s.inGame
	}
	if len(changes.Joined)+len(changes.Left) > 0 {
		r.broadcast(wire.OpRoster, r.those(func(c *Client) bool { return c.hasRoster }), wire.PayloadOf(changes))
	}
	r.sendWholeRoster(r.those(func(c *Client) bool { return !c.hasRoster }))
}

func (r *Room) sendWholeRoster(to []*Client) {
	if len(to) == 0 {
		return
	}
	everyone := &wire.Roster{}
	for _, s := range r.seats.all {
		if s.listed {
			everyone.Joined = append(everyone.Joined, s.who)
		}
	}
	for _, c := range to {
		c.hasRoster = true
	}
	r.broadcast(wire.OpRoster, to, wire.PayloadOf(everyone))
}
