package world

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

func TestAWallHidesEntitiesEventsShotsAndDoors(t *testing.T) {
	config := twoRooms(t, [2]int32{700, 100}, [2]int32{1300, 100}, [2]int32{1400, 100})
	cellar := block(1800, 0, 1820, 200)
	cellar.Door = "cellar"
	config.Map = mapOf(t, append(config.Map.Walls.Walls(), cellar)...)
	config.LineOfSight, config.Hits, config.Spectators = true, "attacker", true
	r := newRig(t, config, nil)
	s := r.Stage()
	spectator, _ := r.watch(1, false)
	r.accepted(r.Event(2, &wire.ClientEvent{Data: []byte("psst")}))
	r.accepted(r.Hit(2, &wire.Hit{Id: 1, Other: 5, Tick: r.tick}, r.now))
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.must(errors.Join(s.SendAt(point(1100, 100), []byte("bang")), s.SendAt(point(990, 100), []byte("thud")), s.SetDoor("cellar", true)))
	r.ticks(1)
	r.hears(1, "verdict 1: 1 on 3 false unknown_entity", "event from 0: thud")
	r.hears(3, "opened [1] closed []", "event from 3: psst", "verdict 1: 3 on 5 true", "event from 0: bang")
	if len(spectator.view) != 1 || len(s.View(1)) != 1 || r.Sees(1, 3) {
		t.Errorf("a spectator sees %v, and the rules are told %v", spectator.view, s.View(1))
	}

	r.must(errors.Join(s.Move(1, point(300, 850)), s.Move(3, point(1300, 850))))
	r.ticks(1)
	r.hears(1, "1 moves to 300,850")
	r.must(s.SetDoor("gate", true))
	r.ticks(1)
	if r.hears(1, "3 enters at 1300,850", "opened [0] closed []"); len(spectator.view) != 2 {
		t.Errorf("a spectator sees %v", spectator.view)
	}
	r.must(errors.Join(s.SetDoor("gate", false), s.SetVisibility(5, 1, Always)))
	r.ticks(1)
	r.hears(1, "3 leaves; 5 enters at 1400,100", "opened [] closed [0]")
}

func TestHuggingASlantedWallShowsNothingThroughIt(t *testing.T) {
	m, random := mapOf(t, walls.Wall{Points: [][2]int32{{-3000, -1700}, {3000, 1900}, {3000, 1950}, {-3000, -1650}}}).Walls, rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		hug := func(from int32) outlook {
			x := random.Int32N(1000) - 500
			return outlook{at: m.Slide(point(x, from), point(x, -from), 0, wholePlane), reach: 50 + 200*random.Float64()}
		}
		if a, b := hug(-600), hug(900); mayMeet(m, a, b, wholePlane) {
			t.Fatalf("%v sees %v", a, b)
		}
	}
}

// A client draws its own entity up to three ticks ahead of the others, so by then the server must have sent what it sees from there.
func TestWalkersSeldomSeeWhatHasNotBeenSent(t *testing.T) {
	const ahead, players = 3, 30
	random, config := rand.New(rand.NewPCG(2, 2)), defaults()
	var list []walls.Wall
	for range 40 {
		x, y, long := random.Int32N(3000), random.Int32N(3000), 300+random.Int32N(500)
		list = append(list, []walls.Wall{block(x, y, x+long, y+40), block(x, y, x+40, y+long)}[random.IntN(2)])
	}
	config.Bounds, config.CellSize, config.Map, config.ServerAuthority, config.LineOfSight = [4]int32{0, 0, 3000, 3000}, 4000, mapOf(t, list...), true, true
	w := New(config, discard{}, nil)
	type moment struct {
		at   [players]walls.Point
		sent [players][players]bool
	}
	for slot := range wire.Slot(players) {
		w.Join(slot+1, Terms{}, 0)
	}
	var history []moment
	for range 80 {
		var now moment
		for _, p := range w.present {
			if sin, cos := math.Sincos(7 * random.Float64()); random.IntN(10) == 0 {
				_ = w.Steer(p.Slot, &wire.Steer{Dx: int32(1000 * cos), Dy: int32(1000 * sin)})
			}
		}
		w.Tick(0)
		for i, p := range w.present {
			for j, other := range w.present {
				now.at[i], now.sent[i][j] = p.At, p.view.showed(other.ID, w.tick)
			}
		}
		history = append(history, now)
	}
	var open, late, blocked, hidden int
	for tick, then := range history[:len(history)-ahead] {
		for i := range players * players {
			viewer, other := i/players, i%players
			if config.Map.Walls.Clear(walls.Circle{At: then.at[viewer]}, then.at[other]) && !then.sent[viewer][other] {
				t.Fatalf("tick %d: %d is in plain sight of %d, and was not sent", tick, other, viewer)
			}
			if config.Map.Walls.Clear(walls.Circle{At: history[tick+ahead].at[viewer]}, then.at[other]) {
				open, late = open+1, late+int(bitIf(!then.sent[viewer][other], 1))
			} else {
				blocked, hidden = blocked+1, hidden+int(bitIf(!then.sent[viewer][other], 1))
			}
		}
	}
	if t.Logf("%d of %d clear lines were late, and %d of %d blocked ones were hidden", late, open, hidden, blocked); late*1000 > open || hidden*4 < blocked*3 {
		t.Error("too many are late, or too few hidden")
	}
}
