package world

import (
	"cmp"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
)

// Map is what a level's designer drew. Matches share it, so do not change it.
type Map struct {
	Walls *walls.Map
	// Bounds is its size: min x, min y, max x, max y. It is all 0 for a map that has none.
	Bounds     [4]int32
	Spawns     [][2]int32
	Objects    []Object // In the order of the file.
	Properties map[string]string
}

// takeMap fills in what the config leaves to the map.
func (c *Config) takeMap() {
	c.Map = cmp.Or(c.Map, new(Map))
	if c.Walls = cmp.Or(c.Walls, c.Map.Walls); len(c.Spawns) == 0 {
		c.Spawns = slices.DeleteFunc(slices.Clone(c.Map.Spawns), func(at [2]int32) bool {
			return at[0] < c.Bounds[0] || at[1] < c.Bounds[1] || at[0] > c.Bounds[2] || at[1] > c.Bounds[3]
		})
	}
}

// Map is the match's map. It is empty in a match without one. Its doors are all closed; Walls has them as they stand.
func (s *Stage) Map() *Map { return s.world.config.Map }

// Object is anything on one of a map's object layers, solid or not.
type Object struct {
	ID                 int
	Name, Class, Layer string
	At                 aoi.Point  // Its middle.
	Points             [][2]int32 // Its outline, or a polyline's points. A point has none.
	// Area is whether the outline encloses something and is no wall, so that entities can be in it.
	Area  bool
	Solid bool
	// Properties include those of its template and its tile. A member of a class is named "class.member".
	Properties map[string]string
}
