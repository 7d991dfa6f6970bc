package load

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/walls"
)

const (
	// paceShare of max_speed leaves room for rounding and for moves that arrive bunched.
	paceShare      = 0.9
	maxTurnRadians = 0.3 // In one step.
	fullSteer      = 1000
	maxTurns       = 16 // From walls, in one step.
)

// Walker wanders without stopping and bounces off the bounds, so a crowd that starts evenly spread stays so.
type Walker struct {
	x, y, heading float64
	stride        float64
	bounds        [4]int32
	random        *rand.Rand
	// Walls, if set, turn it back.
	Walls *walls.Map
}

// NewWalker walks the world of a config. The same seed gives the same path.
func NewWalker(c config.Match, at aoi.Point, seed uint64) *Walker {
	speed := cmp.Or(c.World.MaxSpeed, c.World.CellSize)
	w := &Walker{stride: paceShare * float64(speed) / float64(c.TickRate), bounds: c.World.Bounds, random: rand.New(rand.NewPCG(seed, 0))}
	w.heading = 2 * math.Pi * w.random.Float64()
	w.Place(at)
	return w
}

// Place puts the walker somewhere else.
func (w *Walker) Place(at aoi.Point) { w.x, w.y = float64(at.X), float64(at.Y) }

// At is where the walker is.
func (w *Walker) At() aoi.Point {
	return aoi.Point{X: int32(math.Round(w.x)), Y: int32(math.Round(w.y))}
}

// Step walks for one tick.
func (w *Walker) Step() aoi.Point {
	x, y, from := w.x, w.y, w.At()
	for range maxTurns {
		if to := w.stroll(); w.Walls == nil || w.Walls.Clear(walls.Circle{At: from}, to) {
			return to
		}
		w.x, w.y, w.heading = x, y, 2*math.Pi*w.random.Float64()
	}
	return from
}

func (w *Walker) stroll() aoi.Point {
	dy, dx := math.Sincos(w.heading + maxTurnRadians*(2*w.random.Float64()-1))
	w.x, dx = w.advance(w.x, dx, w.bounds[0], w.bounds[2])
	w.y, dy = w.advance(w.y, dy, w.bounds[1], w.bounds[3])
	w.heading = math.Atan2(dy, dx)
	return w.At()
}

func (w *Walker) advance(position, direction float64, low, high int32) (newPosition, newDirection float64) {
	if next := position + direction*w.stride; next < float64(low) || next > float64(high) {
		direction = -direction
	}
	return min(max(position+direction*w.stride, float64(low)), float64(high)), direction
}

// Direction is that of the last step, as a Steer gives it.
func (w *Walker) Direction() (dx, dy int32) {
	sin, cos := math.Sincos(w.heading)
	return int32(fullSteer * cos), int32(fullSteer * sin)
}
