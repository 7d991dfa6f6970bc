package world

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

const (
	// maxEntities is the population, players included, at which Spawn fails.
	maxEntities = 100_000
	// maxStateBytes is small because every viewer gets the whole state each time that it changes.
	maxStateBytes = 256
)

// Stage is the world as a game's rules handle it. A change holds at once, and reaches the players
// with the next tick. A position outside the bounds becomes the nearest one inside. A method that
// returns an error has changed nothing.
type Stage struct {
	world    *World
	grid     *aoi.Grid[*entity]
	entities map[wire.EntityID]*entity // Those in the world.
	lastID   wire.EntityID
	steered  []*entity

	// Since the last tick:
	dirty      []*entity
	notices    []notice
	sightings  []sighting
	ruleEvents int
}

func (s *Stage) init(w *World) {
	s.world = w
	s.grid = aoi.New[*entity](w.config.CellSize, w.config.CellMargin)
	s.entities = map[wire.EntityID]*entity{}
	if w.rules.Sight != nil {
		s.grid.OnEnter, s.grid.OnLeave = s.noteSighting(true), s.noteSighting(false)
	}
}

// Spawn adds an entity of a kind other than 0, which is the players'. Its id is never used again.
// A world holds up to 100,000 entities.
func (s *Stage) Spawn(kind uint32, at aoi.Point, state []byte) (wire.EntityID, error) {
	switch {
	case kind == 0:
		return 0, errors.New("kind 0 is for players; spawn any other")
	case len(s.entities) >= maxEntities:
		return 0, fmt.Errorf("the world holds %d entities, which is the limit", len(s.entities))
	case s.lastID == math.MaxUint32-1:
		return 0, errors.New("this match has used up its entity ids")
	}
	if err := checkSize("state", state, maxStateBytes); err != nil {
		return 0, err
	}
	s.lastID += 2
	at = s.world.clamp(int64(at.X), int64(at.Y))
	s.add(&entity{Entity: Entity{ID: s.lastID, Kind: kind, At: at, State: bytes.Clone(state)}})
	return s.lastID, nil
}

// Remove takes away an entity that Spawn made.
func (s *Stage) Remove(id wire.EntityID) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	if e.Slot != 0 {
		return fmt.Errorf("entity %d is a player's, and goes only when they leave", id)
	}
	s.remove(e)
	return nil
}

// Move puts an entity at a position, a step away or across the map, whatever the speed limit and
// the rules' own veto. A player with client authority is told by a Correction. Clients draw it gliding
// there, unless it goes further than a cell's size in one tick.
func (s *Stage) Move(id wire.EntityID, to aoi.Point) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	s.move(e, s.world.clamp(int64(to.X), int64(to.Y)))
	if e.Slot != 0 && !s.world.config.ServerAuthority {
		s.world.correct(s.world.seats.find(e.Slot))
	}
	return nil
}

// Teleport is like Move, but clients draw the entity at once in its new place, however near that is.
// No hit is judged against where it was before.
func (s *Stage) Teleport(id wire.EntityID, to aoi.Point) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	e.teleported, e.trail = true, e.trail[:0]
	return s.Move(id, to)
}

// Steer keeps an entity moving in a direction, as a player's Steer does: a length of 1000 or more
// is the match's max_speed, and (0, 0) stops.
func (s *Stage) Steer(id wire.EntityID, dx, dy int32) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	if e.Slot != 0 && !s.world.config.ServerAuthority {
		return fmt.Errorf("entity %d is a player with client authority; use Move", id)
	}
	s.steer(e, dx, dy)
	return nil
}

// SetState replaces an entity's state with a copy of at most 256 bytes.
func (s *Stage) SetState(id wire.EntityID, state []byte) error {
	e, err := s.find(id)
	if err == nil {
		err = checkSize("state", state, maxStateBytes)
	}
	if err == nil && !bytes.Equal(e.State, state) {
		e.State = bytes.Clone(state)
		s.touch(e)
	}
	return err
}

func (s *Stage) find(id wire.EntityID) (*entity, error) {
	if e := s.entities[id]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("entity %d is not in the world", id)
}

func (s *Stage) add(e *entity) {
	s.entities[e.ID] = e
	e.spot = s.grid.Add(e, e.At)
	s.touch(e)
}

func (s *Stage) remove(e *entity) {
	delete(s.entities, e.ID)
	s.grid.Remove(e.spot)
	e.spot = nil
	e.motion.stop()
	s.touch(e)
}

func (s *Stage) move(e *entity, to aoi.Point) {
	e.At = to
	if e.inWorld() {
		s.grid.Move(e.spot, to)
		s.touch(e)
	}
}

func (s *Stage) steer(e *entity, dx, dy int32) {
	e.motion.velocity = velocityOf(dx, dy, s.world.config.MaxSpeed)
	if !e.motion.listed {
		e.motion.listed = true
		s.steered = append(s.steered, e)
	}
}

// touch has the next tick look at an entity. It looks at no other.
func (s *Stage) touch(e *entity) {
	if !e.dirty {
		e.dirty = true
		s.dirty = append(s.dirty, e)
	}
}
