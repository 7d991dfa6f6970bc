package walls

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/douki/douki/aoi"
)

var (
	update = flag.Bool("update", false, "rewrite the files in testdata")
	seeds  = flag.Uint64("seeds", 2, "on how many maps the three languages are compared")
)

func point(x, y int32) aoi.Point { return aoi.Point{X: x, Y: y} }

func rectangle(x, y, width, height int32) Wall {
	return Wall{Points: [][2]int32{{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}}
}

func mapOf(t testing.TB, list ...Wall) *Map {
	m, err := New(list)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSlides(t *testing.T) {
	low := rectangle(300, 0, 20, 900)
	low.Height = 50
	tiles := []Wall{rectangle(300, 0, 20, 100), rectangle(300, 100, 20, 100), rectangle(300, 200, 20, 900)}
	valley := []Wall{{Points: [][2]int32{{-900, -300}, {0, 0}, {900, -300}, {0, 500}}}}
	for name, c := range map[string]struct {
		walls      []Wall
		from, step aoi.Point
		z          int32
		want       aoi.Point // After ten steps.
	}{
		"head on":                {tiles, point(0, 50), point(70, 0), 0, point(299, 50)},
		"exactly across a seam":  {tiles, point(299, 99), point(20, 20), 0, point(299, 299)},
		"into a corner":          {append(tiles, rectangle(0, 150, 300, 9)), point(250, 50), point(35, 35), 0, point(299, 149)},
		"round the end":          {tiles[:1], point(299, 50), point(20, 20), 0, point(439, 250)},
		"at a wall of no width":  {[]Wall{rectangle(300, 0, 0, 900)}, point(0, 50), point(1e8, 0), 0, point(299, 50)},
		"out of a wall":          {tiles, point(310, 50), point(-5, 0), 0, point(260, 50)},
		"from the outline, in":   {tiles, point(300, 50), point(99, 0), 0, point(299, 50)},
		"below a wall's height":  {[]Wall{low}, point(0, 50), point(70, 0), 49, point(299, 50)},
		"at a wall's height":     {[]Wall{low}, point(0, 50), point(70, 0), 50, point(700, 50)},
		"to rest in a valley":    {valley, point(-30, -60), point(0, 50), 0, point(0, -1)},
		"with no walls, as told": {nil, point(0, 0), point(7, -3), 0, point(70, -30)},
	} {
		m, at := mapOf(t, c.walls...), c.from
		for range 10 {
			at = m.Slide(at, point(at.X+c.step.X, at.Y+c.step.Y), c.z, wholePlane)
		}
		if !at.Within(c.want, 1) {
			t.Errorf("%s: it ends at %v, want %v", name, at, c.want)
		}
	}
}

// yard is a closed ring of thin, slanted walls, with some shapes that may cross themselves inside it.
func yard(random *rand.Rand, radius float64) (list []Wall, ring Wall) {
	corner := func(turn, distance float64) [2]int32 {
		sin, cos := math.Sincos(2 * math.Pi * turn)
		return [2]int32{int32(distance * cos), int32(distance * sin)}
	}
	for i := range 12 {
		ring.Points = append(ring.Points, corner(float64(i)/12, radius*(0.6+0.4*random.Float64())))
	}
	for i, from := range ring.Points {
		list = append(list, Wall{Points: [][2]int32{from, ring.Points[(i+1)%12]}})
	}
	for range 5 {
		var shape Wall
		for turn := random.Float64(); len(shape.Points) < 5; {
			shape.Points = append(shape.Points, corner(turn+random.Float64()/8, radius*(0.1+0.4*random.Float64())))
		}
		shape.Height = random.Int32N(2) * 40
		list = append(list, shape)
	}
	return list, ring
}

func leap(random *rand.Rand, at aoi.Point) aoi.Point {
	reach := int64(1) << random.IntN(33)
	axis := func(from int32) int32 {
		return int32(min(max(int64(from)+random.Int64N(2*reach+1)-reach, math.MinInt32), math.MaxInt32))
	}
	return point(axis(at.X), axis(at.Y))
}

func TestNothingGetsIntoAWallOrOutOfAYardAtAnySpeed(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		list, ring := yard(random, []float64{60, 2000, maxCoordinate}[seed%3])
		m, within, at, moves := mapOf(t, list...), mapOf(t, ring), point(0, 0), 0
		for range 3000 {
			goal := leap(random, at)
			next := m.Slide(at, goal, 0, wholePlane)
			if m.Contains(next, 0) || !within.Contains(next, 0) {
				t.Fatalf("seed %d: from %v towards %v it came to %v", seed, at, goal, next)
			}
			if next != at {
				at, moves = next, moves+1
			}
		}
		if moves < 2000 {
			t.Errorf("seed %d: it was stuck for %d steps of 3000", seed, 3000-moves)
		}
	}
}

func TestARayPassesOverAWallOnlyWhereItIsHighEnough(t *testing.T) {
	low := rectangle(100, -50, 100, 100)
	low.Height = 50
	m := mapOf(t, low, rectangle(400, -50, 10, 100))
	for heights, want := range map[[2]int32]int32{{0, 0}: 100, {50, 50}: 400, {0, 250}: 400, {0, 249}: 100, {80, -20}: 200} {
		if contact, _ := m.Cast(point(0, 0), point(500, 0), heights[0], heights[1]); contact.At != point(want, 0) {
			t.Errorf("from z %d to %d: got %+v", heights[0], heights[1], contact)
		}
	}
}

// The other languages' tests read the same file. A slide is from x, y, goal x, y, z, and then where it ends.
func TestVectors(t *testing.T) {
	type vectors struct {
		Walls  []Wall     `json:"walls"`
		Bounds [4]int32   `json:"bounds"`
		Slides [][7]int32 `json:"slides"`
	}
	const path = "testdata/slides.json"
	var all []vectors
	for seed := uint64(0); *update && seed < 4; seed++ {
		random := rand.New(rand.NewPCG(seed, 1))
		v := vectors{Bounds: [][4]int32{wholePlane, {-900, -900, 900, 900}}[seed%2]}
		if v.Walls, _ = yard(random, []float64{60, 2000, maxCoordinate, 300}[seed]); seed == 3 {
			v.Walls = []Wall{rectangle(4, -8, 4, 8), rectangle(4, 0, 4, 8), rectangle(-8, 4, 12, 4), rectangle(-2, -2, 1, 1)}
		}
		for m, at := mapOf(t, v.Walls...), point(0, 0); len(v.Slides) < 150; {
			goal, z := leap(random, at), random.Int32N(5)*10
			if seed == 3 {
				at, goal = point(random.Int32N(9)-3, random.Int32N(9)-3), point(random.Int32N(19)-9, random.Int32N(19)-9)
			}
			next := m.Slide(at, goal, z, v.Bounds)
			v.Slides, at = append(v.Slides, [7]int32{at.X, at.Y, goal.X, goal.Y, z, next.X, next.Y}), next
		}
		all = append(all, v)
		if data, _ := json.Marshal(all); os.WriteFile(path, data, 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &all) != nil || len(all) == 0 {
		t.Fatal("cannot read", path, err)
	}
	for _, v := range all {
		m := mapOf(t, v.Walls...)
		for _, s := range v.Slides {
			if got := m.Slide(point(s[0], s[1]), point(s[2], s[3]), s[4], v.Bounds); got != point(s[5], s[6]) {
				t.Errorf("%v ends at %v", s, got)
			}
		}
	}
}
