package worldplay

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

// Move takes a position, under client authority.
func (p *Play) Move(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	if refusal := c.Decode(m, &p.decodedMove); refusal != nil {
		return refusal
	}
	return p.world.Move(c.Slot, &p.decodedMove, now)
}

// Steer takes a direction, under server authority.
func (p *Play) Steer(c *clients.Client, m clients.Message, _ time.Duration) *wire.Refusal {
	if refusal := c.Decode(m, &p.decodedSteer); refusal != nil {
		return refusal
	}
	return p.world.Steer(c.Slot, &p.decodedSteer)
}

// Probe takes one that has come back.
func (p *Play) Probe(c *clients.Client, probe *wire.Probe, arrived time.Duration) {
	p.world.Links().Probe(c.Slot, probe, arrived)
}

// Read gives how many of a slot's moves the world has refused since the last call, and its round trip if the world measures that.
func (p *Play) Read(slot wire.Slot) (refusedMoves int, roundTrip time.Duration) {
	if p.world == nil {
		return 0, 0
	}
	return p.world.Links().Read(slot)
}

// SetState takes the state of the sender's entity.
func (p *Play) SetState(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	var state wire.SetState
	if refusal := c.Decode(m, &state); refusal != nil {
		return refusal
	}
	schema := p.rules.Schema()
	if schema != nil && c.Encoding() == wire.JSON && len(state.State) == 0 {
		var err error
		if state.State, err = schema.Kind(0).ParseJSON(wire.FieldsIn(m.Data)); err != nil {
			return wire.Refuse(wire.Malformed, "%v", err)
		}
	}
	if schema != nil {
		if refusal := p.Charge(c, len(state.State), now); refusal != nil {
			return refusal
		}
	}
	switch {
	case p.rules.Exist() && !p.rules.Has(rules.AllowState) && schema == nil:
		return wire.Refuse(wire.NotAllowed, "the game's rules own each entity's state; they need the hook AllowState to let players set it")
	case p.rules.Remote() != nil:
		return p.putOff(c, m.Op, func() *wire.Refusal { return p.world.SetState(c.Slot, &state) })
	}
	return p.world.SetState(c.Slot, &state)
}

// Event passes a player's on to those nearby.
func (p *Play) Event(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	var event wire.ClientEvent
	if refusal := c.Decode(m, &event); refusal != nil {
		return refusal
	}
	if p.reachesCongestion(c, 0) {
		return clients.Congestion()
	}
	if refusal := p.Charge(c, len(event.Data), now); refusal != nil {
		return refusal
	}
	if p.rules.Remote() != nil {
		return p.putOff(c, m.Op, func() *wire.Refusal { return p.world.Event(c.Slot, &event) })
	}
	return p.world.Event(c.Slot, &event)
}

// Hit has a claim judged.
func (p *Play) Hit(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	var hit wire.Hit
	if refusal := c.Decode(m, &hit); refusal != nil {
		return refusal
	}
	if p.reachesCongestion(c, wire.EntityID(hit.Other)) {
		return clients.Congestion()
	}
	if refusal := p.Charge(c, len(hit.Data), now); refusal != nil {
		return refusal
	}
	return p.world.Hit(c.Slot, &hit, now-m.Waited)
}

// Charge is for a player's own bytes, which the world or the rules may pass on to others.
func (p *Play) Charge(c *clients.Client, bytes int, now time.Duration) *wire.Refusal {
	if p.rules.Remote().IsSwamped() {
		return swamped()
	}
	return p.senders.charge(c.UserID, bytes, now)
}

func swamped() *wire.Refusal {
	return wire.Refuse(wire.RateLimited, "too much waits for the game's rules; this message is dropped")
}

// putOff is for a message that remote rules may veto.
func (p *Play) putOff(c *clients.Client, op wire.Op, take func() *wire.Refusal) *wire.Refusal {
	if p.rules.Remote().IsSwamped() {
		return swamped()
	}
	p.rules.Remote().Vetoable(take, func(refusal *wire.Refusal) {
		if c.State() == clients.Entered {
			p.clients.Out.Refuse(&c.Recipient, op, refusal)
		}
	})
	return nil
}

// reachesCongestion reports whether a congested player sees the sender, or another entity that the message is about.
func (p *Play) reachesCongestion(sender *clients.Client, other wire.EntityID) bool {
	own := p.Reserve(sender.Slot)
	return slices.ContainsFunc(p.clients.Congested(), func(c *clients.Client) bool {
		return p.world.Sees(c.Slot, own) || p.world.Sees(c.Slot, other)
	})
}
