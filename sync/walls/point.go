package walls

import "slices"

// maxLegs is how many straight pieces one slide may have.
const maxLegs = 4

// Contact is where a straight way first meets a wall.
type Contact struct {
	Wall int // Its index in Walls.
	// At is where the point or the circle's centre has come to, rounded towards the start.
	At Point
	// Side is the two corners of the side that was met.
	Side [2]Point
}

func (e *edge) contact(at vector) Contact {
	return Contact{e.index, at.point(), [2]Point{e.from.point(), e.to.point()}}
}

// Contains reports whether a point at a height is in a wall, or on its outline.
func (m *Map) Contains(at Point, z int32) bool {
	p := m.probe(Circle{Z: z})
	return p.contains(vectorOf(at))
}

// Cast follows a ray whose height goes from fromZ to toZ. A wall that it starts inside does not stop it.
func (m *Map) Cast(from, to Point, fromZ, toZ int32) (Contact, bool) {
	p := m.probe(Circle{})
	return p.cast(ray{vectorOf(from), vectorOf(to), int64(fromZ), int64(toZ)})
}

// Slide gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those that
// it meets, and stays within the bounds: min x, min y, max x, max y. However far the goal is, it passes through no wall.
func (m *Map) Slide(from, goal Point, z int32, bounds [4]int32) Point {
	p := m.probe(Circle{Z: z})
	p.bounds = boundsOf(bounds)
	return p.slidePoint(vectorOf(from), p.bounds.clamp(vectorOf(goal))).point()
}

type ray struct {
	from, to   vector
	fromZ, toZ int64
}

func (p *probe) ray(from, to vector) ray { return ray{from, to, p.z, p.z} }

// touch is a ray meeting an edge, after before/whole of its length.
type touch struct {
	edge          *edge
	near          int64 // The sign of side where the ray came from.
	before, whole int64
	number        int32 // The edge's.
}

func (e *edge) touchedBy(r ray) (t touch, touches bool) {
	step := e.to.minus(e.from)
	start, end := step.cross(r.from.minus(e.from)), step.cross(r.to.minus(e.from))
	near := sign(start)
	if near == 0 {
		near = -e.inward // A ray that starts on the edge may leave the wall, and not enter it.
	}
	if near*end > 0 {
		return t, false
	}
	t = touch{edge: e, near: near, before: near * start, whole: near * (start - end)}
	heading := r.to.minus(r.from)
	return t, t.whole > 0 && heading.turn(e.from.minus(r.from))*heading.turn(e.to.minus(r.from)) <= 0 &&
		(e.height == 0 || compareProducts(r.toZ-r.fromZ, t.before, e.height-r.fromZ, t.whole) < 0) &&
		(e.height != 0 && r.fromZ >= e.height || e.locate(r.from) != inside)
}

func (t touch) compare(u touch) int { return compareProducts(t.before, u.whole, u.before, t.whole) }

// point is rounded towards the ray's start.
func (t touch) point(r ray) vector { return r.from.plus(r.to.minus(r.from).inward(t.before, t.whole)) }

// pushOut moves a point at right angles to the edge, until it is just on the near side.
func (t touch) pushOut(p vector) vector {
	step := t.edge.to.minus(t.edge.from)
	return p.plus(step.normal().times(t.near).outward(max(0, 1-t.near*step.cross(p.minus(t.edge.from))), step.dot(step)))
}

// firstTouches adds the edges that a ray meets first, in their order. There are several where it meets a corner.
func (p *probe) firstTouches(r ray, first []touch) []touch {
	line, around := swath{from: r.from, to: r.to}, boxOf(r.from, r.to)
	low, high := p.edgeGrid.rowsOf(line)
	row, onward := low, int64(1)
	if r.to.y < r.from.y {
		row, onward = high, -1
	}
	for ; low <= row && row <= high; row += onward {
		for _, thing := range p.edgeGrid.inRow(line, row) {
			if !thing.overlaps(&around) {
				continue
			}
			number := thing.number
			t, touches := p.edges[number].touchedBy(r)
			if !touches || !p.heeds(t.edge.solid) {
				continue
			}
			// An edge comes once for each of its cells. Ordering the few that touch is cheaper than ordering them all.
			t.number = number
			if len(first) == 0 || t.compare(first[0]) < 0 {
				first = append(first[:0], t)
				// Nothing beyond it can come first. The margin is for rounding.
				reached := swath{from: r.from, to: t.point(r), margin: 2}
				around = boxOf(reached.from, reached.to).grown(reached.margin)
				low, high = p.edgeGrid.rowsOf(reached)
			} else if i, known := slices.BinarySearchFunc(first, number, touch.order); !known && t.compare(first[0]) == 0 {
				first = slices.Insert(first, i, t)
			}
		}
	}
	return first
}

func (t touch) order(number int32) int { return int(t.number - number) }

func (p *probe) cast(r ray) (Contact, bool) {
	var room [4]touch
	first := p.firstTouches(r, room[:0])
	if len(first) == 0 {
		return Contact{}, false
	}
	return first[0].edge.contact(first[0].point(r)), true
}

// sees reports whether a level ray meets nothing.
func (p *probe) sees(from, to vector) bool {
	line, around, r := swath{from: from, to: to}, boxOf(from, to), p.ray(from, to)
	for row, last := p.edgeGrid.rowsOf(line); row <= last; row++ {
		for _, thing := range p.edgeGrid.inRow(line, row) {
			if !thing.overlaps(&around) {
				continue
			}
			if t, touches := p.edges[thing.number].touchedBy(r); touches && p.heeds(t.edge.solid) {
				return false
			}
		}
	}
	return true
}

func (p *probe) slidePoint(at, to vector) vector {
	heading := to.minus(at)
	for range maxLegs {
		var room [4]touch
		r := p.ray(at, to)
		touches := p.firstTouches(r, room[:0])
		if len(touches) == 0 {
			return to
		}
		// Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
		free := slices.IndexFunc(touches, func(t touch) bool { return len(touches) > 1 && p.sees(p.deflectPoint(r, t)) })
		at, to = p.deflectPoint(r, touches[max(free, 0)])
		if onward := to.minus(at); compareProducts(onward.x, heading.x, -onward.y, heading.y) <= 0 {
			break // It is in a corner, and would slide back out.
		}
	}
	return at
}

// deflectPoint gives the last free point of a ray, and its goal moved to the near side of the edge.
func (p *probe) deflectPoint(r ray, t touch) (stop, goal vector) {
	if stop = p.bounds.clamp(t.pushOut(t.point(r))); !p.sees(r.from, stop) {
		stop = r.from
	}
	return stop, p.bounds.clamp(t.pushOut(r.to))
}
