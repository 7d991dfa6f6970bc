package tiled

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// farthest is the limit of a wall's corner, checked here so that the error can name the object.
const farthest = 1 << 24

type point struct {
	X float64 `json:"x" xml:"x,attr"`
	Y float64 `json:"y" xml:"y,attr"`
}

// placing is an affine transform: where the unit vectors and the origin go.
type placing struct{ x, y, origin point }

func shift(x, y float64) placing { return placing{point{1, 0}, point{0, 1}, point{x, y}} }
func scale(x, y float64) placing { return placing{x: point{x, 0}, y: point{0, y}} }

// turn is clockwise on the screen.
func turn(degrees float64) placing {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return placing{x: point{cos, sin}, y: point{-sin, cos}}
}

func (t placing) of(p point) point {
	return point{t.origin.X + p.X*t.x.X + p.Y*t.y.X, t.origin.Y + p.X*t.x.Y + p.Y*t.y.Y}
}

func (t placing) then(steps ...placing) placing {
	for _, next := range steps {
		linear := placing{x: next.x, y: next.y}
		t = placing{linear.of(t.x), linear.of(t.y), next.of(t.origin)}
	}
	return t
}

// shape is a polygon, or a polyline if it is open.
type shape struct {
	points points
	open   bool
}

func (s shape) placed(t placing) shape {
	moved := make(points, len(s.points))
	for i, p := range s.points {
		moved[i] = t.of(p)
	}
	return shape{moved, s.open}
}

// corners rounds a shape to whole units.
func (s shape) corners() ([][2]int32, error) {
	var corners [][2]int32
	for _, p := range s.points {
		x, y := round(p.X), round(p.Y)
		if inRange := math.Abs(x) <= farthest && math.Abs(y) <= farthest; !inRange {
			return nil, fmt.Errorf("the corner %g, %g is further than %d from the origin", x, y, farthest)
		}
		corners = append(corners, [2]int32{int32(x), int32(y)})
	}
	return corners, nil
}

// round takes halves upwards, also those that a rotation has left a hair short, so that walls which meet still do.
func round(n float64) float64 { return math.Floor(n + 0.5 + 1e-6) }

func rectangle(width, height float64) shape {
	return shape{points: points{{0, 0}, {width, 0}, {width, height}, {0, height}}}
}

// rounded is a rectangle whose corners are quarters of an ellipse. It is within half a unit of the curve, up to a radius of 1,600.
func rounded(width, height, radiusX, radiusY float64) (s shape) {
	steps := 2
	for steps < 32 && max(radiusX, radiusY)*(1-math.Cos(math.Pi/4/float64(steps))) > 0.5 {
		steps++
	}
	centres := points{{width - radiusX, height - radiusY}, {radiusX, height - radiusY}, {radiusX, radiusY}, {width - radiusX, radiusY}}
	for quarter, centre := range centres {
		for step := range steps + 1 {
			sin, cos := math.Sincos(math.Pi / 2 * (float64(quarter) + float64(step)/float64(steps)))
			s.points = append(s.points, point{centre.X + radiusX*cos, centre.Y + radiusY*sin})
		}
	}
	s.points = slices.CompactFunc(s.points, func(a, b point) bool { return math.Hypot(a.X-b.X, a.Y-b.Y) < 1e-6 })
	if height == 2*radiusY {
		s.points = s.points[:len(s.points)-1] // It is the first again.
	}
	return s
}

// box is an upright rectangle.
type box struct {
	low, high [2]int32
	height    int32
}

func boxAround(corners [][2]int32) box {
	b := box{low: corners[0], high: corners[0]}
	for _, c := range corners {
		for axis := range c {
			b.low[axis], b.high[axis] = min(b.low[axis], c[axis]), max(b.high[axis], c[axis])
		}
	}
	return b
}

func (b box) corners() [][2]int32 {
	return [][2]int32{b.low, {b.high[0], b.low[1]}, b.high, {b.low[0], b.high[1]}}
}

func isBox(c [][2]int32) bool {
	return len(c) == 4 && (c[0][1] == c[1][1] && c[1][0] == c[2][0] && c[2][1] == c[3][1] && c[3][0] == c[0][0] ||
		c[0][0] == c[1][0] && c[1][1] == c[2][1] && c[2][0] == c[3][0] && c[3][1] == c[0][1])
}

// merge joins boxes into rows, and rows of one width into blocks.
func merge(boxes []box) []box {
	for along := range 2 {
		across := 1 - along
		byLane := func(a, b box) int {
			return cmp.Or(cmp.Compare(a.height, b.height), cmp.Compare(a.low[across], b.low[across]), cmp.Compare(a.high[across], b.high[across]))
		}
		slices.SortFunc(boxes, func(a, b box) int { return cmp.Or(byLane(a, b), cmp.Compare(a.low[along], b.low[along])) })
		joined := boxes[:0]
		for _, b := range boxes {
			if last := len(joined) - 1; last >= 0 && byLane(joined[last], b) == 0 && b.low[along] <= joined[last].high[along] {
				joined[last].high[along] = max(joined[last].high[along], b.high[along])
			} else {
				joined = append(joined, b)
			}
		}
		boxes = joined
	}
	return boxes
}
