package walls

import (
	"cmp"
	"math"
	"math/bits"
)

const (
	// fine is the parts of a unit in which lengths are summed and bodies are pushed.
	fine = 256
	// one is the length of a direction.
	one = 1 << 14
)

// vector is wide enough for any product here. Outside compareProducts and scale, all stay within 2⁵³, for TypeScript's sake.
type vector struct{ x, y int64 }

func vectorOf(p Point) vector         { return vector{int64(p.X), int64(p.Y)} }
func (v vector) point() Point         { return Point{X: int32(v.x), Y: int32(v.y)} }
func (v vector) plus(w vector) vector { return vector{v.x + w.x, v.y + w.y} }

func (v vector) minus(w vector) vector { return vector{v.x - w.x, v.y - w.y} }
func (v vector) times(n int64) vector  { return vector{v.x * n, v.y * n} }
func (v vector) over(n int64) vector   { return vector{v.x / n, v.y / n} }
func (v vector) dot(w vector) int64    { return v.x*w.x + v.y*w.y }
func (v vector) cross(w vector) int64  { return v.x*w.y - v.y*w.x }
func (v vector) normal() vector        { return vector{-v.y, v.x} }

// extent is the longer of its two parts.
func (v vector) extent() int64 { return max(v.x, -v.x, v.y, -v.y) }

// turn is the sign of the cross product, at any size.
func (v vector) turn(w vector) int {
	if max(v.extent(), w.extent()) < 1<<31 {
		return int(sign(v.cross(w)))
	}
	return compareProducts(v.x, w.y, v.y, w.x)
}

// shorter reports whether it is shorter than a length of at most 2²⁶.
func (v vector) shorter(length int64) bool { return v.extent() < length && v.dot(v) < length*length }

// length is rounded down. A long vector's is right to one part in a million.
func (v vector) length() int64 {
	shift := 0
	for ; v.extent() >= 1<<25; shift += 4 {
		v.x, v.y = v.x/16, v.y/16
	}
	return root(v.x*v.x+v.y*v.y) << shift
}

// within is length() <= reach, without the root for one that is far longer.
func (v vector) within(reach int64) bool { return v.extent() <= 2*reach && v.length() <= reach }

// distance is in fine units.
func (v vector) distance(w vector) int64 { return w.minus(v).times(fine).length() }

// direction has the length one, unless v is zero.
func (v vector) direction() vector {
	for v.extent() >= 1<<25 {
		v = v.over(16)
	}
	if v.extent() < one {
		v = v.times(1024)
	}
	return v.times(one).over(max(v.length(), 1))
}

// stride shortens it to what a circle goes in one piece.
func (v vector) stride() vector {
	for v.extent() > maxStride {
		v = v.over(2)
	}
	return v
}

// outward gives v×times/over, rounded away from zero.
func (v vector) outward(times, over int64) vector {
	_, x := scale(v.x, times, over)
	_, y := scale(v.y, times, over)
	return vector{x, y}
}

// inward gives v×times/over, rounded towards zero.
func (v vector) inward(times, over int64) vector {
	x, _ := scale(v.x, times, over)
	y, _ := scale(v.y, times, over)
	return vector{x, y}
}

// root is rounded down. IEEE 754 makes it exact below 2⁵².
func root(n int64) int64 { return int64(math.Sqrt(float64(n))) }

func sign(n int64) int64 { return int64(cmp.Compare(n, 0)) }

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
	return sign(n) * int64(quotient), sign(n) * int64(quotient+min(remainder, 1))
}

type box struct{ low, high vector }

var wholePlane = [4]int32{math.MinInt32, math.MinInt32, math.MaxInt32, math.MaxInt32}

func boxOf(a, b vector) box {
	return box{vector{min(a.x, b.x), min(a.y, b.y)}, vector{max(a.x, b.x), max(a.y, b.y)}}
}

func boundsOf(b [4]int32) box {
	return box{vector{int64(b[0]), int64(b[1])}, vector{int64(b[2]), int64(b[3])}}
}

func (b box) with(c box) box { return box{boxOf(b.low, c.low).low, boxOf(b.high, c.high).high} }

func (b box) grown(by int64) box {
	return box{vector{b.low.x - by, b.low.y - by}, vector{b.high.x + by, b.high.y + by}}
}

// shrunk stops at the middle.
func (b box) shrunk(by int64) box {
	half := b.high.minus(b.low).over(2)
	margin := vector{min(by, half.x), min(by, half.y)}
	return box{b.low.plus(margin), b.high.minus(margin)}
}

func (b box) overlaps(c box) bool {
	return b.low.x <= c.high.x && c.low.x <= b.high.x && b.low.y <= c.high.y && c.low.y <= b.high.y
}

func (b box) holds(v vector) bool { return b.overlaps(box{v, v}) }

func (b box) clamp(v vector) vector {
	return vector{min(max(v.x, b.low.x), b.high.x), min(max(v.y, b.low.y), b.high.y)}
}
