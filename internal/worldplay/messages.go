package worldplay

import (
	"encoding/json"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// Command puts a player's to the rules.
func (p *Play) Command(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	var command wire.Command
	if refusal := c.Decode(m, &command); refusal != nil {
		return refusal
	}
	if len(command.Data) > wire.MaxCommandBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a command holds at most %d", len(command.Data), wire.MaxCommandBytes)
	}
	if refusal := p.charge(c, len(command.Data), now); refusal != nil {
		return refusal
	}
	return p.rules.Command(c.Slot, &command, func(reply *wire.Reply) { p.tell(c, wire.OpReply, reply) })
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
func (p *Play) SetState(c *clients.Client, m clients.Message, now time.Duration) *wire.Refusal {
	var state wire.SetState
	if refusal := c.Decode(m, &state); refusal != nil {
		return refusal
	}
	schema := p.rules.Schema()
	if schema != nil && c.Encoding() == wire.JSON && len(state.State) == 0 {
		var refusal *wire.Refusal
		if state.State, refusal = fieldsIn(m.Data, schema.Kind(0)); refusal != nil {
			return refusal
		}
	}
	if schema != nil {
		if refusal := p.charge(c, len(state.State), now); refusal != nil {
			return refusal
		}
	}
	switch {
	case p.rules.Exist() && !p.rules.Has(rules.AllowState) && schema == nil:
		return wire.Refuse(wire.NotAllowed, "the game's rules own each entity's state; they need the hook AllowState to let players set it")
	case p.rules.IsRemote():
		return p.putOff(c, m.Op, func() *wire.Refusal { return p.world.SetState(c.Slot, &state) })
	}
	return p.world.SetState(c.Slot, &state)
}

// fieldsIn reads the member of a JSON message that the protocol's own types lack.
func fieldsIn(text []byte, of *declared.Type) (data []byte, _ *wire.Refusal) {
	var message struct{ Fields json.RawMessage }
	_ = json.Unmarshal(text, &message) // It has been decoded once, so it is JSON or empty.
	data, err := of.ParseJSON(message.Fields)
	if err != nil {
		return nil, wire.Refuse(wire.Malformed, "%v", err)
	}
	return data, nil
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
	if refusal := p.charge(c, len(event.Data), now); refusal != nil {
		return refusal
	}
	if p.rules.IsRemote() {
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
	if refusal := p.charge(c, len(hit.Data), now); refusal != nil {
		return refusal
	}
	return p.world.Hit(c.Slot, &hit, now-m.Waited)
}

// charge is for a player's own bytes, which the world or the rules may pass on to others.
func (p *Play) charge(c *clients.Client, bytes int, now time.Duration) *wire.Refusal {
	if p.rules.IsSwamped() {
		return swamped()
	}
	return p.senders.charge(c.UserID, bytes, now)
}

func swamped() *wire.Refusal {
	return wire.Refuse(wire.RateLimited, "too much waits for the game's rules; this message is dropped")
}

// putOff is for a message that remote rules may veto.
func (p *Play) putOff(c *clients.Client, op wire.Op, take func() *wire.Refusal) *wire.Refusal {
	if p.rules.IsSwamped() {
		return swamped()
	}
	p.rules.Vetoable(take, func(refusal *wire.Refusal) {
		if c.State() == clients.Entered {
			p.clients.Out.Refuse(&c.Recipient, op, refusal)
		}
	})
	return nil
}

// tell skips a client that has gone while the rules were asked.
func (p *Play) tell(c *clients.Client, op wire.Op, message proto.Message) {
	if c.State() == clients.Entered {
		p.clients.Tell(c, op, message)
	}
}

// reachesCongestion reports whether a congested player sees the sender, or another entity that the message is about.
func (p *Play) reachesCongestion(sender *clients.Client, other wire.EntityID) bool {
	own := p.Reserve(sender.Slot)
	return slices.ContainsFunc(p.clients.Congested(), func(c *clients.Client) bool {
		return p.world.Sees(c.Slot, own) || p.world.Sees(c.Slot, other)
	})
}
