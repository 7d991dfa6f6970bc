package aoi

import (
	"math"
	"math/bits"
)

// Point is a position, in the game's own units.
type Point struct{ X, Y int32 }

// Within reports whether q is no farther from p than distance. It is exact for all values.
func (p Point) Within(q Point, distance int64) bool {
	dx, dy := gap(p.X, q.X), gap(p.Y, q.Y)
	low, high := bits.Add64(dx*dx, dy*dy, 0)
	limitHigh, limitLow := bits.Mul64(uint64(distance), uint64(distance))
	return distance >= 0 && (high < limitHigh || high == limitHigh && low <= limitLow)
}

// Cell numbers one square of a grid: a position divided by the cell size, rounded down.
type Cell struct{ X, Y int32 }

// Sees reports whether other is c or one of the eight cells around it.
func (c Cell) Sees(other Cell) bool {
	return gap(c.X, other.X) <= 1 && gap(c.Y, other.Y) <= 1
}

func gap(a, b int32) uint64 {
	return uint64(int64(max(a, b)) - int64(min(a, b)))
}

// span is a run of cells along one axis, ends included. It is wider than a cell's number so that
// a loop over it ends at the edge of the plane.
type span struct{ first, last int64 }

func spanOf(first, last int64) span {
	return span{max(first, math.MinInt32), min(last, math.MaxInt32)}
}

func (s span) length() int64 { return s.last - s.first + 1 }

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}
