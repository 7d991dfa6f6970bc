package walls

import (
	"math"
	"math/rand/v2"
	"testing"
)

// tiles is a square of cells, some of them solid, each a wall of its own.
func tiles(random *rand.Rand, side, cell int32, solid float64) (list []Wall) {
	for y := range side {
		for x := range side {
			if random.Float64() < solid {
				list = append(list, rectangle(x*cell, y*cell, cell, cell))
			}
		}
	}
	return list
}

// rubble is triangles and thin walls at any angle, which may overlap.
func rubble(random *rand.Rand, count int, side int32) (list []Wall) {
	for range count {
		x, y, wall := random.Int32N(side), random.Int32N(side), Wall{}
		for range 2 + random.IntN(2) {
			wall.Points = append(wall.Points, [2]int32{x + random.Int32N(side/5), y + random.Int32N(side/5)})
		}
		list = append(list, wall)
	}
	return list
}

// terrain gives each kind of map in turn, about 640 units wide.
func terrain(seed uint64) (*rand.Rand, []Wall) {
	random := rand.New(rand.NewPCG(seed, 2))
	if seed%2 == 0 {
		return random, tiles(random, 20, 32, 0.2)
	}
	return random, rubble(random, 30, 560)
}

var terrainBounds = [4]int32{0, 0, 640, 640}

func anywhere(random *rand.Rand) Point { return point(random.Int32N(640), random.Int32N(640)) }

// clearance is the slow and obvious distance from a line to the nearest wall, in floats.
func clearance(list []Wall, from, to Point) float64 {
	at := func(x, y int32) complex128 { return complex(float64(x), float64(y)) }
	distance := func(p, a, b complex128) float64 {
		if a != b {
			a += (b - a) * complex(min(max(real((p-a)/(b-a)), 0), 1), 0)
		}
		return math.Hypot(real(p-a), imag(p-a))
	}
	side := func(p, a, b complex128) float64 { return real(b-a)*imag(p-a) - imag(b-a)*real(p-a) }
	least, p, q := math.Inf(1), at(from.X, from.Y), at(to.X, to.Y)
	for _, wall := range list {
		within := false
		for i, corner := range wall.Points {
			next := wall.Points[(i+1)%len(wall.Points)]
			a, b := at(corner[0], corner[1]), at(next[0], next[1])
			if side(p, a, b)*side(q, a, b) < 0 && side(a, p, q)*side(b, p, q) < 0 {
				return 0
			}
			least = min(least, distance(p, a, b), distance(q, a, b), distance(a, p, q), distance(b, p, q))
			within = within != ((imag(a) > imag(p)) != (imag(b) > imag(p)) && (imag(b) > imag(p)) == (side(p, a, b) > 0))
		}
		if within {
			return 0
		}
	}
	return least
}

const tiny = 1e-3

func TestCirclesSlide(t *testing.T) {
	seams := []Wall{rectangle(300, 0, 20, 100), rectangle(300, 100, 20, 100), rectangle(300, 200, 20, 900)}
	gap := func(width int32) []Wall { return []Wall{rectangle(300, -900, 20, 900), rectangle(300, width, 20, 900)} }
	water := rectangle(300, 0, 20, 900)
	water.Layer = 3
	for name, c := range map[string]struct {
		walls            []Wall
		from, step, want Point // After ten steps.
	}{
		"head on":                     {seams, point(0, 50), point(70, 0), point(284, 50)},
		"across seams":                {seams, point(284, 50), point(20, 20), point(284, 250)},
		"into a corner":               {append(seams, rectangle(0, 150, 300, 9)), point(250, 50), point(35, 35), point(284, 134)},
		"at a thin wall, at speed":    {[]Wall{rectangle(300, 0, 0, 900)}, point(0, 50), point(1e8, 0), point(284, 50)},
		"through a gap just its size": {gap(32), point(0, 16), point(70, 0), point(700, 16)},
		"at a gap a unit too narrow":  {gap(31), point(0, 16), point(70, 0), point(295, 16)},
		"out of adjoining walls":      {tiles(rand.New(rand.NewPCG(0, 0)), 3, 32, 1), point(50, 48), point(0, 0), point(112, 48)},
		"over a layer it ignores":     {[]Wall{water}, point(0, 50), point(70, 0), point(700, 50)},
	} {
		m, at := mapOf(t, c.walls...), c.from
		for range 10 {
			at = m.Move(Circle{At: at, Radius: 16, Ignores: 1 << 3}, point(at.X+c.step.X, at.Y+c.step.Y))
		}
		if !at.Within(c.want, 2) {
			t.Errorf("%s: it ends at %v, want %v", name, at, c.want)
		}
	}
}

func TestAPointGetsOutOfAdjoiningWalls(t *testing.T) {
	m, at := mapOf(t, tiles(rand.New(rand.NewPCG(0, 0)), 3, 32, 1)...), point(48, 48)
	for range 5 {
		at = m.Move(Circle{At: at}, point(at.X+5, at.Y))
	}
	if m.Contains(at, 0) {
		t.Errorf("it is still at %v", at)
	}
}

func TestNoCircleGetsIntoAWallOrOutOfAYardAtAnySpeed(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := []float64{200, 2000, maxCoordinate}[seed%3]
		list, ring := yard(random, size)
		m, within, moves := mapOf(t, list...), mapOf(t, ring), 0
		c := Circle{Radius: 1 + random.Int32N(min(int32(size)/15, MaxRadius))}
		for range 1000 {
			goal := leap(random, c.At)
			next := m.Move(c, goal)
			if clearance(list, next, next) < float64(c.Radius)-tiny || !within.Contains(next, 0) {
				t.Fatalf("seed %d: from %+v towards %v it came to %v", seed, c, goal, next)
			}
			if next != c.At {
				c.At, moves = next, moves+1
			}
		}
		if moves < 700 {
			t.Errorf("seed %d: it was stuck for %d steps of 1000", seed, 1000-moves)
		}
	}
}

func TestQueriesAgreeWithAScanOfAllWalls(t *testing.T) {
	for seed := range uint64(20) {
		random, list := terrain(seed)
		m := mapOf(t, list...)
		for range 300 {
			c, to := Circle{At: anywhere(random), Radius: random.Int32N(20)}, anywhere(random)
			differs := func(is bool, room float64) bool {
				return is != (room > max(float64(c.Radius), 2*tiny)-tiny)
			}
			if differs(m.Fits(c), clearance(list, c.At, c.At)) {
				t.Fatalf("seed %d: Fits(%+v) is %v", seed, c, m.Fits(c))
			}
			c.At = m.Free(c)
			contact, blocked := m.Sweep(c, to)
			if differs(!blocked, clearance(list, c.At, to)) || m.Clear(c, to) == blocked {
				t.Fatalf("seed %d: from %+v to %v, Sweep says %v and Clear %v", seed, c, to, blocked, m.Clear(c, to))
			}
			if blocked && (clearance(list[contact.Wall:][:1], contact.At, contact.At) > float64(c.Radius)+3 || c.Radius > 0 && !m.Fits(Circle{At: contact.At, Radius: c.Radius})) {
				t.Fatalf("seed %d: from %+v to %v, the sweep ends at %+v", seed, c, to, contact)
			}
		}
	}
}

func TestFreeGivesAboutTheNearestPlace(t *testing.T) {
	var got, best float64
	for seed := range uint64(10) {
		random, list := terrain(seed)
		m := mapOf(t, list...).Within(terrainBounds)
		for range 40 {
			c := Circle{At: anywhere(random), Radius: random.Int32N(20)}
			from := c.At
			if c.At = m.Free(c); !m.Fits(c) {
				t.Fatalf("seed %d: from %v, %+v does not fit", seed, from, c)
			}
			least := length(from, c.At)
			got += least
			for y := from.Y - int32(least); y <= from.Y+int32(least); y++ {
				for x := from.X - int32(least); x <= from.X+int32(least); x++ {
					if c.At = point(x, y); length(from, c.At) < least && m.Fits(c) {
						least = length(from, c.At)
					}
				}
			}
			best += least
		}
	}
	if got > 1.15*best {
		t.Errorf("they moved %.0f in all, and %.0f would do", got, best)
	}
}

func length(from Point, points ...Point) (sum float64) {
	for _, to := range points {
		sum, from = sum+math.Hypot(float64(to.X)-float64(from.X), float64(to.Y)-float64(from.Y)), to
	}
	return sum
}
