package walls

import (
	"cmp"
	"math/bits"

	"github.com/douki/douki/aoi"
)

type vector struct{ x, y int64 }

func vectorOf(p aoi.Point) vector      { return vector{int64(p.X), int64(p.Y)} }
func (v vector) point() aoi.Point      { return aoi.Point{X: int32(v.x), Y: int32(v.y)} }
func (v vector) minus(w vector) vector { return vector{v.x - w.x, v.y - w.y} }

// turn is the sign of the cross product.
func (v vector) turn(w vector) int { return compareProducts(v.x, w.y, v.y, w.x) }

type path struct {
	from, to   vector
	fromZ, toZ int64
}

// edge is one side of a wall.
type edge struct {
	from, to     vector
	height       int64
	wall, number int
	// inward is the sign that side gives within the wall. It is 0 for a wall with no area.
	inward int
}

func outlineOf(wall Wall, index, firstNumber int) (outline []edge) {
	var area int64
	for i, point := range wall.Points {
		next := wall.Points[(i+1)%len(wall.Points)]
		from, to := vector{int64(point[0]), int64(point[1])}, vector{int64(next[0]), int64(next[1])}
		if area += from.x*to.y - from.y*to.x; from != to {
			outline = append(outline, edge{from: from, to: to, height: int64(wall.Height), wall: index, number: firstNumber + len(outline)})
		}
	}
	for i := range outline {
		outline[i].inward = cmp.Compare(area, 0)
	}
	return outline
}

// side is a point's distance from the edge's line, times the edge's length. Its sign tells the two sides apart.
func (e *edge) side(p vector) int64 {
	return (e.to.x-e.from.x)*(p.y-e.from.y) - (e.to.y-e.from.y)*(p.x-e.from.x)
}

// touch is a path meeting an edge, after before/whole of its length.
type touch struct {
	edge          *edge
	near          int64 // The sign of side where the path came from.
	before, whole int64
}

func (e *edge) touchedBy(p path) (t touch, touches bool) {
	start, end := e.side(p.from), e.side(p.to)
	// A path that starts on the edge may leave the wall, and not enter it.
	near := int64(cmp.Or(cmp.Compare(start, 0), -e.inward))
	t = touch{e, near, near * start, near * (start - end)}
	heading := p.to.minus(p.from)
	reaches := near*end <= 0 && t.whole > 0 && heading.turn(e.from.minus(p.from))*heading.turn(e.to.minus(p.from)) <= 0
	return t, reaches && (e.height == 0 || compareProducts(p.toZ-p.fromZ, t.before, e.height-p.fromZ, t.whole) < 0)
}

func (t touch) compare(u touch) int { return compareProducts(t.before, u.whole, u.before, t.whole) }

// point is rounded towards the path's start.
func (t touch) point(p path) vector {
	x, _ := scale(p.to.x-p.from.x, t.before, t.whole)
	y, _ := scale(p.to.y-p.from.y, t.before, t.whole)
	return vector{p.from.x + x, p.from.y + y}
}

// pushOut moves a point at right angles to the edge, until it is just on the near side.
func (t touch) pushOut(p vector) vector {
	depth := 1 - t.near*t.edge.side(p)
	if depth <= 0 {
		return p
	}
	along := t.edge.to.minus(t.edge.from)
	_, x := scale(-t.near*along.y, depth, along.x*along.x+along.y*along.y)
	_, y := scale(t.near*along.x, depth, along.x*along.x+along.y*along.y)
	return vector{p.x + x, p.y + y}
}

type place int

const (
	outside place = iota
	onOutline
	inside
)

// locate counts the edges that lie to one side of a point, so it also serves an outline that crosses itself.
func locate(outline []edge, p vector) place {
	within := false
	for i := range outline {
		e := &outline[i]
		side := e.side(p)
		if side == 0 && boxOf(e.from, e.to).clamp(p) == p {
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

// compareProducts compares a×b with c×d, in 128 bits.
func compareProducts(a, b, c, d int64) int {
	product := func(a, b int64) (int64, uint64) {
		high, low := bits.Mul64(uint64(a), uint64(b))
		return int64(high) - a>>63&b - b>>63&a, low
	}
	high, low := product(a, b)
	otherHigh, otherLow := product(c, d)
	return cmp.Or(cmp.Compare(high, otherHigh), cmp.Compare(low, otherLow))
}

// scale gives n×times/over, rounded towards zero and away from it. Only n may be negative.
func scale(n, times, over int64) (down, up int64) {
	high, low := bits.Mul64(uint64(max(n, -n)), uint64(times))
	quotient, remainder := bits.Div64(high, low, uint64(over))
	sign := int64(cmp.Compare(n, 0))
	return sign * int64(quotient), sign * int64(quotient+min(remainder, 1))
}
