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

// Pose is an entity's height and facing as they are to be drawn, in a world of three dimensions.
type Pose struct {
	Z   float64
	Yaw float64 // From 0 up to 65,536, the full turn.
}

const fullTurn = 65536

// toward turns the short way round.
func (p Pose) toward(q Pose, share float64) Pose {
	yaw := p.Yaw + math.Remainder(q.Yaw-p.Yaw, fullTurn)*share
	return Pose{p.Z + (q.Z-p.Z)*share, yaw - fullTurn*math.Floor(yaw/fullTurn)}
}

func clamp(value, low, high float64) float64 {
	return min(max(value, low), high)
}
