package room

import (
	"cmp"
	"iter"

	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/internal/worldplay"
	"github.com/douki/douki/wire"
)

// Vitals measures a room's players.
type Vitals struct{ room *Room }

// Vitals gives the room's.
func (v View) Vitals() Vitals { return Vitals(v) }

// Probe sends each player a message that measures their round trip.
func (v Vitals) Probe() {
	for _, c := range v.room.clients.Present() {
		if c.IsPlayer() && v.room.phase != ended {
			v.room.clients.Probe(c, v.room.now)
		}
	}
}

// Read gives what each seat's player has done since the last call, in slot order.
func (v Vitals) Read() iter.Seq2[*seats.Seat, vitals.Reading] {
	return func(yield func(*seats.Seat, vitals.Reading) bool) {
		r := v.room
		for _, seat := range r.presence.table.All() {
			slot, reading := seat.Slot(), vitals.Reading{}
			refusedMoves, roundTrip := r.world.Read(slot)
			if c := r.clients.At(slot); c != nil {
				reading = c.Read()
				reading.RoundTrip = cmp.Or(reading.RoundTrip, roundTrip)
			}
			if reading.LateInputs, reading.HeldUp = r.turns.TakeLateness(slot); refusedMoves > 0 {
				reading.Refusals, reading.LastRefusal = reading.Refusals+refusedMoves, "move"
			}
			if !yield(seat, reading) {
				return
			}
		}
	}
}

// Picture is nil without a world.
func (v View) Picture(look worldplay.Look) *worldplay.Picture { return v.room.world.Picture(look) }

// probe takes one that a client has sent back.
func probe(r *Room, c *Client, m Message) *wire.Refusal {
	var probe wire.Probe
	if refusal := c.Decode(m, &probe); refusal != nil || c.TakeProbe(probe.Id, r.now-m.Waited) {
		return refusal
	}
	if refusal := playingWorld.check(r, c); refusal != nil {
		return refusal
	}
	r.world.Probe(c, &probe, r.now-m.Waited)
	return nil
}
