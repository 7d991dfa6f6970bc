package world

import (
	"slices"

	"github.com/douki/douki/wire"
)

// stale says what a Mirror has yet to take of an entity.
type stale uint8

const (
	stalePlace stale = 1 << iota
	staleState
)

// backlog is what has changed since a Mirror last looked, so that a look costs nothing for the entities that stand still.
type backlog struct {
	isKept   bool
	entities []*entity // Those that are stale.
	turnover uint64
}

func (b *backlog) note(e *entity, what stale) {
	if !b.isKept || !e.inWorld() {
		return
	}
	if e.stale == 0 {
		b.entities = append(b.entities, e)
	}
	e.stale |= what
}

func (b *backlog) noteArrival(e *entity) {
	b.turnover++
	b.note(e, stalePlace|staleState)
}

// noteDeparture lets go of a player, since any number may come and go before the next look.
func (b *backlog) noteDeparture(e *entity) {
	if b.turnover++; e.Slot != 0 && e.stale != 0 {
		e.stale, b.entities = 0, slices.DeleteFunc(b.entities, func(other *entity) bool { return other == e })
	}
}

// Turnover rises whenever an entity comes or goes.
func (m Mirror) Turnover() uint64 { return m.world.stage.backlog.turnover }

// Doubt has the next Take give an entity as if it had changed.
func (m Mirror) Doubt(id wire.EntityID, state bool) {
	s, what := &m.world.stage, stalePlace
	if state {
		what |= staleState
	}
	if e := s.entities.find(id); e != nil {
		s.backlog.note(e, what)
	}
}

// Take gives each entity in the world whose Place or whose Sample may have changed since the last call.
func (m Mirror) Take(moved func(Place), restated func(wire.EntityID)) {
	b := &m.world.stage.backlog
	for _, e := range b.entities {
		if e.stale&stalePlace != 0 && e.inWorld() {
			moved(e.place())
		}
		if e.stale&staleState != 0 && e.inWorld() {
			restated(e.ID)
		}
		e.stale = 0
	}
	b.entities = emptied(b.entities)
}
