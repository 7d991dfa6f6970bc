package worldplay

import (
	"fmt"
	"slices"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// maxSaveBytes bounds the rules' state and the entities together.
const maxSaveBytes = 16 << 20

// Save gives what a durable match keeps besides its checkpoint. Rules that do not save start again in an empty world, so it keeps nothing of theirs.
func (p *Play) Save() (header *journal.SaveHeader, data []byte, err error) {
	header = new(journal.SaveHeader)
	switch {
	case p.rules.Saves():
		if data, header.Rand, err = p.rules.Save(); err != nil {
			return nil, nil, fmt.Errorf("the rules' Save failed: %w", err)
		}
		header.ByRules, header.RulesBytes = true, len(data)
		header.Timers, header.LastTimer = p.rules.Remote().Timers().Save()
	case p.rules.Exist() || p.world == nil:
		return nil, nil, nil
	}
	var entities []byte
	if p.world != nil {
		entities = p.world.Save()
	}
	if size := len(data) + len(entities); size > maxSaveBytes {
		return nil, nil, fmt.Errorf("its state has %d bytes, %d of them the rules' own; at most %d can be saved", size, len(data), maxSaveBytes)
	}
	return header, slices.Concat(data, entities), nil
}

// Character gives a seat's declared state, as storage keeps it.
func (p *Play) Character(slot wire.Slot) []byte { return p.world.Character(slot) }

// IsDeclared tells such a character from one in plain bytes.
func (*Play) IsDeclared(character []byte) bool {
	_, declared := world.CharacterFields(character)
	return declared
}

// SetCharacter takes one from storage.
func (p *Play) SetCharacter(slot wire.Slot, data []byte) error {
	return p.world.SetCharacter(slot, data)
}

// Load takes back what Save gave.
func (p *Play) Load(header *journal.SaveHeader, data []byte) error {
	if header == nil {
		return nil
	}
	if header.RulesBytes < 0 || header.RulesBytes > len(data) {
		return fmt.Errorf("its saved state is cut short at %d bytes", len(data))
	}
	state, entities := data[:header.RulesBytes:header.RulesBytes], data[header.RulesBytes:]
	if p.world != nil {
		if err := p.world.Load(entities); err != nil {
			return err
		}
	}
	if !header.ByRules {
		return nil
	}
	p.rules.Remote().Timers().Load(header.Timers, header.LastTimer)
	return p.rules.Load(p.world, state, header.Rand)
}
