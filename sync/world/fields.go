package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// fields is the declared state of an entity, or of the match. Viewers get only what is made from it: Entity.State,
// and a player's private state. From there on it travels as plain bytes do.
type fields struct {
	declaration *schema.Message
	// all has the hidden and the unknown fields too. It is replaced, and never written to.
	all []byte
	// lent is the struct that the rules change in place, once they have asked for it. They may keep it, so every tick compares it with all.
	lent declared.Message
}

// declare gives a new entity its fields, if the game has any.
func (c *Config) declare(e *entity) {
	if c.Schema != nil {
		e.fields = &fields{declaration: c.Schema.Kind(e.Kind)}
	}
}

// findHolder is find, with id 0 for the match's own declared state.
func (s *Stage) findHolder(id wire.EntityID) (*entity, error) {
	if id == 0 && s.match.fields != nil {
		return &s.match, nil
	}
	return s.find(id)
}

// Lend gives the declared state of an entity, or of the match for id 0, for the rules to change in place.
// It gives nil if there is no such entity, or its state is of another type. Package game has typed forms of it.
func (s *Stage) Lend(id wire.EntityID, of *declared.Type, empty func() declared.Message) declared.Message {
	e := s.entities.find(id)
	if id == 0 {
		e = &s.match
	}
	if e == nil || e.fields == nil || e.fields.declaration != of {
		return nil
	}
	if s.keep(e); e.fields.lent == nil {
		e.fields.lent, s.lent = empty(), append(s.lent, e)
		e.fields.refill()
	}
	return e.fields.lent
}

func (f *fields) refill() {
	if f.lent == nil {
		return
	}
	if err := f.lent.Decode(f.all); err != nil {
		panic(fmt.Errorf("the generated code cannot read its own %s; run douki generate: %w", f.declaration.Name, err))
	}
}

// Add is Spawn for an entity with declared state, whose type gives its kind. It copies the struct, so one can serve as a pattern for many.
func (s *Stage) Add(at aoi.Point, state declared.Message) (wire.EntityID, error) {
	of, all := state.Declaration(), s.world.config.Schema
	switch {
	case !of.IsKind:
		return 0, fmt.Errorf("%s is no entity; give it option (douki.kind)", of.Name)
	case all == nil || all.Kind(of.Kind) != of:
		return 0, fmt.Errorf("the rules' Schema method does not give the schema that %s is in", of.Name)
	}
	return s.Spawn(of.Kind, at, state.Append(nil))
}

// Fields gives all of the encoded declared state of an entity, or of the match for id 0. Do not write to it.
func (s *Stage) Fields(id wire.EntityID) []byte {
	e, err := s.findHolder(id)
	if err != nil || e.fields == nil {
		return nil
	}
	s.mustCommit(e)
	return e.fields.all
}

// OfKind lists the ids of the entities of one kind, in order.
func (s *Stage) OfKind(kind uint32) (ids []wire.EntityID) {
	for id, e := range s.entities.all {
		if e.Kind == kind {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// commitAll takes up what the rules have changed in place.
func (s *Stage) commitAll() {
	s.lent = slices.DeleteFunc(s.lent, func(e *entity) bool {
		if !e.retired {
			s.mustCommit(e)
		}
		return e.retired
	})
}

// mustCommit is for where no call of the rules can be told of the error. To drop the change in silence could lose an item, or make one.
func (s *Stage) mustCommit(e *entity) {
	if err := s.commit(e); err != nil {
		panic(err)
	}
}

func (s *Stage) commit(e *entity) error {
	if !s.hasChanged(e) {
		return nil
	}
	return s.setFields(e, bytes.Clone(s.scratch))
}

// hasChanged compares the rules' struct with what is committed, and leaves its encoding in scratch.
func (s *Stage) hasChanged(e *entity) bool {
	if e.fields == nil || e.fields.lent == nil {
		return false
	}
	s.scratch = e.fields.lent.Append(s.scratch[:0])
	return !bytes.Equal(s.scratch, e.fields.all)
}

// replace is setFields for bytes that the rules' struct does not have yet.
func (s *Stage) replace(e *entity, all []byte) error {
	err := s.setFields(e, all)
	if err == nil {
		e.fields.refill()
	}
	return err
}

// setFields keeps the bytes, and makes each party's view of them.
func (s *Stage) setFields(e *entity, all []byte) (err error) {
	s.backlog.note(e, staleState)
	declaration := e.fields.declaration
	if err = checkSize("state", all, schema.MaxStateBytes); err == nil {
		s.scratch, err = declaration.AppendView(s.scratch[:0], all, schema.Everyone)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s (entity %d): %w", declaration.Name, e.ID, err)
	case bytes.Equal(s.scratch, e.State):
	case len(s.scratch) == len(all):
		s.show(e, all)
	default:
		s.show(e, bytes.Clone(s.scratch))
	}
	if e.fields.all = all; e.Slot != 0 {
		s.scratch, _ = declaration.AppendPrivate(s.scratch[:0], all)
		s.world.seats.find(e.Slot).showPrivately(s.scratch)
	}
	return nil
}
