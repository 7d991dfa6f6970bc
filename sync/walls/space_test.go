package walls

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
)

const rate = 20

// troop adds bodies in rows of ten.
func troop(s *Space, count int, at Point, order func(*Body)) {
	for i := range int32(count) {
		c := Circle{At: point(at.X+i/10*26, at.Y+i%10*26), Radius: 10}
		order(s.Add(uint32(len(s.Bodies())+1), Body{Circle: c, Speed: 100}))
	}
}

// outcome is what came of running a Space until nothing moved for two seconds.
type outcome struct {
	seconds, arrived, unreachable int
	// reversals is the percentage of all moves that went back on the one before, and overlap the deepest there was, in units.
	reversals, overlap float64
}

func settle(t *testing.T, s *Space, each func()) (o outcome) {
	t.Helper()
	last, moves := map[*Body]vector{}, 0.0
	for steps, calm := 0, 0; calm < 2*rate; steps++ {
		if o.seconds = (steps - calm) / rate; o.seconds > 90 {
			t.Fatalf("it never comes to rest: %+v", o)
		}
		var before []Point
		for _, b := range s.Bodies() {
			before = append(before, b.At)
		}
		each()
		for _, event := range s.Step() {
			if event.Kind == Arrived {
				o.arrived++
			} else {
				o.unreachable++
			}
		}
		calm++
		for i, b := range s.Bodies() {
			if !s.Map().Fits(b.Circle) {
				t.Fatalf("step %d: %+v is in a wall", steps, b.Circle)
			}
			move := vectorOf(b.At).minus(vectorOf(before[i]))
			if move != (vector{}) {
				calm, moves = 0, moves+1
			}
			if move.dot(last[b]) < -2 {
				o.reversals++
			}
			last[b] = move
		}
		for _, pair := range s.Touching() {
			a, b := s.Body(pair[0]), s.Body(pair[1])
			o.overlap = max(o.overlap, float64(a.Radius+b.Radius)-length(a.At, b.At))
		}
	}
	for _, pair := range s.Touching() {
		if a, b := s.Body(pair[0]), s.Body(pair[1]); length(a.At, b.At) < float64(a.Radius+b.Radius)-2 {
			t.Errorf("%+v and %+v overlap at rest", a.Circle, b.Circle)
		}
	}
	o.reversals *= 100 / moves
	t.Logf("%+v", o)
	return o
}

func TestCrowdsFlow(t *testing.T) {
	doorway := []Wall{rectangle(500, 0, 30, 270), rectangle(500, 330, 30, 270)}
	by := func(x, y int32) func(*Body) { return func(b *Body) { b.GoTo(point(b.At.X+x, b.At.Y+y), 5) } }
	to := func(x, y int32) func(*Body) { return func(b *Body) { b.GoTo(point(x, y), 0) } }
	for name, c := range map[string]struct {
		walls   []Wall
		begin   func(*Space)
		seconds int
	}{
		"two crowds head on": {nil, func(s *Space) {
			troop(s, 50, point(100, 180), by(700, 0))
			troop(s, 50, point(800, 180), by(-700, 0))
		}, 20},
		"two in a passage for one": {[]Wall{rectangle(400, 0, 200, 289), rectangle(400, 311, 200, 289)}, func(s *Space) {
			troop(s, 1, point(100, 300), to(900, 300))
			troop(s, 1, point(900, 300), to(100, 300))
		}, 15},
		"two crowds in a corridor": {[]Wall{rectangle(300, 0, 400, 240), rectangle(300, 360, 400, 240)}, func(s *Space) {
			troop(s, 40, point(100, 180), to(900, 300))
			troop(s, 40, point(800, 180), to(100, 300))
		}, 30},
		"a crowd through a doorway": {doorway, func(s *Space) { troop(s, 100, point(100, 180), to(850, 300)) }, 15},
		"both ways through a doorway": {doorway, func(s *Space) {
			troop(s, 30, point(200, 180), to(850, 300))
			troop(s, 30, point(700, 180), to(150, 300))
		}, 25},
		"many with one goal":        {nil, func(s *Space) { troop(s, 200, point(50, 180), to(750, 300)) }, 14},
		"one goal in a corner":      {nil, func(s *Space) { troop(s, 100, point(50, 180), to(985, 15)) }, 20},
		"one goal by slanted walls": {[]Wall{{Points: [][2]int32{{600, 90}, {900, 300}}}, {Points: [][2]int32{{600, 470}, {900, 300}}}}, func(s *Space) { troop(s, 60, point(50, 180), to(860, 300)) }, 20},
	} {
		t.Run(name, func(t *testing.T) {
			s := NewSpace(mapOf(t, c.walls...).Within([4]int32{0, 0, 1000, 600}), rate)
			c.begin(s)
			if o := settle(t, s, func() {}); o.arrived != len(s.Bodies()) || o.seconds > c.seconds || o.reversals > 0.5 || o.overlap > 13 {
				t.Errorf("of %d bodies: %+v", len(s.Bodies()), o)
			}
		})
	}
}

func TestACrowdRestsThoughItsOrderIsRepeatedEachStep(t *testing.T) {
	s := NewSpace(nil, rate)
	troop(s, 60, point(0, 0), func(*Body) {})
	settle(t, s, func() {
		for _, b := range s.Bodies() {
			b.GoTo(point(500, 100), 0)
		}
	})
}

func TestChasersSurroundTheirTargetAndFollowIt(t *testing.T) {
	s := NewSpace(rooms(t), rate)
	troop(s, 40, point(50, 100), func(b *Body) { b.Chase(99, 5) })
	hero := s.Add(99, Body{Circle: Circle{At: point(500, 200), Radius: 16}, Speed: 60, Fixed: true})
	for _, goal := range []Point{hero.At, point(150, 300)} {
		s.SetDoor("gate", goal != hero.At)
		hero.GoTo(goal, 0)
		o := settle(t, s, func() {})
		near, far := s.Overlap(Circle{At: hero.At, Radius: 16 + 5}), s.Overlap(Circle{At: hero.At, Radius: 220})
		if len(near) < 1+4 || len(far) < 1+40 || hero.At != goal || o.unreachable > 0 {
			t.Errorf("at %v, %d are in reach and %d nearby: %+v", hero.At, len(near)-1, len(far)-1, o)
		}
	}
	s.Remove(99)
	if events := s.Step(); len(events) != 40 || events[0] != (Event{1, Unreachable}) || s.Body(1).Order().Kind != Idle {
		t.Errorf("with the target gone: %v", events)
	}
}

func TestAllOfACrowdOfChasersHearIfTheirTargetCannotBeReached(t *testing.T) {
	s := NewSpace(mapOf(t, rectangle(300, 0, 20, 640)).Within(terrainBounds), rate)
	troop(s, 30, point(50, 100), func(b *Body) { b.Chase(99, 0) })
	hero := s.Add(99, Body{Circle: Circle{Radius: 2}, Fixed: true})
	for _, beside := range []struct {
		x         int32
		reachable bool
	}{{500, false}, {2, true}} { // The second is too near the bounds for their centres.
		hero.At = point(beside.x, 200)
		heard := map[uint32]bool{}
		o := settle(t, s, func() {
			for _, event := range s.events {
				heard[event.Body] = true
			}
		})
		if beside.reachable && o.unreachable > 0 || !beside.reachable && (len(heard) != 30 || o.unreachable > 2*30) {
			t.Errorf("with it at %v, %d have heard: %+v", hero.At, len(heard), o)
		}
	}
}

func TestAChaserSearchesAgainOnlyIfItsCornerNoLongerServes(t *testing.T) {
	m, err := New([]Wall{{Points: [][2]int32{{500, -300}, {520, -300}, {520, 100}, {500, 100}}}})
	if err != nil {
		t.Fatal(err)
	}
	s := NewSpace(m, rate)
	chaser, prey := s.Add(1, Body{Circle: Circle{Radius: 10}}), s.Add(2, Body{Circle: Circle{At: point(600, -60)}})
	chaser.Chase(2, 0)
	s.Step()
	s.Budget = 0
	for _, to := range []struct {
		at       Point
		searches bool
	}{{point(560, -160), false}, {point(620, -40), false}, {point(1000, 600), true}} {
		prey.At = to.at
		if s.Step(); chaser.lost != to.searches || !to.searches && chaser.Path()[len(chaser.Path())-1] != to.at {
			t.Errorf("for %v it has %v, and lost is %t", to.at, chaser.Path(), chaser.lost)
		}
	}
}

func TestAChaserTurnsBackWhenTheOtherWayRoundBecomesFarShorter(t *testing.T) {
	s := NewSpace(mapOf(t, rectangle(100, -1000, 20, 2000)), rate)
	chaser := s.Add(1, Body{Circle: Circle{Radius: 10}, Speed: 50})
	prey := s.Add(2, Body{Circle: Circle{At: point(200, -50), Radius: 10}, Speed: 200})
	chaser.Chase(2, 0)
	prey.GoTo(point(200, 900), 0)
	if s.Step(); chaser.Path()[0].Y > 0 {
		t.Fatalf("it sets off by %v", chaser.Path())
	}
	for prey.Order().Kind != Idle {
		s.Step()
	}
	if chaser.Path()[0].Y < 0 {
		t.Errorf("from %v to %v it goes by %v", chaser.At, prey.At, chaser.Path())
	}
}

func TestAChaserArrivesAtAFixedBodyThatHasStoppedBetweenTwoUnits(t *testing.T) {
	for seed := range uint64(300) {
		random, s := rand.New(rand.NewPCG(seed, 1)), NewSpace(nil, rate)
		chaser := s.Add(1, Body{Circle: Circle{At: anywhere(random), Radius: 5 + random.Int32N(20)}, Speed: 300})
		prey := s.Add(2, Body{Circle: Circle{At: point(-100, -100), Radius: 11}, Fixed: true})
		prey.fraction = vector{random.Int64N(fine) - fine/2, random.Int64N(fine) - fine/2}
		chaser.Chase(2, 0)
		if o := settle(t, s, func() {}); o.arrived != 1 {
			t.Errorf("seed %d: it ends at %v: %+v", seed, chaser.Circle, o)
		}
	}
}

func TestAWalkerGoesRoundFixedBodiesAtItsSpeed(t *testing.T) {
	s := NewSpace(nil, rate)
	for i := range int32(7) {
		s.Add(uint32(10+i), Body{Circle: Circle{At: point(200, 30*i-90), Radius: 15}, Fixed: true})
	}
	b := s.Add(1, Body{Circle: Circle{At: point(0, 5), Radius: 10}, Speed: 100})
	b.GoTo(point(400, 0), 0)
	if o := settle(t, s, func() {}); b.At != point(400, 0) || o.seconds > 6 || s.Body(13).At != point(200, 0) {
		t.Errorf("it ends at %v: %+v", b.At, o)
	}
}

func TestAGiantKeepsAllOfACrowdOut(t *testing.T) {
	s := NewSpace(nil, rate)
	giant := s.Add(999, Body{Circle: Circle{At: point(250, 120), Radius: 200}, Fixed: true})
	troop(s, 200, point(0, 0), func(*Body) {})
	settle(t, s, func() {})
	if inside := s.Overlap(Circle{At: giant.At, Radius: 198}); len(inside) > 1 {
		t.Errorf("%d are inside it", len(inside)-1)
	}
}

func TestAWalkerKeepsItsSpeedRoundCorners(t *testing.T) {
	for _, speed := range []int32{7, 100, 3000} {
		s := NewSpace(rooms(t), rate)
		b := s.Add(1, Body{Circle: Circle{At: point(100, 120), Radius: 15}, Speed: speed})
		b.GoTo(point(500, 120), 0)
		steps := int32(1)
		for len(s.Step()) == 0 {
			steps++
		}
		if want := 1115 * rate / speed; b.At != point(500, 120) || steps < want*98/100 || steps > want*103/100+2 {
			t.Errorf("at a speed of %d it came to %v in %d steps, want %d", speed, b.At, steps, want)
		}
	}
}

func TestADoorThatClosesStopsAWalkerAndPushesOutWhoStandsInIt(t *testing.T) {
	s := NewSpace(rooms(t), rate)
	s.SetDoor("gate", true)
	walker := s.Add(1, Body{Circle: Circle{At: point(100, 120), Radius: 16}, Speed: 100})
	idler := s.Add(2, Body{Circle: Circle{At: point(315, 120), Radius: 16}})
	walker.GoTo(point(500, 120), 0)
	s.Step()
	s.SetDoor("gate", false)
	if o := settle(t, s, func() {}); o.unreachable != 1 || walker.At != point(284, 120) || idler.At != point(336, 120) {
		t.Errorf("they end at %v and %v: %+v", walker.At, idler.At, o)
	}
}

func TestADashSlidesAndThenTheOrderGoesOn(t *testing.T) {
	s := NewSpace(rooms(t), rate)
	b := s.Add(1, Body{Circle: Circle{At: point(200, 300), Radius: 16}, Speed: 100})
	b.Steer(0, -500)
	b.Dash(point(200, 100), 3)
	for range 3 + 4 {
		s.Step()
	}
	if b.At != point(284, 390) {
		t.Errorf("it is at %v", b.At)
	}
}

func TestSearchesWaitTheirTurn(t *testing.T) {
	s := NewSpace(rooms(t), rate)
	s.Budget = 1000
	troop(s, 50, point(50, 100), func(b *Body) { b.GoTo(point(500, 120), 0) })
	var waiting []int
	for range 100 {
		s.Step()
		waiting = append(waiting, len(slices.DeleteFunc(slices.Clone(s.Bodies()), func(b *Body) bool { return len(b.Path()) > 0 })))
	}
	if waiting[0] < 45 || waiting[0] == 50 || waiting[99] > 0 {
		t.Errorf("waiting at each step: %v", waiting)
	}
}

func TestTouchingOverlapAndSweepAgreeWithAScan(t *testing.T) {
	for seed := range uint64(10) {
		random, list := terrain(seed)
		s := NewSpace(mapOf(t, list[:10]...), rate)
		for id := range uint32(100) {
			c := Circle{At: anywhere(random), Radius: 1 + random.Int32N(8<<(id%4)), Ignores: random.Uint32N(2) << 1}
			s.Add(id, Body{Circle: c, Layer: random.Int32N(2)})
		}
		var want [][2]uint32
		for i, a := range s.Bodies() {
			for _, b := range s.Bodies()[i+1:] {
				if a.Ignores>>b.Layer&1+b.Ignores>>a.Layer&1 == 0 && a.At.Within(b.At, int64(a.Radius+b.Radius+1)) {
					want = append(want, [2]uint32{a.ID(), b.ID()})
				}
			}
			c, to := Circle{At: s.Map().Free(a.Circle), Radius: a.Radius}, anywhere(random)
			hit, _ := s.Sweep(c, to, a.ID())
			for _, b := range s.Bodies() {
				reach := float64(a.Radius + b.Radius)
				dot := []Wall{{Points: [][2]int32{{b.At.X, b.At.Y}}}}
				if b != a && hit.At != c.At && clearance(dot, c.At, hit.At) < reach-2 || b == hit.Body && length(b.At, hit.At) > reach+2 {
					t.Fatalf("seed %d: from %+v to %v the sweep gives %+v, with %+v there", seed, c, to, hit, b.Circle)
				}
				if slices.Contains(s.Overlap(c), b) != b.At.Within(c.At, int64(reach)) {
					t.Fatalf("seed %d: Overlap(%+v) is wrong about %+v", seed, c, b.Circle)
				}
			}
		}
		if got := s.Touching(); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: touching are %v, want %v", seed, got, want)
		}
	}
}

// meddle gives a random order, or changes a body or a door.
func meddle(s *Space, random *rand.Rand) {
	id := random.Uint32N(40)
	switch b := s.Body(id); {
	case b == nil || random.IntN(20) == 0:
		s.Add(id, Body{Circle: Circle{At: anywhere(random), Radius: random.Int32N(16)}, Speed: random.Int32N(400), Fixed: id%8 == 0})
	case random.IntN(20) == 0:
		s.SetDoor("gate", random.IntN(2) == 0)
	default:
		[]func(){
			func() { b.GoTo(point(320, 320), 0) },
			func() { b.GoTo(anywhere(random), random.Int32N(20)) },
			func() { b.Chase(random.Uint32N(4), random.Int32N(20)) },
			func() { b.Steer(random.Int32N(2000)-1000, random.Int32N(2000)-1000) },
			func() { b.Dash(point(random.Int32N(400)-200, random.Int32N(400)-200), random.Int32N(5)) },
		}[random.IntN(5)]()
	}
}

func TestNoBodyEndsAStepInAWallAndALoadMissesNothing(t *testing.T) {
	for seed := range uint64(4) {
		_, list := terrain(seed)
		list[0].Door, list[5].Door, list[9].Door = "gate", "gate", "gate"
		m := mapOf(t, list...).Within(terrainBounds)
		s, twin := NewSpace(m, rate), rand.New(rand.NewPCG(seed, 3))
		random := rand.New(rand.NewPCG(seed, 3))
		for step := range 500 {
			loaded := NewSpace(m, rate)
			s.Budget, loaded.Budget = 300, 300
			if err := loaded.Load(s.Save()); err != nil {
				t.Fatal(err)
			}
			meddle(s, random)
			meddle(loaded, twin)
			if !slices.Equal(s.Step(), loaded.Step()) || !bytes.Equal(s.Save(), loaded.Save()) {
				t.Fatalf("seed %d, step %d: the loaded space differs", seed, step)
			}
			solid := slices.DeleteFunc(slices.Clone(list), func(w Wall) bool { return s.Map().IsOpen(w.Door) })
			for _, b := range s.Bodies() {
				if clearance(solid, b.At, b.At) < max(float64(b.Radius), 2*tiny)-tiny {
					t.Fatalf("seed %d, step %d: %+v is in a wall", seed, step, b.Circle)
				}
			}
		}
	}
}

// Snapshots and replays hold saved spaces, so every later release must load this one.
func TestASpaceOfVersion1Loads(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.space")
	s := NewSpace(rooms(t), rate)
	if err = errors.Join(err, s.Load(data)); err != nil {
		t.Fatal(err)
	}
	settle(t, s, func() {})
	if !s.Map().IsOpen("gate") || s.Body(1).At != point(500, 300) || !s.Body(2).At.Within(s.Body(1).At, 16+10+5+1) {
		t.Errorf("they end at %v and %v", s.Body(1).At, s.Body(2).At)
	}
}

func FuzzLoad(f *testing.F) {
	m := rooms(f)
	s, random := NewSpace(m, rate), rand.New(rand.NewPCG(0, 0))
	for range 30 {
		meddle(s, random)
		s.Step()
	}
	whole := s.Save()
	for _, data := range [][]byte{nil, {4}, whole, whole[:len(whole)/2], append(whole, 0)} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := s.Load(whole); err != nil {
			t.Fatal(err)
		}
		if s.Load(data) != nil && !bytes.Equal(s.Save(), whole) {
			t.Fatal("a refused load changed the space")
		}
		s.Step()
	})
}
