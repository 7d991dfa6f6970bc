package room

import (
	"crypto/sha256"

	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

func (r *Room) worldConfig() world.Config {
	c := r.Config.World
	return world.Config{
		TickRate:        r.Config.TickRate,
		ServerAuthority: c.Authority == "server",
		CellSize:        c.CellSize,
		CellMargin:      c.CellMargin,
		Bounds:          c.Bounds,
		Spawns:          c.Spawns,
		MaxSpeed:        c.MaxSpeed,
		Hits:            c.Hits,
		HitRange:        c.HitRange,
		HitRadius:       c.HitRadius,
		Rewind:          milliseconds(c.RewindMS),
		// Not from the seed, which would show every player where the others appear.
		SpawnKey: sha256.Sum256(append([]byte("spawns"), r.Secret...)),
	}
}

// worldOutbox turns the slots that the world addresses into clients.
type worldOutbox struct{ room *Room }

func (o worldOutbox) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	r := o.room
	r.out.audience = r.out.audience[:0]
	for _, slot := range to {
		if s := r.seats.bySlot[slot]; s != nil && s.client != nil {
			r.out.audience = append(r.out.audience, s.client)
		}
	}
	r.broadcast(op, r.out.audience, payload)
}

func (r *Room) move(c *Client, m Message) *wire.Refusal {
	if refusal := c.decode(m, &r.inbox.move); refusal != nil {
		return refusal
	}
	return r.world.Move(c.seat.slot(), &r.inbox.move, r.now)
}

func (r *Room) steer(c *Client, m Message) *wire.Refusal {
	if refusal := c.decode(m, &r.inbox.steer); refusal != nil {
		return refusal
	}
	return r.world.Steer(c.seat.slot(), &r.inbox.steer)
}

func (r *Room) event(c *Client, event *wire.ClientEvent) *wire.Refusal {
	return r.world.Event(c.seat.slot(), event)
}

func (r *Room) hit(c *Client, m Message) *wire.Refusal {
	var hit wire.Hit
	if refusal := c.decode(m, &hit); refusal != nil {
		return refusal
	}
	return r.world.Hit(c.seat.slot(), &hit, r.now-m.Waited)
}

func (r *Room) setState(c *Client, state *wire.SetState) *wire.Refusal {
	return r.world.SetState(c.seat.slot(), state)
}
