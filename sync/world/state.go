package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/douki/douki/wire"
)

const (
	// maxStateBytes is small because every viewer gets the whole state each time that it changes.
	maxStateBytes   = 256
	maxPrivateBytes = 8192
)

// SetState takes the state of a player's own entity, under client authority.
func (w *World) SetState(slot wire.Slot, message *wire.SetState) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case w.config.ServerAuthority:
		return wire.Refuse(wire.NotAllowed, "under server authority only the game's rules set state")
	}
	err := checkSize("state", message.State, maxStateBytes-p.ownedBytes)
	if allow := w.rules.AllowState; err == nil && allow != nil && !allow(p.Entity, message.State) {
		return wire.Refuse(wire.NotAllowed, "the game's rules refused this state")
	}
	if err = w.stage.SetState(p.ID, message.State); err != nil {
		return wire.Refuse(wire.TooLarge, "%v", err)
	}
	return nil
}

// SetState replaces an entity's state with a copy of at most 256 bytes. What SetOwnedState has set stays ahead of it.
func (s *Stage) SetState(id wire.EntityID, state []byte) error {
	e, err := s.find(id)
	if err == nil {
		err = checkSize("state", state, maxStateBytes-e.ownedBytes)
	}
	if err == nil {
		s.restate(e, e.State[:e.ownedBytes], state)
	}
	return err
}

// SetOwnedState sets the start of an entity's state, such as its health, which no client can overwrite.
// Viewers get these bytes and then those of SetState, which are cut if the two come to more than 256.
func (s *Stage) SetOwnedState(id wire.EntityID, owned []byte) error {
	e, err := s.find(id)
	if err == nil {
		err = checkSize("state", owned, maxStateBytes)
	}
	if err == nil {
		rest := e.State[e.ownedBytes:]
		s.restate(e, owned, rest[:min(len(rest), maxStateBytes-len(owned))])
	}
	return err
}

func (s *Stage) restate(e *entity, owned, rest []byte) {
	if e.ownedBytes = len(owned); !bytes.HasPrefix(e.State, owned) || !bytes.Equal(e.State[len(owned):], rest) {
		e.State = slices.Concat(owned, rest)
		s.touch(e)
	}
}

// SetPrivateState sets up to 8,192 bytes that only this player sees, such as their bag.
// They are sent when they change, and whenever the player joins.
func (s *Stage) SetPrivateState(slot wire.Slot, state []byte) error {
	p, err := s.findSeat(slot)
	if err == nil {
		err = checkSize("private state", state, maxPrivateBytes)
	}
	if err == nil && (p.privateState == nil || !bytes.Equal(*p.privateState, state)) {
		p.privateState = new(bytes.Clone(state))
		p.post.privateState = p.privateState
	}
	return err
}

func (s *Stage) findSeat(slot wire.Slot) (*player, error) {
	if p := s.world.seats.find(slot); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("nobody has a seat in slot %d", slot)
}
