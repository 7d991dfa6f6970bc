package world

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

const (
	// maxStateBytes is small because every viewer gets the whole of a plain state each time that it changes.
	maxStateBytes   = 256
	maxPrivateBytes = 8192
	// maxOwnBytes bounds the declared fields that a client writes, so that it cannot use up the room that the rules need.
	maxOwnBytes = 2048
	// maxOwnJSONBytes bounds them as stock SDKs get them, where an empty message of two bytes has all its names and zeros.
	maxOwnJSONBytes = 16 << 10
)

var errDeclared = errors.New("this game's state is declared; give the field seen_by or written_by in game.proto")

// SetState takes what a player writes of their own entity: its declared fields that are theirs, or plain bytes under client authority.
func (w *World) SetState(slot wire.Slot, message *wire.SetState) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case p.fields != nil:
		return w.setOwnFields(p, message.State)
	case w.config.ServerAuthority:
		return wire.Refuse(wire.NotAllowed, "under server authority only the game's rules set state")
	}
	if err := checkSize("state", message.State, maxStateBytes-p.ownedBytes); err == nil {
		refusal = w.vetoState(p, message.State)
	}
	if refusal != nil {
		return refusal
	}
	return tooLarge(w.stage.SetState(p.ID, message.State))
}

func (w *World) setOwnFields(p *player, sent []byte) *wire.Refusal {
	declaration := p.fields.declaration
	own, err := declaration.Parse(sent)
	if err != nil {
		return wire.Refuse(wire.Malformed, "%v", err)
	}
	if err = checkSize("state", own, maxOwnBytes); err != nil {
		return tooLarge(err)
	}
	if _, err = declaration.WithOwn(nil, own); err != nil {
		return wire.Refuse(wire.NotAllowed, "%v", err)
	}
	if err = checkSize("state in JSON", declaration.AppendJSONChanges(nil, nil, own, schema.Owner), maxOwnJSONBytes); err != nil {
		return tooLarge(err)
	}
	if refusal := w.vetoState(p, own); refusal != nil {
		return refusal
	}
	w.stage.mustCommit(&p.entity)
	all, _ := declaration.WithOwn(p.fields.all, own)
	return tooLarge(w.stage.replace(&p.entity, all))
}

func (w *World) vetoState(p *player, state []byte) *wire.Refusal {
	if allow := w.rules.AllowState; allow != nil && !allow(p.Entity, state) {
		return wire.Refuse(wire.NotAllowed, "the game's rules refused this state")
	}
	return nil
}

func tooLarge(err error) *wire.Refusal {
	if err == nil {
		return nil
	}
	return wire.Refuse(wire.TooLarge, "%v", err)
}

// SetState replaces an entity's state with a copy of at most 256 bytes. What SetOwnedState has set stays ahead of it.
// Where state is declared, the bytes are the whole encoded message, and id 0 is the match.
func (s *Stage) SetState(id wire.EntityID, state []byte) error {
	e, err := s.findHolder(id)
	if err != nil {
		return err
	}
	return s.setState(e, state)
}

func (s *Stage) setState(e *entity, state []byte) (err error) {
	if e.fields != nil {
		if state, err = e.fields.declaration.Restore(state); err == nil {
			err = s.replace(e, state)
		}
	} else if err = checkSize("state", state, maxStateBytes-e.ownedBytes); err == nil {
		s.restate(e, e.State[:e.ownedBytes], state)
	}
	return err
}

// SetOwnedState sets the start of an entity's plain state, such as its health, which no client can overwrite.
// Viewers get these bytes and then those of SetState, which are cut if the two come to more than 256.
func (s *Stage) SetOwnedState(id wire.EntityID, owned []byte) error {
	e, err := s.find(id)
	if err == nil {
		err = s.checkPlain("state", owned, maxStateBytes)
	}
	if err == nil {
		rest := e.State[e.ownedBytes:]
		s.restate(e, owned, rest[:min(len(rest), maxStateBytes-len(owned))])
	}
	return err
}

func (s *Stage) checkPlain(what string, data []byte, limit int) error {
	if s.world.config.Schema != nil {
		return errDeclared
	}
	return checkSize(what, data, limit)
}

func (s *Stage) restate(e *entity, owned, rest []byte) {
	e.ownedBytes = len(owned)
	if !bytes.HasPrefix(e.State, owned) || !bytes.Equal(e.State[len(owned):], rest) {
		s.show(e, slices.Concat(owned, rest))
	}
}

// show keeps the bytes, which everyone who sees the entity gets with the next tick.
func (s *Stage) show(e *entity, state []byte) {
	if e.State = state; e.inWorld() {
		s.touch(e)
	}
}

// SetPrivateState sets up to 8,192 plain bytes that only this player sees, such as their bag.
// They are sent when they change, and whenever the player joins.
func (s *Stage) SetPrivateState(slot wire.Slot, state []byte) error {
	p, err := s.findSeat(slot)
	if err == nil {
		err = s.checkPlain("private state", state, maxPrivateBytes)
	}
	if err == nil {
		p.showPrivately(state)
	}
	return err
}

func (p *player) showPrivately(state []byte) {
	if p.privateState == nil || !bytes.Equal(*p.privateState, state) {
		p.privateState = new(bytes.Clone(state))
		p.post.privateState = p.privateState
	}
}

func (s *Stage) findSeat(slot wire.Slot) (*player, error) {
	if p := s.world.seats.find(slot); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("nobody has a seat in slot %d", slot)
}
