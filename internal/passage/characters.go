package passage

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

const maxCharacterBytes = 64 << 10

// resident is a player whom the rules have admitted.
type resident struct {
	character journal.Character
	changed   bool
}

// States holds the characters that are declared state, while their players are here.
type States interface {
	Character(slot wire.Slot) []byte
	SetCharacter(slot wire.Slot, data []byte) error
	IsDeclared(character []byte) bool
}

// settle fails on a character that these rules would misread, and leaves it as it is stored.
func (p *Passage) settle(who *wire.Player, d *Decision) error {
	character := journal.Character{UserID: who.UserId, Stay: d.Character.Stay, Data: d.Character.Data}
	switch {
	case p.rules.DeclareCharacters():
		if err := p.states.SetCharacter(wire.Slot(who.Slot), character.Data); err != nil {
			return err
		}
	case p.states.IsDeclared(character.Data):
		return errors.New("the character is declared state, and this zone lacks the setting characters, or rules with a Schema")
	case p.rules.KeepCharacters() && character.Data == nil:
		character.Data = append([]byte{}, p.rules.NewCharacter(rules.PlayerOf(who))...)
	}
	// Saving it at once uses its entry up.
	p.residents[wire.Slot(who.Slot)] = &resident{character, p.rules.KeepCharacters()}
	p.rules.Admitted(who, d.Value)
	return nil
}

// refresh takes up what has changed in a declared character.
func (p *Passage) refresh(slot wire.Slot) *resident {
	r := p.residents[slot]
	if r != nil && p.rules.DeclareCharacters() {
		r.set(p.states.Character(slot))
	}
	return r
}

func (r *resident) set(data []byte) {
	if !bytes.Equal(data, r.character.Data) {
		r.character.Data, r.changed = append([]byte{}, data...), true
	}
}

// Release lets go of a slot whose seat has been freed. Its character leaves with the next save.
func (p *Passage) Release(slot wire.Slot) {
	if gone := p.refresh(slot); gone != nil && p.rules.KeepCharacters() {
		gone.character.Leaves = true
		p.leavers, p.unsaved[gone.character.UserID] = append(p.leavers, gone.character), true
	}
	delete(p.residents, slot)
}

// TakeChanged gives the characters that must be saved with the zone as it is now: those who left, and then the rest in slot order.
func (p *Passage) TakeChanged() (changed []journal.Character) {
	changed, p.leavers = p.leavers, nil
	for _, seat := range p.table.All() {
		if present := p.refresh(seat.Slot()); present != nil && present.changed {
			changed, present.changed = append(changed, present.character), false
		}
	}
	return changed
}

// Saved says that storage holds them.
func (p *Passage) Saved(characters []journal.Character) {
	for _, c := range characters {
		if c.Leaves {
			delete(p.unsaved, c.UserID)
		}
	}
}

func (p *Passage) find(slot wire.Slot) (*resident, error) {
	switch {
	case !p.rules.KeepCharacters():
		return nil, errors.New("these rules keep no characters; set characters in their preset, or give them the method NewCharacter")
	case p.residents[slot] == nil:
		return nil, fmt.Errorf("slot %d has no character here", slot)
	}
	return p.residents[slot], nil
}

func (p *Passage) character(slot wire.Slot) []byte {
	if found, err := p.find(slot); err == nil && !p.rules.DeclareCharacters() {
		return bytes.Clone(found.character.Data)
	}
	return nil
}

func (p *Passage) setCharacter(slot wire.Slot, data []byte) error {
	found, err := p.find(slot)
	switch {
	case err != nil:
		return err
	case p.rules.DeclareCharacters():
		return errors.New("the character is the player's declared state; change that")
	case len(data) > maxCharacterBytes:
		return fmt.Errorf("the character has %d bytes; at most %d fit", len(data), maxCharacterBytes)
	}
	found.set(data)
	return nil
}
