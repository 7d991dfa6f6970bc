package smooth

import (
	"math"
	"slices"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

var wholePlane = [4]int32{math.MinInt32, math.MinInt32, math.MaxInt32, math.MaxInt32}

// body is the player's own entity as the walls meet it.
type body struct {
	bounds    [4]int32
	radius, z int32
	// open is kept apart from the walls, since doors may open before the game has fetched those.
	// A change replaces it, so that a predictor can be copied and compared.
	open  *[]int32
	given *walls.Map
	walls *walls.Map // The same with the bounds and the doors. Nil for a point with no walls.
}

func (b *body) setWalls(m *walls.Map) {
	if b.given, b.walls = m, nil; m != nil || b.radius > 0 {
		b.walls = m.Within(b.bounds).WithOpen(b.openDoors())
	}
}

func (b *body) openDoors() []int32 {
	if b.open == nil {
		return nil
	}
	return *b.open
}

func (b *body) receive(update *wire.World) {
	if update.Radius == nil && len(update.Opened)+len(update.Closed) == 0 {
		return
	}
	if update.Radius != nil {
		b.radius = int32(*update.Radius)
	}
	open := slices.DeleteFunc(slices.Clone(b.openDoors()), func(door int32) bool {
		return slices.Contains(update.Closed, uint32(door)) || slices.Contains(update.Opened, uint32(door))
	})
	for _, door := range update.Opened {
		open = append(open, int32(door))
	}
	b.open = &open
	b.setWalls(b.given)
}

// slide is the server's, on whole units. It keeps the fraction, which rounds to the same place again.
func (b *body) slide(from, to Point) Point {
	low, high := pointAt(b.bounds[0], b.bounds[1]), pointAt(b.bounds[2], b.bounds[3])
	if to = (Point{clamp(to.X, low.X, high.X), clamp(to.Y, low.Y, high.Y)}); b.walls == nil {
		return to
	}
	goal := walls.Point{X: coordinate(to.X), Y: coordinate(to.Y)}
	reached := b.walls.Move(walls.Circle{At: walls.Point{X: coordinate(from.X), Y: coordinate(from.Y)}, Radius: b.radius, Z: b.z}, goal)
	return to.plus(pointAt(reached.X, reached.Y).minus(pointAt(goal.X, goal.Y)))
}
