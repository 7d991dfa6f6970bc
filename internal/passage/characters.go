package passage

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

const (
	maxCharacterBytes = 64 << 10
	// placeSaves is how many saves may pass before a moving player's place is written to their character. The zone's own save has it meanwhile.
	placeSaves = 10
)

// resident is a player whom the rules have admitted.
type resident struct {
	character journal.Character
	trail     journal.Trail
	changed   bool
	// shunned is the zone that has just sent them back. They may stand in its door.
	shunned   string
	shunUntil time.Duration
}

// States holds the players' places, and the characters that are declared state, while their players are here.
type States interface {
	Place(slot wire.Slot) *[2]int32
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
	r := &resident{character: character, trail: d.Character.ReadTrail(), changed: p.rules.KeepCharacters()}
	if p.residents[wire.Slot(who.Slot)] = r; r.trail.Return != nil {
		p.untold = append(p.untold, wire.Slot(who.Slot))
	}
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

// notePlace takes up where a player stands.
func (p *Passage) notePlace(slot wire.Slot, r *resident) {
	if at := p.states.Place(slot); at != nil && (r.trail.Place == nil || *at != *r.trail.Place) {
		r.trail.Place, r.changed = at, true
	}
}

func (r *resident) stored() journal.Character {
	c := r.character
	c.Trail = r.trail.Encode()
	return c
}

// Release lets go of a slot whose seat has been freed. Its character leaves with the next save.
func (p *Passage) Release(slot wire.Slot) {
	if gone := p.refresh(slot); gone != nil && p.rules.KeepCharacters() {
		if p.notePlace(slot, gone); gone.character.Zone != "" {
			gone.trail = journal.Trail{From: &journal.Origin{Zone: p.config.Zone, Preset: p.config.Preset, Place: gone.trail.Place}}
		}
		p.letGo(gone.stored())
	}
	delete(p.residents, slot)
	delete(p.returning, slot)
}

func (p *Passage) letGo(c journal.Character) {
	c.Leaves = true
	p.leavers, p.unsaved[c.UserID] = append(p.leavers, c), true
}

// TakeChanged gives the characters that must be saved with the zone as it is now: those who left, and then the rest in slot order.
func (p *Passage) TakeChanged() (changed []journal.Character) {
	if !p.rules.KeepCharacters() {
		return nil
	}
	changed, p.leavers = p.leavers, nil
	p.saves++
	for _, seat := range p.table.All() {
		r := p.refresh(seat.Slot())
		if r == nil {
			continue
		}
		if r.changed || p.closed || !seat.Connected() || (p.saves+int(seat.Slot()))%placeSaves == 0 {
			p.notePlace(seat.Slot(), r)
		}
		if r.changed {
			changed, r.changed = append(changed, r.stored()), false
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
