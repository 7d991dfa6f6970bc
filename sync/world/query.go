package world

import (
	"cmp"
	"iter"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// Bounds gives the least and the greatest position, both within the world.
func (s *Stage) Bounds() (least, greatest aoi.Point) {
	bounds := s.world.config.Bounds
	return aoi.Point{X: bounds[0], Y: bounds[1]}, aoi.Point{X: bounds[2], Y: bounds[3]}
}

// Entity finds an entity that is in the world.
func (s *Stage) Entity(id wire.EntityID) (Entity, bool) {
	if e := s.entities.find(id); e != nil {
		return e.Entity, true
	}
	return Entity{}, false
}

// Player finds the entity of a player who is in the world.
func (s *Stage) Player(slot wire.Slot) (Entity, bool) { return s.Entity(playerID(slot)) }

// Entities lists the whole world. Like every list here, it is a copy in order of id, so the world
// may be changed while going through it.
func (s *Stage) Entities() []Entity { return copies(s.grid.All()) }

// View lists what an entity sees, itself included. That is its nine cells, unless it is a player's and the rules have said otherwise.
func (s *Stage) View(id wire.EntityID) []Entity {
	e := s.entities.find(id)
	switch {
	case e == nil:
		return nil
	case e.Slot == 0 || !s.world.visibility.concerns(e.Slot):
		return copies(s.grid.Around(e.spot.Cell()))
	}
	var list []Entity
	l, _ := s.world.visibility.lensOf(e.Slot, s.entities)
	consider := func(other *entity) {
		if l.shows(other, l.eye.spot.Cell(), other.spot.Cell()) {
			list = append(list, other.Entity)
		}
	}
	c := &s.world.config
	for spot := range s.grid.Within(l.eye.At, 3*((l.cells+1)*int64(c.CellSize)+2*int64(c.CellMargin))/2) {
		consider(spot.Value)
	}
	l.eachDistant(s.entities, consider)
	slices.SortFunc(list, byID)
	return slices.CompactFunc(list, func(a, b Entity) bool { return a.ID == b.ID })
}

// Pose gives an entity's height and facing. They are 0 in a flat world, and for an entity that is not in the world.
func (s *Stage) Pose(id wire.EntityID) Pose {
	if e := s.entities.find(id); e != nil {
		return e.pose
	}
	return Pose{}
}

// Walls are the map's, with its doors as they stand now. They are nil, and still usable, in a match without a map.
func (s *Stage) Walls() *walls.Map { return s.world.config.Walls }

// Within lists the entities no farther than radius from a point.
func (s *Stage) Within(centre aoi.Point, radius int32) []Entity {
	return copies(s.grid.Within(centre, int64(radius)))
}

// Overlaps treats each entity as a circle, and lists each pair that touches or overlaps, with the
// larger first. One with a negative radius takes no part. The function must not change the world.
func (s *Stage) Overlaps(radius func(Entity) int32) [][2]Entity {
	var pairs [][2]Entity
	for a, b := range s.grid.Overlaps(func(e *entity) int32 { return radius(e.Entity) }) {
		pairs = append(pairs, [2]Entity{a.Value.Entity, b.Value.Entity})
	}
	slices.SortFunc(pairs, func(p, q [2]Entity) int { return cmp.Or(byID(p[0], q[0]), byID(p[1], q[1])) })
	return pairs
}

func copies(found iter.Seq[*aoi.Entity[*entity]]) []Entity {
	var list []Entity
	for spot := range found {
		list = append(list, spot.Value.Entity)
	}
	slices.SortFunc(list, byID)
	return list
}

func byID(a, b Entity) int { return cmp.Compare(a.ID, b.ID) }
