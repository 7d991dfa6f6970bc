// Package walls is a map's solid shapes, and how a point slides along them. It is all in integers, so the server and
// every client get the same answers. docs/world.md gives the steps.
package walls

import (
	"fmt"
	"slices"

	"github.com/douki/douki/aoi"
)

// maxCoordinate keeps the product of an edge and any distance on the plane within 63 bits.
const maxCoordinate = 1 << 24

// Wall is a solid polygon. Its outline is solid too.
type Wall struct {
	Points [][2]int32 `json:"points"`
	// Height is the z from which things pass over it. 0 is a wall that nothing passes over.
	Height int32 `json:"height"`
}

// Map is some walls. It never changes, so any goroutine may use it. A nil Map has no walls.
type Map struct {
	walls    []Wall
	outlines [][]edge // By wall.
	index    *node
}

// New makes a Map, which keeps the list.
func New(list []Wall) (*Map, error) {
	m := &Map{walls: list}
	var all []*edge
	for i, wall := range list {
		for _, point := range wall.Points {
			if min(point[0], point[1]) < -maxCoordinate || max(point[0], point[1]) > maxCoordinate {
				return nil, fmt.Errorf("wall %d: the point %v is further than %d from the origin", i+1, point, maxCoordinate)
			}
		}
		outline := outlineOf(wall, i, len(all))
		for j := range outline {
			all = append(all, &outline[j])
		}
		m.outlines = append(m.outlines, outline)
	}
	m.index = newIndex(all)
	return m, nil
}

// Walls lists them, as for drawing. Do not change the list.
func (m *Map) Walls() []Wall {
	if m == nil {
		return nil
	}
	return m.walls
}

// Contains reports whether a point at a height is in a wall, or on its outline.
func (m *Map) Contains(at aoi.Point, z int32) bool {
	for i, wall := range m.Walls() {
		if (wall.Height == 0 || z < wall.Height) && locate(m.outlines[i], vectorOf(at)) != outside {
			return true
		}
	}
	return false
}

// Contact is where a straight path first meets a wall.
type Contact struct {
	Wall int // Its index in Walls.
	// At is rounded towards the path's start.
	At aoi.Point
	// Side is the two corners of the side that was met.
	Side [2]aoi.Point
}

// Cast follows a straight path whose height goes from fromZ to toZ. A wall that it starts inside does not stop it.
func (m *Map) Cast(from, to aoi.Point, fromZ, toZ int32) (Contact, bool) {
	p := path{vectorOf(from), vectorOf(to), int64(fromZ), int64(toZ)}
	var room [4]touch
	first := m.firstTouches(p, room[:0])
	if len(first) == 0 {
		return Contact{}, false
	}
	e := first[0].edge
	return Contact{e.wall, first[0].point(p).point(), [2]aoi.Point{e.from.point(), e.to.point()}}, true
}

// firstTouches adds the edges that a path meets first, in their order. There are several where it meets a corner.
func (m *Map) firstTouches(p path, first []touch) []touch {
	if m == nil || p.from == p.to {
		return first
	}
	for e := range m.index.near(boxOf(p.from, p.to)) {
		t, touches := e.touchedBy(p)
		order := -1
		if touches && len(first) > 0 {
			order = t.compare(first[0])
		}
		if !touches || order > 0 || (e.height == 0 || p.fromZ < e.height) && locate(m.outlines[e.wall], p.from) == inside {
			continue
		}
		if order < 0 {
			first = first[:0]
		}
		first = append(first, t)
	}
	slices.SortFunc(first, func(a, b touch) int { return a.edge.number - b.edge.number })
	return first
}
