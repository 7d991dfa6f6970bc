package gametest

import (
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

type pointerTo[T any] interface {
	*T
	declared.Message
}

// StateOf gives an entity's declared state as this client has been sent it, so without the fields that are hidden from them.
// It gives nil if the entity is not in their view, or is of another kind.
func StateOf[T any, P pointerTo[T]](p *Player, id wire.EntityID) P {
	var last *wire.Entity
	for _, update := range Received[*wire.World](p) {
		for _, e := range update.Entered {
			if e.Id == uint32(id) {
				last = &wire.Entity{Kind: e.Kind, State: e.State}
			}
		}
		for _, changed := range update.Changed {
			if changed.Id == uint32(id) {
				last.State = changed.State
			}
		}
	}
	if of := P(nil).Declaration(); !p.Sees(id) || !of.IsKind || of.Kind != last.Kind {
		return nil
	}
	return decode[T, P](last.State)
}

// MatchState gives the match's declared state as this client has been sent it.
func MatchState[T any, P pointerTo[T]](p *Player) P {
	var last []byte
	for _, update := range Received[*wire.World](p) {
		if update.MatchState != nil {
			last = update.MatchState
		}
	}
	return decode[T, P](last)
}

// CharacterOf gives a user's declared character as it was last saved, or nil, and the zone that it lives in.
func CharacterOf[T any, P pointerTo[T]](c *Characters, name string) (character P, zone string) {
	data, zone := c.Of(name)
	if fields, isDeclared := world.CharacterFields(data); isDeclared {
		character = decode[T, P](fields)
	}
	return character, zone
}

func decode[T any, P pointerTo[T]](data []byte) P {
	state := P(new(T))
	return must(state, state.Decode(data))
}

// SetState sends the fields of the player's own state that their client writes.
func (p *Player) SetState(own declared.Message) {
	p.Send(wire.OpSetState, &wire.SetState{State: own.Declaration().Own(own.Append(nil))})
}
