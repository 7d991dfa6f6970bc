package world

import (
	"errors"
	"fmt"
	"math"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// maxEntities is the population, players included, at which Spawn fails.
const maxEntities = 100_000

// Stage is the world as a game's rules handle it. A change holds at once, and reaches the players
// with the next tick. A position outside the bounds becomes the nearest one inside. A method that
// returns an error has changed nothing.
type Stage struct {
	world    *World
	grid     *aoi.Grid[*entity]
	entities *entityIndex // Those in the world.
	lastID   wire.EntityID
	steered  []*entity
	// match holds the match's own declared state. It is never in the world.
	match   entity
	lent    []*entity // Those whose fields the rules hold.
	attempt attempt
	scratch []byte
	backlog backlog

	// Since the last tick:
	dirty      []*entity
	notices    []notice
	addressees []wire.Slot
	removed    []wire.EntityID // For good, and with a visibility to forget.
	sightings  []sighting
	ruleEvents int
}

func (s *Stage) init(w *World) {
	s.world = w
	s.grid = aoi.New[*entity](w.config.CellSize, w.config.CellMargin)
	s.entities = newIndex[wire.EntityID, entity]()
	if w.config.Schema != nil {
		s.match.fields = &fields{declaration: w.config.Schema.MatchState()}
	}
	s.listenForSight()
}

func (s *Stage) listenForSight() {
	if s.grid.OnEnter, s.grid.OnLeave = nil, nil; s.world.rules.Sight != nil {
		s.grid.OnEnter, s.grid.OnLeave = s.noteSighting(true), s.noteSighting(false)
	}
}

// Spawn adds an entity of a kind other than 0, which is the players'. Its id is never used again.
// A world holds up to 100,000 entities.
func (s *Stage) Spawn(kind uint32, at aoi.Point, state []byte) (wire.EntityID, error) {
	switch {
	case kind == 0:
		return 0, errors.New("kind 0 is for players; spawn any other")
	case len(s.entities.all) >= maxEntities:
		return 0, fmt.Errorf("the world holds %d entities, which is the limit", len(s.entities.all))
	case s.lastID == math.MaxUint32-1:
		return 0, errors.New("this match has used up its entity ids")
	}
	e := &entity{Entity: Entity{ID: s.lastID + 2, Kind: kind, At: s.world.config.clamp(int64(at.X), int64(at.Y))}}
	s.world.config.declare(e)
	if err := s.setState(e, state); err != nil {
		return 0, err
	}
	s.lastID = e.ID
	s.keep(e)
	s.add(e)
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
	s.retire(e)
	return nil
}

// Move puts an entity at a position, a step away or across the map, whatever the speed limit, the walls between and
// the rules' own veto. One with a radius gets the nearest place where it fits.
// A player with client authority is told by a Correction. Clients draw it gliding
// there, unless it goes further than a cell's size in one tick.
func (s *Stage) Move(id wire.EntityID, to aoi.Point) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	s.move(e, s.world.bodies.place(e, to))
	s.overrule(e)
	return nil
}

// Teleport is like Move, but clients draw the entity at once in its new place, however near that is.
// No hit is judged against where it was before.
func (s *Stage) Teleport(id wire.EntityID, to aoi.Point) error {
	e, err := s.find(id)
	if err != nil {
		return err
	}
	e.teleported, e.trail = true, trail{}
	if err = s.Move(id, to); e.body != nil {
		e.body.from = e.At // It has passed through nothing.
	}
	return err
}

// Steer keeps an entity moving in a direction, as a player's Steer does: a length of 1000 or more
// is its top speed, and (0, 0) stops. It slides along walls. It ends a GoTo or a Chase.
func (s *Stage) Steer(id wire.EntityID, dx, dy int32) error {
	e, err := s.findSteered(id)
	if err == nil {
		s.world.bodies.give(e, walls.Order{})
		s.steer(e, dx, dy)
	}
	return err
}

// SetSpeed gives an entity a top speed of its own, in place of the match's max_speed. At 0 it is rooted.
// A player's client is told, and its predictor follows.
func (s *Stage) SetSpeed(id wire.EntityID, unitsPerSecond int32) error {
	e, err := s.find(id)
	switch {
	case err != nil:
		return err
	case unitsPerSecond < 0:
		return fmt.Errorf("the speed is %d; give 0 or more", unitsPerSecond)
	case e.ownSpeed != nil && *e.ownSpeed == unitsPerSecond:
		return nil
	}
	s.setSpeed(e, &unitsPerSecond)
	return nil
}

func (s *Stage) setSpeed(e *entity, own *int32) {
	e.ownSpeed = own
	s.steer(e, e.motion.direction[0], e.motion.direction[1])
	if p := s.world.seats.find(e.Slot); p != nil {
		p.post.speed = new(s.world.config.speedOf(e))
		p.allowance.spent = min(p.allowance.spent, int64(*p.post.speed)*int64(maxSavedTravel))
	}
}

// SetHeight sets an entity's z, in a world of three dimensions.
func (s *Stage) SetHeight(id wire.EntityID, z int32) error {
	e, err := s.findPosed(id)
	if err == nil && z != e.pose.Z {
		s.setPose(e, Pose{z, e.pose.Yaw})
		s.move(e, s.world.bodies.place(e, e.At))
		s.overrule(e)
	}
	return err
}

// SetFacing sets an entity's yaw, in a world of three dimensions. A player's next Move or Steer sets it again.
func (s *Stage) SetFacing(id wire.EntityID, yaw uint16) error {
	e, err := s.findPosed(id)
	if err == nil {
		s.setPose(e, Pose{e.pose.Z, yaw})
	}
	return err
}

func (s *Stage) findPosed(id wire.EntityID) (*entity, error) {
	if !s.world.config.ThreeD {
		return nil, errors.New("this world is flat; set world.dimensions to 3")
	}
	return s.find(id)
}

func (s *Stage) setPose(e *entity, pose Pose) {
	if s.world.config.ThreeD && pose != e.pose {
		e.pose = pose
		s.backlog.note(e, stalePlace)
		s.touch(e)
	}
}

// find gives an entity that the rules are about to change.
func (s *Stage) find(id wire.EntityID) (*entity, error) {
	if e := s.entities.find(id); e != nil {
		s.keep(e)
		return e, nil
	}
	return nil, fmt.Errorf("entity %d is not in the world", id)
}

func (s *Stage) add(e *entity) {
	s.entities.add(e.ID, e)
	e.spot = s.grid.Add(e, e.At)
	s.backlog.noteArrival(e)
	s.touch(e)
	s.world.bodies.admit(e)
}

func (s *Stage) remove(e *entity) {
	s.entities.remove(e.ID)
	s.grid.Remove(e.spot)
	e.spot = nil
	s.backlog.noteDeparture(e)
	e.motion.stop()
	if s.touch(e); e.body != nil {
		s.world.bodies.dismiss(e)
	}
}

// retire is for an entity that will never be back.
func (s *Stage) retire(e *entity) {
	if e.retired = true; e.ruled {
		s.removed = append(s.removed, e.ID)
	}
}

func (s *Stage) move(e *entity, to aoi.Point) {
	e.At = to
	if e.inWorld() {
		s.grid.Move(e.spot, to)
		s.backlog.note(e, stalePlace)
		if s.touch(e); e.body != nil {
			s.world.bodies.moved(e)
		}
	}
}

func (s *Stage) steer(e *entity, dx, dy int32) {
	e.motion.direction, e.motion.velocity = [2]int32{dx, dy}, velocityOf(dx, dy, s.world.config.speedOf(e))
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
