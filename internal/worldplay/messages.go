package worldplay

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/wire"
)

// Command puts a player's to the rules.
func (p *Play) Command(c *clients.Client, m clients.Message, _ time.Duration) *wire.Refusal {
	var command wire.Command
	if refusal := c.Decode(m, &command); refusal != nil {
		return refusal
	}
	if len(command.Data) > wire.MaxCommandBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a command holds at most %d", len(command.Data), wire.MaxCommandBytes)
	}
	reply, refusal := p.rules.Command(c.Slot, &command)
	if reply != nil {
		p.clients.Tell(c, wire.OpReply, reply)
	}
	return refusal
}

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

// SetState takes the state of the sender's entity.
func (p *Play) SetState(c *clients.Client, m clients.Message, _ time.Duration) *wire.Refusal {
	var state wire.SetState
	if refusal := c.Decode(m, &state); refusal != nil {
		return refusal
	}
	return p.world.SetState(c.Slot, &state)
}

// Event passes a player's on to those nearby.
func (p *Play) Event(c *clients.Client, m clients.Message, _ time.Duration) *wire.Refusal {
	var event wire.ClientEvent
	if refusal := c.Decode(m, &event); refusal != nil {
		return refusal
	}
	if p.reachesCongestion(c, 0) {
		return clients.Congestion()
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
	return p.world.Hit(c.Slot, &hit, now-m.Waited)
}

// reachesCongestion reports whether a congested player sees the sender, or another entity that the message is about.
func (p *Play) reachesCongestion(sender *clients.Client, other wire.EntityID) bool {
	own := p.Reserve(sender.Slot)
	return slices.ContainsFunc(p.clients.Congested(), func(c *clients.Client) bool {
		return p.world.Sees(c.Slot, own) || p.world.Sees(c.Slot, other)
	})
}
