package smooth

import "math"

// Point is a position on screen, in world units. Its floats are for drawing, not for lockstep state.
type Point struct {
	X, Y float64
}

func pointAt(x, y int32) Point {
	return Point{float64(x), float64(y)}
}

func (p Point) plus(q Point) Point {
	return Point{p.X + q.X, p.Y + q.Y}
}

func (p Point) minus(q Point) Point {
	return Point{p.X - q.X, p.Y - q.Y}
}

func (p Point) times(factor float64) Point {
	return Point{p.X * factor, p.Y * factor}
}

func (p Point) length() float64 {
	return math.Hypot(p.X, p.Y)
}

func clamp(value, low, high float64) float64 {
	return min(max(value, low), high)
}
