package room

import (
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// maxDrawsPerSeat bounds the ids that are remembered in order to know a repeat.
const maxDrawsPerSeat = 20_000

func (r *Room) draw(c *Client, draw *wire.Draw) *wire.Refusal {
	s := c.seat
	if _, repeat := s.drawIDs[draw.Id]; repeat {
		return nil
	}
	switch {
	case draw.Bound == 0:
		return wire.Refuse(wire.Malformed, "bound is 0; a draw needs a bound of at least 1")
	case len(s.drawIDs) >= maxDrawsPerSeat:
		return wire.Refuse(wire.TooLarge, "a player may draw %d times in one match", maxDrawsPerSeat)
	}
	index := r.draws + 1
	drawn := &wire.Drawn{Index: index, Slot: s.who.Slot, Id: draw.Id, Bound: draw.Bound, Value: rng.Drawn(r.Secret, index, draw.Bound)}
	if r.turns == nil {
		r.broadcast(wire.OpDrawn, r.clients, wire.PayloadOf(drawn))
	} else if refusal := r.turns.Draw(drawn); refusal != nil {
		return refusal
	}
	r.noteDraw(drawn)
	return nil
}

func (r *Room) noteDraw(drawn *wire.Drawn) {
	r.draws = drawn.Index
	if s := r.seats.bySlot[wire.Slot(drawn.Slot)]; s != nil {
		put(&s.drawIDs, drawn.Id, struct{}{})
	}
}
