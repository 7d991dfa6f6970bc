package world

import (
	"bytes"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// characterMark begins a declared character, and ends in the version of its format. What lacks it is a game's own plain bytes.
const characterMark = "\x00\xffdouki\x00\x01"

// Stored is a state that the rules must migrate, since it was saved as plain bytes or in a lower version.
type Stored struct {
	// Kind is the entity's, and so 0 for a player or a character. It is 0 too if Match is set.
	Kind uint32
	// Match is set for the match's own state. As plain bytes, that is what the rules' Save gave.
	Match bool
	// Plain is set if the state was not declared. If it was, Data is a message of this (douki.version).
	Plain   bool
	Version uint32
	Data    []byte
	// Private is a player's plain private state.
	Private []byte
}

// storedLayout is a layout, and what comes of reading it with today's declaration.
type storedLayout struct {
	version uint32
	// next is the encoded layout to save with from now on.
	next []byte
	err  error
}

func readLayout(declaration *schema.Message, data []byte) *storedLayout {
	stored, err := schema.ReadLayout(data)
	if err != nil {
		return &storedLayout{err: err}
	}
	next, err := declaration.Reads(stored)
	if err != nil {
		next = declaration.Layout() // Only a migration can go on.
	}
	return &storedLayout{stored.Version(), next.Append(nil), err}
}

// revive gives an entity its stored state, through the rules' migration if it needs one. The layout is nil for plain bytes.
func (w *World) revive(e *entity, layout *storedLayout, old Stored) error {
	if layout == nil && len(old.Data)+len(old.Private) == 0 {
		return nil
	}
	state, err := upgrade(e.fields.declaration, layout, old, &w.rules)
	if err != nil {
		return err
	}
	return w.stage.setState(e, state)
}

// upgrade gives a stored state as today's message.
func upgrade(declaration *schema.Message, layout *storedLayout, old Stored, rules *Rules) (_ []byte, err error) {
	name := declaration.Name
	if old.Plain = layout == nil; old.Plain {
		err = fmt.Errorf("%s is stored as plain bytes", name)
	} else {
		err, old.Version = layout.err, layout.version
	}
	version, differs := errors.AsType[*schema.VersionError](err)
	switch {
	case err == nil:
		return old.Data, nil
	case differs && version.Stored > version.Declared:
		return nil, fmt.Errorf("%w; it needs newer rules", err)
	case !differs && !old.Plain:
		return nil, fmt.Errorf("%w. To migrate it, raise the (douki.version) of %s", err, name)
	case rules.Migrate == nil:
		return nil, fmt.Errorf("%w; give the rules the method Migrate", err)
	}
	now, cause := rules.Migrate(old)
	switch {
	case cause != nil:
		return nil, fmt.Errorf("%w, and the rules' Migrate failed: %w", err, cause)
	case now == nil || now.Declaration() != declaration:
		return nil, fmt.Errorf("%w, and the rules' Migrate gave no %s", err, name)
	}
	return now.Append(nil), nil
}

// checkCharacters takes what comes of reading their layout. Those of a higher version are refused one by one, as in a deploy.
func (w *World) checkCharacters(err error) error {
	switch version, differs := errors.AsType[*schema.VersionError](err); {
	case err == nil:
	case !differs:
		return fmt.Errorf("in its characters, %w. To migrate them, raise the (douki.version) of %s", err, w.config.Schema.Kind(0).Name)
	case version.Stored < version.Declared && w.rules.Migrate == nil:
		return fmt.Errorf("in its characters, %w; give the rules the method Migrate", err)
	}
	return nil
}

// MigrateMatch makes the match's declared state from what the rules' Save gave before they declared any.
func (w *World) MigrateMatch(saved []byte) error {
	return w.revive(&w.stage.match, nil, Stored{Match: true, Data: saved})
}

// Character gives a seat's declared state in a form that any zone can check and read. It needs Config.Characters.
func (w *World) Character(slot wire.Slot) []byte {
	p := w.seats.find(slot)
	w.stage.keep(&p.entity)
	w.stage.mustCommit(&p.entity)
	return append(protowire.AppendBytes([]byte(characterMark), p.layout), p.fields.all...)
}

// CharacterFields gives the encoded message in what Character gave. It gives plain bytes back as they are.
func CharacterFields(character []byte) (data []byte, declared bool) {
	_, data, err := openCharacter(character)
	return data, err != nil || len(data) < len(character)
}

// UpgradeCharacter is CharacterFields for a reader that knows only today's declaration. It needs no world, and only the rules' Migrate.
func UpgradeCharacter(declaration *schema.Message, character []byte, rules *Rules) ([]byte, error) {
	stored, data, err := openCharacter(character)
	switch {
	case err != nil || len(character) == 0:
		return data, err
	case stored == nil:
		return upgrade(declaration, nil, Stored{Data: data}, rules)
	}
	return upgrade(declaration, readLayout(declaration, stored), Stored{Data: data}, rules)
}

// openCharacter gives a nil layout for plain bytes.
func openCharacter(character []byte) (layout, data []byte, err error) {
	rest, declared := bytes.CutPrefix(character, []byte(characterMark[:len(characterMark)-1]))
	switch {
	case !declared:
		return nil, character, nil
	case !bytes.HasPrefix(character, []byte(characterMark)):
		return nil, nil, errors.New("the character is saved in the format of a later Douki")
	}
	layout, size := protowire.ConsumeBytes(rest[1:])
	if size < 0 {
		return nil, nil, errors.New("the character is damaged")
	}
	return layout, rest[1+size:], nil
}

// SetCharacter takes back what Character gave, or a character of plain bytes. Nil is a newcomer's. After an error nothing has changed.
func (w *World) SetCharacter(slot wire.Slot, character []byte) error {
	w.Reserve(slot)
	p := w.seats.find(slot)
	stored, data, err := openCharacter(character)
	if err != nil {
		return err
	}
	var layout *storedLayout
	next := p.fields.declaration.Layout().Append(nil)
	if stored != nil {
		layout = readLayout(p.fields.declaration, stored)
		next = layout.next
	}
	if err = w.revive(&p.entity, layout, Stored{Data: data}); err == nil {
		p.layout = next
	}
	return err
}
