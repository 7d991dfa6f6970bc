package walls

import (
	"math"
	"slices"
)

// maxStride is the longest way of a circle that is measured in one piece.
const maxStride = 1 << 24

// Circle is the shape of whatever moves. With no radius it is a point, and its sweep is a ray.
type Circle struct {
	At     Point
	Radius int32
	// Z is its height. It passes over a wall that is no higher.
	Z int32
	// Ignores has bit n set if it passes through the walls and bodies of layer n.
	Ignores uint32
}

// Fits reports whether a circle is within the bounds and overlaps no wall. It may touch one.
func (m *Map) Fits(c Circle) bool {
	p := m.probe(c)
	return p.fits(vectorOf(c.At))
}

// Free gives the nearest place where a circle fits. If it fits nowhere, it stays.
func (m *Map) Free(c Circle) Point {
	p := m.probe(c)
	return p.free(vectorOf(c.At)).point()
}

// Move gives where a circle ends up that heads for a goal. It slides along the walls that it meets, and passes through none
// at any speed. One that does not fit is freed first. A point moves as by Slide, and is freed if that stops it inside a wall.
func (m *Map) Move(c Circle, goal Point) Point {
	p := m.probe(c)
	return p.move(vectorOf(c.At), vectorOf(goal)).point()
}

// Clear reports whether a circle can go straight to a place. For a point, that is a line of sight.
func (m *Map) Clear(c Circle, to Point) bool {
	p := m.probe(c)
	return p.clear(vectorOf(c.At), vectorOf(to))
}

// Sweep gives the first wall that a circle meets on its straight way to a place.
func (m *Map) Sweep(c Circle, to Point) (Contact, bool) {
	p := m.probe(c)
	if p.radius == 0 {
		return p.cast(p.ray(vectorOf(c.At), vectorOf(to)))
	}
	if stop, e := p.sweep(vectorOf(c.At), vectorOf(to)); e != nil {
		return e.contact(stop), true
	}
	return Contact{}, false
}

// probe is a Map as circles of one kind meet it.
type probe struct {
	*layout
	open      []bool
	bounds    box // Of the centre.
	radius, z int64
	ignores   uint32
}

func (c *Circle) radius() int64 { return int64(min(max(c.Radius, 0), MaxRadius)) }

func (m *Map) probe(c Circle) probe {
	m = m.orEmpty()
	return probe{m.layout, m.open, m.bounds.shrunk(c.radius()), c.radius(), int64(c.Z), c.Ignores}
}

func (p *probe) heeds(s *solid) bool {
	return s.layer&p.ignores == 0 && (s.door < 0 || !p.open[s.door])
}
func (p *probe) meets(s *solid) bool { return p.heeds(s) && (s.height == 0 || p.z < s.height) }

// near appends the edges that may be in a swath, in order and each once.
func (p *probe) near(s swath, to []int32) []int32 {
	to = p.edgeGrid.gather(s, to)
	slices.Sort(to)
	return slices.Compact(to)
}

// blockers appends the edges that are in the circle's way, in order.
func (p *probe) blockers(from, to vector, found []int32) []int32 {
	way := segmentOf(from, to)
	return slices.DeleteFunc(p.near(swath{from, to, p.radius, false}, found), func(number int32) bool {
		return !p.edges[number].blocks(&way, p.radius) || !p.meets(p.edges[number].solid)
	})
}

func (p *probe) contains(at vector) bool {
	around := box{at, at}
	for _, thing := range p.solidGrid.at(at) {
		if s := &p.solids[thing.number]; thing.overlaps(&around) && s.locate(at) != outside && p.meets(s) {
			return true
		}
	}
	return false
}

// isBare reports whether there are only the bounds. A crowd on such a map would spend a third of its step looking for walls.
func (l *layout) isBare() bool { return len(l.solids) == 0 }

func (p *probe) fits(at vector) bool {
	return p.bounds.holds(at) && (p.isBare() || p.clear(at, at) && !p.contains(at))
}

func (p *probe) clear(from, to vector) bool {
	if p.isBare() {
		return true
	} else if p.radius == 0 {
		return p.sees(from, to)
	}
	if step := to.minus(from); step.extent() > maxStride {
		middle := from.plus(step.over(2))
		return p.clear(from, middle) && p.clear(middle, to)
	}
	var way segment // Most steps come near no wall, and never need it.
	line, around := swath{from, to, p.radius, false}, boxOf(from, to).grown(p.radius-1)
	for row, last := p.edgeGrid.rowsOf(line); row <= last; row++ {
		for _, thing := range p.edgeGrid.inRow(line, row) {
			if !thing.overlaps(&around) {
				continue
			}
			if way.length == 0 {
				way = segmentOf(from, to)
			}
			if e := &p.edges[thing.number]; e.blocks(&way, p.radius) && p.meets(e.solid) {
				return false
			}
		}
	}
	return true
}

// sweep gives the last place on a way that the circle comes to, and the edge that stops it there.
func (p *probe) sweep(from, to vector) (vector, *edge) {
	step := to.minus(from)
	if step.extent() > maxStride {
		middle := from.plus(step.over(2))
		if stop, e := p.sweep(from, middle); e != nil {
			return stop, e
		}
		return p.sweep(middle, to)
	}
	var room [64]int32
	blockers := p.blockers(from, to, room[:0])
	if len(blockers) == 0 {
		return to, nil
	}
	// Halving finds the last whole unit that is clear, where solving for it would need roots of 100 bits.
	whole, low := segmentOf(from, to), int64(0)
	blocked := whole
	for high := step.extent(); high-low > 1; {
		middle := (low + high) / 2
		way := whole.upTo(middle)
		if slices.ContainsFunc(blockers, func(number int32) bool { return p.edges[number].blocks(&way, p.radius) }) {
			high, blocked = middle, way
		} else {
			low = middle
		}
	}
	stop := whole.upTo(low).to
	for back := int64(1); stop != from && !p.clear(stop, stop); back *= 2 {
		stop = whole.upTo(max(0, low-back)).to // Rounding put it into a wall that the way grazes.
	}
	// At a seam between walls, the face is nearer than the corners that lie in it.
	var first *edge
	least := int64(math.MaxInt64)
	for _, number := range blockers {
		if e := &p.edges[number]; e.blocks(&blocked, p.radius) && e.distance(stop) < least {
			first, least = e, e.distance(stop)
		}
	}
	return stop, first
}

// distance is in fine units.
func (s *segment) distance(p vector) int64 {
	if corner, nearest := s.corner(p); nearest {
		return p.distance(corner)
	}
	distance, _ := scale(s.side(p), fine, s.length)
	return max(distance, -distance)
}

func (p *probe) move(at, goal vector) vector {
	if goal = p.bounds.clamp(goal); p.isBare() && p.bounds.holds(at) {
		return goal
	}
	if p.radius == 0 {
		if at = p.slidePoint(at, goal); at != goal {
			return p.free(at)
		}
		return at
	}
	if p.walksStraight(at, goal) {
		return goal
	}
	return p.slide(p.free(at), goal.minus(p.bounds.clamp(at)))
}

// walksStraight reports whether a circle fits, and meets no wall on its way to a goal. It then fits there too, but for the bounds.
func (p *probe) walksStraight(at, goal vector) bool {
	return p.bounds.holds(at) && (p.isBare() || p.clear(at, goal) && !p.contains(at))
}

// slide takes a circle that fits.
func (p *probe) slide(at, step vector) vector {
	if step.extent() > maxStride {
		return p.slide(p.slide(at, step.over(2)), step.minus(step.over(2)))
	}
	to := p.bounds.clamp(at.plus(step))
	for range maxLegs {
		var e *edge
		if at, e = p.sweep(at, to); e == nil {
			break
		}
		if corner, nearest := e.corner(at); nearest {
			away := at.minus(corner)
			to = to.plus(away.outward(max(0, at.minus(to).dot(away)), max(1, away.dot(away))))
		} else {
			to = e.pushOut(to, sign(e.side(at)), p.radius)
		}
		if to = p.bounds.clamp(to); to.minus(at).dot(step) <= 0 {
			break // It is in a corner, and would slide back out.
		}
	}
	return at
}

func (p *probe) free(at vector) vector {
	if at = p.bounds.clamp(at); p.fits(at) {
		return at
	}
	return p.dislodge(at)
}

// dislodge tries places beside ever more distant edges, until none that is left could be nearer than the best.
func (p *probe) dislodge(at vector) vector {
	wide := *p
	wide.radius = max(p.radius, 1)
	best, least, buried := at, int64(math.MaxInt64), p.contains(at)
	try := func(place vector) {
		if at.distance(place) >= least {
			return
		}
		place = wide.settle(place)
		cost := at.distance(place)
		if !buried && !p.sees(at, place) {
			cost *= 8 // It should stay on its own side of a thin wall.
		}
		if cost < least && p.fits(place) {
			best, least = place, cost
		}
	}
	try(at)
	for reach, tried := 2*wide.radius, int64(-1); tried < 4*maxCoordinate && least > (tried-wide.radius)*fine; reach, tried = 2*reach, reach {
		for _, number := range p.near(square(at, reach), nil) {
			e, around := &p.edges[number], box{at, at}
			if !p.meets(e.solid) || !e.box.overlaps(around.grown(reach)) || e.box.overlaps(around.grown(tried)) && tried >= 0 {
				continue
			}
			try(e.pushOut(e.foot(at), 1, wide.radius))
			try(e.pushOut(e.foot(at), -1, wide.radius))
			for sector := range sectors {
				try(e.from.plus(octagon(sector, wide.radius)))
			}
		}
	}
	return best
}

// settle pushes a circle out of the edges that it overlaps, one after another. It may not succeed.
func (p *probe) settle(at vector) vector {
	var room [64]int32
	for range 2 * maxLegs {
		at = p.bounds.clamp(at)
		var e *edge
		for _, number := range p.blockers(at, at, room[:0]) {
			if other := &p.edges[number]; e == nil || other.distance(at) < e.distance(at) {
				e = other
			}
		}
		if e == nil {
			break
		}
		if corner, nearest := e.corner(at); nearest && corner != at {
			at = corner.plus(at.minus(corner).outward(p.radius*fine, at.distance(corner)))
		} else {
			at = e.pushOut(at, sign(e.side(at))|1, p.radius)
		}
	}
	return at
}
