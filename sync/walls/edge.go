package walls

import "math/bits"

// segment is a straight line, ready for measuring distances from it.
type segment struct {
	from, to vector
	box      box
	// along is to − from, lengthened so that rounding its length up loses next to nothing.
	along       vector
	length, end int64 // Of along; and its product with to − from.
}

func segmentOf(from, to vector) segment {
	step := to.minus(from)
	along := step.times(1 << max(0, 23-bits.Len64(uint64(step.extent()))))
	if from == to {
		along.x = 1
	}
	return segment{from, to, boxOf(from, to), along, root(along.dot(along)-1) + 1, along.dot(step)}
}

// upTo cuts it off after so many units along its longer axis. It keeps its direction, though its end is rounded.
func (s segment) upTo(units int64) segment {
	step := s.to.minus(s.from)
	twice := step.times(2 * units).over(max(step.extent(), 1))
	step = twice.minus(twice.over(2))
	s.to, s.end = s.from.plus(step), s.along.dot(step)
	return s
}

// side is a point's distance from the line, times length. Its sign tells the two sides apart.
func (s *segment) side(p vector) int64 { return s.along.cross(p.minus(s.from)) }

// corner gives the end that is nearest to a point, unless the point is beside the segment.
func (s *segment) corner(p vector) (corner vector, nearest bool) {
	ahead := s.along.dot(p.minus(s.from))
	if ahead <= 0 {
		return s.from, true
	}
	return s.to, ahead >= s.end
}

// foot is about the nearest point to p.
func (s *segment) foot(p vector) vector {
	if corner, nearest := s.corner(p); nearest {
		return corner
	}
	return s.from.plus(s.to.minus(s.from).inward(s.along.dot(p.minus(s.from)), s.end))
}

// cuts reports whether the segment is nearer to a point than radius.
func (s *segment) cuts(p vector, radius int64) bool {
	if corner, nearest := s.corner(p); nearest {
		return p.minus(corner).shorter(radius)
	}
	side := s.side(p)
	return max(side, -side) < radius*s.length
}

// blocks reports whether the segment comes nearer to a way than radius.
func (s *segment) blocks(way *segment, radius int64) bool {
	if !s.box.overlaps(way.box.grown(radius - 1)) {
		return false
	}
	a, b, width := way.side(s.from), way.side(s.to), radius*way.length
	if min(a, b) >= width || max(a, b) <= -width {
		return false
	}
	return (a < 0) != (b < 0) && sign(s.side(way.from))*sign(s.side(way.to)) < 0 ||
		way.cuts(s.from, radius) || way.cuts(s.to, radius) || s.cuts(way.from, radius) || s.cuts(way.to, radius)
}

// pushOut moves a point at right angles to the line, until it is at least radius away on one side.
func (s *segment) pushOut(p vector, side, radius int64) vector {
	return p.plus(s.to.minus(s.from).normal().times(side).outward(max(0, radius*s.length-side*s.side(p)), s.end))
}

// edge is one side of a wall.
type edge struct {
	segment
	*solid
}

// solid is a Wall, ready for queries.
type solid struct {
	index   int
	height  int64
	layer   uint32 // As a bit.
	door    int32  // Its number, or −1.
	outline []edge
	area    box
	// inward is the sign that an edge's side gives within the wall. It is 0 for a wall with no area.
	inward int64
}

type place int

const (
	outside place = iota
	onOutline
	inside
)

// locate counts the edges that lie to one side of a point, so it also serves an outline that crosses itself.
func (s *solid) locate(p vector) place {
	if !s.area.holds(p) {
		return outside
	}
	within := false
	for i := range s.outline {
		e := &s.outline[i]
		side := e.side(p)
		if side == 0 && e.box.holds(p) {
			return onOutline
		}
		if rises := e.to.y > p.y; rises != (e.from.y > p.y) && rises == (side > 0) {
			within = !within
		}
	}
	if within {
		return inside
	}
	return outside
}
