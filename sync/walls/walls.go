// Package walls is the geometry kit. A [Map] has walls and doors, and answers how a point or a circle moves among them,
// what a ray meets, and which path leads somewhere. A [Space] has bodies on a Map, which walk and push each other.
//
// It is all in integers, so the server and the clients in every language get the same answers. See docs/geometry.md.
package walls

import (
	"fmt"
	"slices"
	"sync"

	"github.com/douki/douki/aoi"
)

const (
	// maxCoordinate keeps the product of two distances among the walls within 53 bits.
	maxCoordinate = 1 << 24
	// MaxRadius is the largest radius of a circle. A larger one counts as this.
	MaxRadius = 1 << 14
	layers    = 32
)

// Point is a position, in the game's own units.
type Point = aoi.Point

// Wall is a solid polygon. Its outline is solid too, so two points make a thin wall.
type Wall struct {
	Points [][2]int32 `json:"points"`
	// Height is the z from which things pass over it. 0 is a wall that nothing passes over.
	Height int32 `json:"height"`
	// Layer is from 0 to 31. A circle that ignores the layer passes through.
	Layer int32 `json:"layer,omitempty"`
	// Door names a wall that can open. Walls with one name open together.
	Door string `json:"door,omitempty"`
}

// Map is some walls, their bounds, and which doors are open. It never changes, so any goroutine may use it.
// The methods that give a changed Map are cheap. A nil Map has no walls.
type Map struct {
	*layout
	bounds box
	open   []bool // By door.
	// regions has, for each graph, which of its rooms these doors join.
	regions *cache[*graph, []int32]
}

// layout is what all the Maps from one call of New share.
type layout struct {
	walls  []Wall
	doors  []string
	solids []solid
	edges  []edge
	area   box
	// edgeGrid finds edges, and solidGrid the walls that may hold a point.
	edgeGrid, solidGrid grid
	heights             []int64 // In order, each once.
	graphs              cache[graphKey, *graph]
}

var empty, _ = New(nil)

// New makes a Map, which keeps the list. Its doors are closed, and it has no bounds.
func New(list []Wall) (*Map, error) {
	l, corners := &layout{walls: list, solids: make([]solid, len(list))}, 0
	for i, wall := range list {
		for _, point := range wall.Points {
			if min(point[0], point[1]) < -maxCoordinate || max(point[0], point[1]) > maxCoordinate {
				return nil, fmt.Errorf("wall %d: the point %v is further than %d from the origin", i+1, point, maxCoordinate)
			}
		}
		if wall.Layer < 0 || wall.Layer >= layers {
			return nil, fmt.Errorf("wall %d: the layer %d is not from 0 to %d", i+1, wall.Layer, layers-1)
		}
		if wall.Door != "" && !slices.Contains(l.doors, wall.Door) {
			l.doors = append(l.doors, wall.Door)
		}
		corners, l.heights = corners+len(wall.Points), append(l.heights, int64(wall.Height))
	}
	slices.Sort(l.heights)
	l.heights, l.edges = slices.Compact(l.heights), make([]edge, 0, corners)
	var lines, boxes []swath
	for i := range list {
		s := l.addSolid(i)
		boxes = append(boxes, swath{s.area.low, s.area.high, 0, true})
	}
	for i, e := range l.edges {
		if lines = append(lines, swath{from: e.from, to: e.to}); i == 0 {
			l.area = e.box
		}
		l.area = l.area.with(e.box)
	}
	l.edgeGrid, l.solidGrid = newGrid(l.area, lines), newGrid(l.area, boxes)
	return &Map{l, boundsOf(wholePlane), make([]bool, len(l.doors)), new(cache[*graph, []int32])}, nil
}

func (l *layout) addSolid(index int) *solid {
	wall, s, first := l.walls[index], &l.solids[index], len(l.edges)
	*s = solid{index: index, height: int64(wall.Height), layer: 1 << wall.Layer, door: int32(slices.Index(l.doors, wall.Door))}
	var area int64
	for i, point := range wall.Points {
		next := wall.Points[(i+1)%len(wall.Points)]
		from, to := vector{int64(point[0]), int64(point[1])}, vector{int64(next[0]), int64(next[1])}
		if i == 0 {
			s.area = box{from, from}
		}
		if area += from.cross(to); from != to {
			l.edges, s.area = append(l.edges, edge{segmentOf(from, to), s}), s.area.with(box{to, to})
		}
	}
	s.outline, s.inward = l.edges[first:], sign(area)
	return s
}

func (m *Map) orEmpty() *Map {
	if m == nil {
		return empty
	}
	return m
}

// Walls lists them, as for drawing. Do not change the list.
func (m *Map) Walls() []Wall { return m.orEmpty().walls }

// Within gives the Map with bounds: min x, min y, max x, max y. Moves and paths keep the whole of a circle inside them.
func (m *Map) Within(bounds [4]int32) *Map {
	bounded := *m.orEmpty()
	bounded.bounds = boundsOf(bounds)
	return &bounded
}

// Doors lists their names, in the order of their first walls. A door's number is its index. Do not change the list.
func (m *Map) Doors() []string { return m.orEmpty().doors }

// IsOpen reports whether there is an open door of that name.
func (m *Map) IsOpen(door string) bool {
	number := slices.Index(m.Doors(), door)
	return number >= 0 && m.open[number]
}

// Open lists the numbers of the open doors, in order.
func (m *Map) Open() (doors []int32) {
	for number, open := range m.orEmpty().open {
		if open {
			doors = append(doors, int32(number))
		}
	}
	return doors
}

// WithOpen gives the Map with these doors open, and all others closed. A number that is no door's changes nothing.
func (m *Map) WithOpen(doors []int32) *Map {
	open := make([]bool, len(m.Doors()))
	for _, number := range doors {
		if number >= 0 && int(number) < len(open) {
			open[number] = true
		}
	}
	return m.withDoors(open)
}

// WithDoor gives the Map with one door opened or closed, and reports whether it has such a door.
func (m *Map) WithDoor(door string, open bool) (*Map, bool) {
	number := slices.Index(m.Doors(), door)
	if number < 0 {
		return m, false
	}
	all := slices.Clone(m.open)
	all[number] = open
	return m.withDoors(all), true
}

func (m *Map) withDoors(open []bool) *Map {
	if slices.Equal(open, m.orEmpty().open) {
		return m
	}
	return &Map{m.layout, m.bounds, open, new(cache[*graph, []int32])}
}

// maxCached bounds the memory of a game whose bodies keep changing size.
const maxCached = 32

// cache keeps what can be worked out again, so no result depends on it.
type cache[K comparable, V any] struct {
	lock   sync.Mutex
	values map[K]func() V
}

func (c *cache[K, V]) get(key K, work func() V) V {
	c.lock.Lock()
	value := c.values[key]
	if value == nil {
		if c.values == nil || len(c.values) == maxCached {
			c.values = map[K]func() V{}
		}
		value = sync.OnceValue(work)
		c.values[key] = value
	}
	c.lock.Unlock()
	return value()
}
