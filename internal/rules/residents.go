package rules

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const (
	maxCharacterBytes = 64 << 10
	maxEntryBytes     = 256
)

// ZoneFunc checks a destination, and gives it with its zone named.
type ZoneFunc func(game.Destination) (game.Destination, error)

// Residents is what the rules keep of the players whom they have admitted, and what of that storage has yet to get.
type Residents struct {
	// keeper is nil unless the rules keep characters.
	keeper  game.CharacterKeeper
	admits  bool
	resolve ZoneFunc

	bySlot   map[wire.Slot]*resident
	leavers  []journal.Character
	unsaved  map[string]bool // The users whose last word here is not committed.
	Removals []Removal       // The room takes them.
}

type resident struct {
	value     any
	character journal.Character
	changed   bool
}

// Removal is the rules' order that a player give up their seat.
type Removal struct {
	Slot    wire.Slot
	Reason  string
	Travels bool
}

func newResidents(rules game.Rules, resolve ZoneFunc) Residents {
	keeper, keeps := rules.(game.CharacterKeeper)
	_, admits := rules.(game.Admitter)
	return Residents{keeper: keeper, admits: admits || keeps, resolve: resolve, bySlot: map[wire.Slot]*resident{}, unsaved: map[string]bool{}}
}

// HaveCharacters reports whether the rules keep those.
func (r *Residents) HaveCharacters() bool { return r.keeper != nil }

// MustAdmit reports whether a slot's player has yet to be admitted.
func (r *Residents) MustAdmit(slot wire.Slot) bool { return r.admits && r.bySlot[slot] == nil }

// IsLeaving reports whether storage would still give an old character for a user.
func (r *Residents) IsLeaving(userID string) bool { return r.unsaved[userID] }

// Add follows an admission.
func (r *Residents) Add(player game.Player, value any, character journal.Character) {
	if r.keeper != nil && character.Data == nil {
		character.Data = append([]byte{}, r.keeper.NewCharacter(player)...)
	}
	// Saving it at once uses its entry up.
	r.bySlot[player.Slot] = &resident{value, journal.Character{UserID: player.UserID, Stay: character.Stay, Data: character.Data}, r.keeper != nil}
}

func (r *Residents) release(slot wire.Slot) {
	if gone := r.bySlot[slot]; gone != nil && r.keeper != nil {
		gone.character.Leaves = true
		r.leavers, r.unsaved[gone.character.UserID] = append(r.leavers, gone.character), true
	}
	delete(r.bySlot, slot)
}

// TakeChanged gives the characters that must be saved with the zone as it is now.
func (r *Residents) TakeChanged() (changed []journal.Character) {
	changed, r.leavers = r.leavers, nil
	for _, present := range r.bySlot {
		if present.changed {
			changed, present.changed = append(changed, present.character), false
		}
	}
	return changed
}

// Saved says that storage holds them.
func (r *Residents) Saved(characters []journal.Character) {
	for _, c := range characters {
		if c.Leaves {
			delete(r.unsaved, c.UserID)
		}
	}
}

func (r *Residents) find(slot wire.Slot) (*resident, error) {
	switch {
	case r.keeper == nil:
		return nil, errors.New("these rules keep no characters; give them the method NewCharacter")
	case r.bySlot[slot] == nil:
		return nil, fmt.Errorf("slot %d has no character here", slot)
	}
	return r.bySlot[slot], nil
}

func (r *Residents) character(slot wire.Slot) []byte {
	if found, err := r.find(slot); err == nil {
		return bytes.Clone(found.character.Data)
	}
	return nil
}

func (r *Residents) setCharacter(slot wire.Slot, data []byte) error {
	found, err := r.find(slot)
	switch {
	case err != nil:
		return err
	case len(data) > maxCharacterBytes:
		return fmt.Errorf("the character has %d bytes; at most %d fit", len(data), maxCharacterBytes)
	case !bytes.Equal(data, found.character.Data):
		found.character.Data, found.changed = append([]byte{}, data...), true
	}
	return nil
}

func (r *Residents) travel(slot wire.Slot, to game.Destination) error {
	found, err := r.find(slot)
	switch {
	case err != nil:
		return err
	case found.character.Zone != "":
		return fmt.Errorf("slot %d is already on the way to %s", slot, found.character.Zone)
	case len(to.Entry) > maxEntryBytes || !utf8.ValidString(to.Entry) || strings.ContainsRune(to.Entry, 0):
		return fmt.Errorf("an entry is text of at most %d bytes", maxEntryBytes)
	}
	if to, err = r.resolve(to); err != nil {
		return err
	}
	found.character.Zone, found.character.Preset, found.character.Entry = to.Zone, to.Preset, to.Entry
	r.Removals = append(r.Removals, Removal{Slot: slot, Travels: true})
	return nil
}
