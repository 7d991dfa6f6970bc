package walls

import (
	"math"
	"reflect"
	"sync"
	"testing"
)

// flood gives the places of a lattice two units apart that a circle can reach.
func flood(m *Map, c Circle) map[Point]bool {
	seen, next := map[Point]bool{c.At: true}, []Point{c.At}
	for len(next) > 0 {
		c.At, next = next[0], next[1:]
		for _, way := range compass[:sectors] {
			if to := vectorOf(c.At).plus(way.times(2)).point(); !seen[to] && m.Fits(Circle{At: to, Radius: c.Radius}) && m.Clear(c, to) {
				seen[to], next = true, append(next, to)
			}
		}
	}
	return seen
}

func TestAPathIsClearAndEndsAsNearAsAFloodGets(t *testing.T) {
	var reached, missed int
	for seed := range uint64(8) {
		random, list := terrain(seed)
		m := mapOf(t, list...).Within(terrainBounds)
		c := Circle{At: anywhere(random), Radius: 4 + random.Int32N(18)}
		// A path may shun a gap that is under a tenth wider than the circle.
		wide := Circle{At: c.At, Radius: c.Radius*11/10 + 1}
		wide.At = m.Free(wide)
		c.At = wide.At
		places := flood(m, wide)
		for range 50 {
			goal, nearest := anywhere(random), math.Inf(1)
			path, at := m.Path(c, goal), c.At
			for _, next := range path.Points {
				if clearance(list, at, next) < float64(c.Radius)-tiny || !m.Fits(Circle{At: next, Radius: c.Radius}) {
					t.Fatalf("seed %d: the path of %+v to %v is too tight: %v", seed, c, goal, path)
				}
				at = next
			}
			for place := range places {
				nearest = min(nearest, length(place, goal))
			}
			if length(at, goal) > nearest+4 || path.Reaches != (at == goal) {
				t.Errorf("seed %d: the path of %+v to %v ends %.0f away, and could end %.0f: %v", seed, c, goal, length(at, goal), nearest, path)
			}
			if path.Reaches {
				reached++
			} else {
				missed++
			}
		}
	}
	if reached < 50 || missed < 50 {
		t.Errorf("%d goals were reached and %d not, which tests too little", reached, missed)
	}
}

func TestWhereverACircleCanWanderAPathLeads(t *testing.T) {
	for seed := range uint64(20) {
		random, list := terrain(100 + seed)
		m := mapOf(t, list...).Within(terrainBounds)
		c := Circle{At: anywhere(random), Radius: 2 + random.Int32N(20)}
		wide := Circle{At: c.At, Radius: c.Radius*11/10 + 1}
		wide.At = m.Free(wide)
		c.At = wide.At
		for range 300 {
			wide.At = m.Move(wide, point(wide.At.X+random.Int32N(301)-150, wide.At.Y+random.Int32N(301)-150))
			if path := m.Path(c, wide.At); !path.Reaches {
				t.Fatalf("seed %d: the path of %+v to %v is %v", seed, c, wide.At, path)
			}
		}
	}
}

// rooms is two halves, with a door at the top of the wall between them and a gap 30 wide at its foot.
func rooms(t testing.TB) *Map {
	door := rectangle(300, 100, 20, 40)
	door.Door = "gate"
	return mapOf(t, rectangle(300, 0, 20, 100), door, rectangle(300, 140, 20, 470)).Within(terrainBounds)
}

func TestAPathHeedsDoorsAndNarrowGaps(t *testing.T) {
	closed, from, goal := rooms(t), point(100, 120), point(500, 120)
	open, _ := closed.WithDoor("gate", true)
	for name, c := range map[string]struct {
		m      *Map
		radius int32
		end    Point
		length float64
	}{
		"through the door":             {open, 20, goal, 400},
		"too wide for the door":        {open, 21, point(294, 120), 194},
		"round by the gap":             {closed, 15, goal, 1115},
		"a point, round by the gap":    {closed, 0, goal, 1073},
		"too wide for the gap, and so": {closed, 16, point(284, 120), 184},
	} {
		path := c.m.Path(Circle{At: from, Radius: c.radius}, goal)
		if got := length(from, path.Points...); !path.Points[len(path.Points)-1].Within(c.end, 2) || math.Abs(got-c.length) > c.length/100 {
			t.Errorf("%s: got %v, which is %.0f long", name, path, got)
		}
	}
}

func TestManyGoroutinesShareAMap(t *testing.T) {
	shared, c, goal := rooms(t), Circle{At: point(100, 120), Radius: 12}, point(500, 120)
	want := rooms(t).Path(c, goal)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if got := shared.Path(c, goal); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	all.Wait()
}

func TestAPathMayBeginAndEndFarFromAllWalls(t *testing.T) {
	_, list := terrain(0)
	c, goal := Circle{At: point(math.MinInt32+20, 300), Radius: 10}, point(math.MaxInt32-20, 340)
	if path := mapOf(t, list...).Path(c, goal); !path.Reaches || length(c.At, path.Points...) > 1.001*length(c.At, goal) {
		t.Errorf("got %v", path)
	}
}
