package walls

import (
	"slices"

	"github.com/douki/douki/aoi"
)

// maxLegs is how many straight pieces one slide may have.
const maxLegs = 4

// Slide gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those that
// it meets, and stays within the bounds: min x, min y, max x, max y. However far the goal is, it passes through no wall.
func (m *Map) Slide(from, goal aoi.Point, z int32, bounds [4]int32) aoi.Point {
	if m == nil {
		return aoi.Point{X: min(max(goal.X, bounds[0]), bounds[2]), Y: min(max(goal.Y, bounds[1]), bounds[3])}
	}
	s := slider{m, int64(z), box{vector{int64(bounds[0]), int64(bounds[1])}, vector{int64(bounds[2]), int64(bounds[3])}}}
	at, to := vectorOf(from), s.bounds.clamp(vectorOf(goal))
	heading := to.minus(at)
	for range maxLegs {
		var room [4]touch
		p := s.path(at, to)
		touches := m.firstTouches(p, room[:0])
		if len(touches) == 0 {
			return to.point()
		}
		// Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
		free := slices.IndexFunc(touches, func(t touch) bool { return len(touches) > 1 && s.isFree(s.deflect(p, t)) })
		at, to = s.deflect(p, touches[max(free, 0)])
		if onward := to.minus(at); compareProducts(onward.x, heading.x, -onward.y, heading.y) <= 0 {
			break // It is in a corner, and would slide back out.
		}
	}
	return at.point()
}

type slider struct {
	walls  *Map
	z      int64
	bounds box
}

func (s slider) path(from, to vector) path { return path{from, to, s.z, s.z} }

func (s slider) isFree(from, to vector) bool {
	var room [4]touch
	return len(s.walls.firstTouches(s.path(from, to), room[:0])) == 0
}

// deflect gives the last free point of a path, and its goal moved to the near side of the edge.
func (s slider) deflect(p path, t touch) (stop, goal vector) {
	if stop = s.bounds.clamp(t.pushOut(t.point(p))); !s.isFree(p.from, stop) {
		stop = p.from
	}
	return stop, s.bounds.clamp(t.pushOut(p.to))
}
