package world

import (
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
