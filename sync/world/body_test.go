package world

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

func block(left, top, right, bottom int32) walls.Wall {
	return walls.Wall{Points: [][2]int32{{left, top}, {right, top}, {right, bottom}, {left, bottom}}}
}

func mapOf(t testing.TB, list ...walls.Wall) *Map {
	m, err := walls.New(list)
	if err != nil {
		t.Fatal(err)
	}
	return &Map{Walls: m}
}

// twoRooms is 2,000 by 1,000, divided at x 1,000 by a wall with a door from y 800 to 900.
func twoRooms(t testing.TB, spawns ...[2]int32) Config {
	gate := block(990, 800, 1010, 900)
	gate.Door = "gate"
	config := defaults(spawns...)
	config.Bounds, config.ServerAuthority, config.CellSize = [4]int32{0, 0, 2000, 1000}, true, 3000
	config.Map = mapOf(t, block(990, -10, 1010, 800), gate, block(990, 900, 1010, 1010))
	return config
}

// diary notes what the rules hear.
type diary struct {
	t       *testing.T
	entries []string
}

func (d *diary) rules() *Rules {
	note := func(words ...any) { d.entries = append(d.entries, fmt.Sprint(words...)) }
	return &Rules{
		Arrived:     func(e Entity) { note(e.ID, " arrives") },
		Unreachable: func(e Entity) { note(e.ID, " cannot") },
		EnteredArea: func(e Entity, area Object) { note(e.ID, " enters ", area.Name) },
		LeftArea:    func(e Entity, area Object) { note(e.ID, " leaves ", area.Name) },
		Touched:     func(a, b Entity) { note(a.ID, " touches ", b.ID) },
	}
}

func (d *diary) has(want ...string) {
	d.t.Helper()
	if !slices.Equal(d.entries, want) {
		d.t.Errorf("the rules heard %q, want %q", d.entries, want)
	}
	d.entries = nil
}

func (r *rig) where(id wire.EntityID) aoi.Point { return r.stage.entities.find(id).At }

func (r *rig) isNear(id wire.EntityID, x, y int32, within int64) {
	r.t.Helper()
	if !r.where(id).Within(point(x, y), within) {
		r.t.Errorf("entity %d is at %v, and not within %d of %d,%d", id, r.where(id), within, x, y)
	}
}

func TestAWalkerStopsAtAClosedDoorAndPassesAnOpenOneThatIsWideEnough(t *testing.T) {
	d := &diary{t: t}
	r := newRig(t, twoRooms(t), d.rules())
	s, small, large := r.Stage(), r.spawn(500, 100), r.spawn(500, 500)
	r.must(errors.Join(s.SetKindBody(7, Body{Radius: 20}), s.SetBody(large, Body{Radius: 60}), s.GoTo(small, point(1500, 100), 0)))
	r.ticks(30)
	d.has("2 cannot")
	r.isNear(small, 970, 100, 3)

	r.must(errors.Join(s.SetDoor("gate", true), s.GoTo(small, point(1500, 100), 0), s.GoTo(large, point(1500, 500), 0)))
	r.ticks(50)
	d.has("2 touches 4", "4 cannot", "2 arrives")
	if r.isNear(small, 1500, 100, 0); s.IsWalking(small) || r.where(large).X > 990 {
		t.Errorf("one still walks, or the large one has passed to %v", r.where(large))
	}
	if err := s.SetDoor("gaet", true); err == nil || err.Error() != `"gaet" is not a door; use one of gate` {
		t.Error(err)
	}
}

func TestAChaserCatchesUpAndLosesItsTarget(t *testing.T) {
	d := &diary{t: t}
	r := newRig(t, twoRooms(t, [2]int32{100, 100}, [2]int32{900, 900}), d.rules())
	s, wolf := r.Stage(), r.spawn(400, 100)
	prey, found := s.Nearest(wolf, 0)
	r.must(errors.Join(s.SetBody(wolf, Body{Radius: 10}), s.Chase(wolf, prey.ID, 0)))
	r.ticks(10)
	if d.has("1 touches 2", "2 arrives"); !found || r.at(1) != point(100, 100) {
		t.Errorf("the player was pushed to %v", r.at(1))
	}
	r.must(s.Teleport(1, point(100, 700)))
	r.ticks(20)
	d.has("1 touches 2", "2 arrives")
	r.leave(1)
	r.ticks(1)
	if d.has("2 cannot"); s.Chase(wolf, 1, 0) == nil {
		t.Error("it chases one who has gone")
	}
}

func TestNearestEqualsAScan(t *testing.T) {
	r, random := newRig(t, defaults(), nil), rand.New(rand.NewPCG(1, 1))
	s, from := r.Stage(), r.spawn(0, 0)
	for range 500 {
		at, all := point(random.Int32N(20)*1000-10000, random.Int32N(20)*1000-10000), s.Entities()
		switch some := all[random.IntN(len(all))].ID; {
		case random.IntN(3) == 0:
			_, _ = s.Spawn(7+random.Uint32N(2), at, nil)
		case random.IntN(2) == 0 && some != from:
			r.must(s.Remove(some))
		default:
			r.must(s.Move(some, at))
		}
		var want Entity
		for _, e := range s.Entities() {
			if e.Kind == 7 && e.ID != from && (want.ID == 0 || distance(r.where(from), e.At) < distance(r.where(from), want.At)-1e-6) {
				want = e
			}
		}
		if got, _ := s.Nearest(from, 7); got.ID != want.ID {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestAreasAndTouchesAreNotSkippedAtSpeed(t *testing.T) {
	d, config := &diary{t: t}, twoRooms(t, [2]int32{100, 100})
	config.Map.Objects = []Object{
		{Name: "home", Area: true, Points: block(0, 0, 200, 200).Points}, {Name: "wire", Area: true, Points: block(320, 0, 322, 200).Points},
	}
	r := newRig(t, config, d.rules())
	s, coin := r.Stage(), r.spawn(425, 100)
	r.must(s.SetBody(coin, Body{Radius: 5, Sensor: true}))
	d.has("1 enters home")
	r.accepted(r.Steer(1, &wire.Steer{Dx: 1000}))
	r.ticks(10)
	d.has("1 leaves home", "1 enters wire", "1 leaves wire", "1 touches 2")
	r.isNear(coin, 425, 100, 0)

	r.must(errors.Join(s.Steer(1, 0, 0), s.Teleport(1, point(100, 100))))
	r.ticks(3)
	d.has("1 enters home")
	r.leave(1)
	r.ticks(1)
	d.has("1 leaves home")
}

func TestADashTakesThePlaceOfSteeringAndItsOwnerIsTold(t *testing.T) {
	config := twoRooms(t, [2]int32{100, 100})
	config.PlayerRadius = 16
	r := newRig(t, config, nil)
	r.accepted(r.Steer(1, &wire.Steer{Dy: 1000}))
	r.must(r.stage.Dash(1, 100, 0, 3))
	r.ticks(4)
	r.hears(1, "1 moves to 133,100", "dash 67,0 in 2", "1 moves to 166,100", "dash 34,0 in 1", "1 moves to 200,100", "dash 0,0 in 0", "1 moves to 200,150")
	r.must(errors.Join(r.stage.Dash(1, 5000, 0, 1), r.stage.SetDoor("gate", true)))
	r.ticks(1)
	r.hears(1, "1 moves to 974,150", "dash 0,0 in 0", "opened [0] closed []")
	r.join(1)
	r.ticks(1)
	r.hears(1, "1 enters at 974,150", "radius 16", "opened [0] closed []")
}

func TestAMoveCannotPutABodyIntoAWallOrThroughANarrowGap(t *testing.T) {
	config := twoRooms(t, [2]int32{900, 850})
	config.ServerAuthority, config.PlayerRadius = false, 60
	r := newRig(t, config, nil)
	r.must(r.stage.SetDoor("gate", true))
	if r.move(1, 1100, 850) || !r.move(1, 900, 700) || r.move(1, 980, 700) || r.at(1) != point(930, 700) {
		t.Errorf("it is at %v", r.at(1))
	}
	r.hears(1, "correction 1: 900,850", "correction 3: 930,700")
}

func TestGoalsDoorsAndBodiesSurviveASave(t *testing.T) {
	open := func(d *diary) *rig {
		config := twoRooms(t)
		config.Map.Objects = []Object{{Name: "home", Area: true, Points: block(0, 0, 600, 600).Points}}
		r := newRig(t, config, d.rules())
		r.Reserve(1)
		return r
	}
	r := open(&diary{t: t})
	r.join(1)
	s, walker, chaser, porter := r.Stage(), r.spawn(500, 500), r.spawn(1900, 900), r.spawn(1000, 850)
	r.must(errors.Join(
		s.SetDoor("gate", true), s.SetKindBody(7, Body{Radius: 20}), s.SetBody(porter, Body{Radius: 45, Sensor: true}), s.Teleport(1, point(1900, 300)),
		s.GoTo(walker, point(1500, 100), 5), s.Chase(chaser, 1, 100), s.Dash(chaser, -300, 0, 3),
	))
	r.ticks(1)
	d := &diary{t: t}
	resumed := open(d)
	if resumed.must(resumed.Load(r.Save())); !bytes.Equal(resumed.Save(), r.Save()) {
		t.Error("it differs from the world that was saved")
	}
	resumed.ticks(40)
	d.has("2 leaves home", "2 touches 6", "2 arrives")
	resumed.isNear(chaser, 1600, 900, 0)
	resumed.join(1)
	resumed.ticks(20)
	d.has("4 arrives")
}

func TestAFailedCallLeavesDoorsAndOrdersAsTheyWere(t *testing.T) {
	r := newRig(t, twoRooms(t), nil)
	s, a, b := r.Stage(), r.spawn(100, 100), r.spawn(1000, 850)
	r.must(errors.Join(s.SetDoor("gate", true), s.SetBody(b, Body{Radius: 30}), s.Chase(a, b, 0), s.GoTo(b, point(5, 5), 0)))
	before := r.Save()
	_ = s.Atomically(func() error {
		r.must(errors.Join(s.SetDoor("gate", false), s.Steer(a, 5, 5), s.Dash(a, 9, 9, 9), s.SetBody(a, Body{Radius: 200}), s.Remove(b)))
		return errors.New("no")
	})
	if !bytes.Equal(r.Save(), before) {
		t.Error("the call has left a trace")
	}
}

func TestASavedPlaceThatIsNowInWallsOrOutOfBoundsIsLeft(t *testing.T) {
	before := newRig(t, defaults([2]int32{150, 150}), nil)
	far := before.spawn(9000, 150)
	var boxes []walls.Wall
	for i := range int32(9) {
		boxes = append(boxes, block(i%3*100, i/3*100, i%3*100+100, i/3*100+100))
	}
	for _, server := range []bool{false, true} {
		config := defaults()
		config.ServerAuthority, config.Bounds, config.Map = server, [4]int32{-500, -500, 290, 500}, mapOf(t, boxes...)
		r := newRig(t, config, nil)
		r.Reserve(1)
		r.must(r.Load(before.Save()))
		r.join(1)
		for _, id := range []wire.EntityID{1, far} {
			if !r.bodies.space.Map().Fits(walls.Circle{At: r.where(id)}) {
				t.Errorf("entity %d is at %v", id, r.where(id))
			}
		}
		r.must(r.stage.Move(1, point(150, 150)))
		if server {
			r.accepted(r.Steer(1, &wire.Steer{Dx: -1000}))
			r.ticks(3)
		} else {
			r.move(1, 90, 150)
		}
		if config.Map.Walls.Contains(r.at(1), 0) {
			t.Errorf("the player is trapped at %v", r.at(1))
		}
	}
}

func TestNoBodyEndsATickInAWall(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 9))
		anywhere := func() aoi.Point { return point(random.Int32N(1400)-200, random.Int32N(1400)-200) }
		var list []walls.Wall
		for i := range 14 {
			at := anywhere()
			wall := block(at.X, at.Y, at.X+random.Int32N(200), at.Y+random.Int32N(200))
			wall.Points[2][0] += random.Int32N(60)
			wall.Door, wall.Height = []string{"", "", "a", "b"}[i%4], int32(i%3)*10
			list = append(list, wall)
		}
		config := defaults([2]int32{0, 0}, [2]int32{500, 500})
		config.Bounds, config.Map, config.ServerAuthority, config.ThreeD = [4]int32{0, 0, 1000, 1000}, mapOf(t, list...), seed%2 == 0, true
		config.PlayerRadius, config.LineOfSight, config.Spectators = 15, seed%4 < 2, true
		var s *Stage
		meddle := func() {
			all := s.Entities()
			id, other, to := all[random.IntN(len(all))].ID, all[random.IntN(len(all))].ID, anywhere()
			// Some of these are refused, as for a player with client authority.
			switch random.IntN(11) {
			case 0, 1:
				if len(all) < 30 {
					_, _ = s.Spawn(7, to, nil)
				}
			case 2:
				_ = s.Remove(id)
			case 3:
				_ = s.Teleport(id, to)
			case 4:
				_ = s.GoTo(id, to, 0)
			case 5:
				_ = s.Chase(id, other, 0)
			case 6:
				_ = s.Steer(id, to.X-500, to.Y-500)
			case 7:
				_ = s.Dash(id, to.X-500, to.Y-500, 1+random.IntN(4))
			case 8:
				_ = s.SetDoor([]string{"a", "b"}[random.IntN(2)], random.IntN(2) == 0)
			case 9:
				_ = s.SetBody(id, Body{Radius: 5 + 15*random.Int32N(3), Fixed: random.IntN(4) == 0, Sensor: random.IntN(4) == 0})
			case 10:
				_ = s.SetHeight(id, random.Int32N(25))
			}
		}
		r := newRig(t, config, &Rules{
			Arrived: func(Entity) { meddle() }, Touched: func(_, _ Entity) { meddle() },
			AllowMove: func(Entity, aoi.Point) bool {
				if random.IntN(20) == 0 {
					meddle()
				}
				return random.IntN(20) > 0
			},
		})
		s = r.Stage()
		r.watch(1, true)
		r.must(s.SetKindBody(7, Body{Radius: 20}))
		for range 300 {
			meddle()
			_ = s.Atomically(func() error { meddle(); meddle(); return []error{nil, errDamaged}[random.IntN(2)] })
			if !config.ServerAuthority {
				r.move(1, r.at(1).X+random.Int32N(81)-40, r.at(1).Y+random.Int32N(81)-40)
			}
			r.ticks(1)
			for _, e := range s.Entities() {
				if c := (walls.Circle{At: e.At, Radius: s.Body(e.ID).Radius, Z: s.Pose(e.ID).Z}); c.Radius == 0 || !s.Walls().Within(config.Bounds).Fits(c) {
					t.Fatalf("seed %d, tick %d: entity %d, %+v, does not fit", seed, r.tick, e.ID, c)
				}
			}
		}
	}
}

func TestTheMapIsReadyBeforeAPlayersFirstWalk(t *testing.T) {
	var pillars []walls.Wall
	for i := range int32(100) {
		pillars = append(pillars, block(i%10*200, i/10*200, i%10*200+50, i/10*200+50))
	}
	allocations := func(work func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	for _, from := range []string{"config", "rules"} {
		config := defaults([2]int32{125, 25})
		config.ServerAuthority, config.HasRules, config.Map = true, true, mapOf(t, pillars...)
		if from == "config" {
			config.PlayerRadius = 16
		}
		r := newRig(t, config, nil)
		if err := errors.Join(r.stage.SetKindBody(0, Body{Radius: 16}), r.stage.GoTo(1, point(325, 25), 0)); err != nil {
			t.Fatal(err)
		}
		tick := allocations(func() { r.ticks(1) })
		preparing := allocations(func() { r.bodies.space.Map().Prepare(walls.Circle{Radius: 17}) })
		if tick > preparing/2 {
			t.Errorf("with a radius from the %s, the first walk's tick allocated %d times, and preparing a map takes %d", from, tick, preparing)
		}
		r.ticks(20)
		r.isNear(1, 325, 25, 0)
	}
}
