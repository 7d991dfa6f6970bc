package world

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

// answer sends the last probe back, if one has come, as if it had taken so long.
func (r *rig) answer(slot wire.Slot, after time.Duration) {
	if s := r.screens[slot]; slices.Contains(s.heard, "probe") {
		r.links.Probe(slot, &s.probe, r.now+after)
		s.heard = nil
	}
}

func TestASilentPlayerStopsAndGoesOnWhenHeardAgain(t *testing.T) {
	config := defaults([2]int32{-9000, 0}, [2]int32{-9000, 5000})
	config.ServerAuthority = true
	r := newRig(t, config, nil)
	r.screens[1] = newScreen()
	r.Join(1, Terms{Probes: true}, r.now)
	r.accepted(r.Steer(1, &wire.Steer{Dx: 1000}))
	r.accepted(r.Steer(2, &wire.Steer{Dx: 1000}))
	for range 100 {
		r.ticks(1)
		r.answer(1, 0)
	}
	if r.at(1).X != -4000 {
		t.Fatalf("one who answers has only come to %v", r.at(1))
	}
	r.ticks(50)
	stopped := r.at(1)
	if r.ticks(50); r.at(1) != stopped || r.at(2).X != 1000 {
		t.Errorf("the silent one has gone from %v to %v, and the one who promised nothing to %v", stopped, r.at(1), r.at(2))
	}
	r.answer(1, 0)
	if r.ticks(1); r.at(1).X != stopped.X+50 {
		t.Errorf("it has gone from %v to %v", stopped, r.at(1))
	}
}

func TestARewindGoesOnlyAsFarAsTheSendersDelayExplains(t *testing.T) {
	for _, c := range []struct {
		fixed     bool
		roundTrip time.Duration
		back      uint32
	}{{false, 0, 3}, {false, 80 * time.Millisecond, 4}, {false, 900 * time.Millisecond, 5}, {true, 0, 5}} {
		var judged uint32
		config := defaults([2]int32{0, 0})
		config.TickRate, config.Hits, config.FixedRewind = 20, "attacker", c.fixed
		r := newRig(t, config, &Rules{JudgeShot: func(shot Shot, _ Claim) { judged = shot.Tick }})
		r.screens[1] = newScreen()
		r.Join(1, Terms{Probes: true}, r.now)
		runner := r.spawn(500, 0)
		r.must(r.stage.Steer(runner, 0, 1000))
		for range 20 {
			r.ticks(1)
			r.answer(1, c.roundTrip)
		}
		r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: uint32(runner), Tick: 1}, r.now))
		r.links.ActFor(1)
		ray := Ray{From: point(500, 10), To: point(500, 900), Tick: 1, Radius: func(Entity) int32 { return 1 }}
		if impact, _ := r.stage.Cast(ray); r.tick-judged != c.back || impact.Entity.At.Y != r.where(runner).Y-25*int32(c.back) {
			t.Errorf("%+v: the claim went %d ticks back, and a ray met %v", c, r.tick-judged, impact.Entity.At)
		}
	}
}

func TestAnEntityLingersWhereItCanBeHit(t *testing.T) {
	config := defaults([2]int32{0, 0}, [2]int32{100, 0})
	config.Hits = "attacker"
	r := newRig(t, config, nil)
	s := r.Stage()
	r.must(s.SetLinger(2, time.Second))
	r.leave(2)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.must(errors.Join(s.Dash(3, 10, 0, 1), s.Send(3, []byte("ow"))))
	r.ticks(10)
	r.hears(1, "3 moves to 110,0", "verdict 1: 1 on 3 true", "event from 3: ow")
	r.ticks(1)
	r.hears(1, "3 leaves")

	r.join(2)
	r.ticks(1)
	r.leave(2)
	r.ticks(5)
	r.join(2)
	r.ticks(20)
	r.hears(1, "3 enters at 110,0")
	delete(r.screens, 2)
	r.Release(2)
	r.ticks(1)
	r.hears(1, "3 leaves")
}

func TestALingerThatIsSetAgainStillCountsFromLeaving(t *testing.T) {
	for again, want := range map[time.Duration]int{time.Second: 11, 2 * time.Second: 21, time.Millisecond: 6} {
		r := newRig(t, defaults([2]int32{0, 0}), nil)
		r.must(r.stage.SetLinger(1, time.Second))
		r.leave(1)
		ticks := 0
		for ; r.links.Lingers(1) && ticks < 100; ticks++ {
			if ticks >= 5 {
				r.must(r.stage.SetLinger(1, again))
			}
			r.ticks(1)
		}
		if ticks != want {
			t.Errorf("set to %v on every tick, the entity went after %d ticks, want %d", again, ticks, want)
		}
	}
}

func TestATeleportStandsAgainstOlderMoves(t *testing.T) {
	for _, c := range []struct {
		to    int32
		epoch *uint32
	}{{450, nil}, {40, nil}, {450, new(uint32(0))}, {11, new(uint32(0))}} {
		r := newRig(t, defaults([2]int32{5, 0}), nil)
		r.must(r.stage.Teleport(1, point(c.to, 0)))
		for _, x := range []int32{10, 15} {
			r.accepted(r.Move(1, &wire.Move{Seq: uint32(x), X: x, Epoch: c.epoch}, r.now))
			if r.ticks(1); r.at(1).X != c.to {
				t.Errorf("%+v: a Move to %d has left them at %v", c, x, r.at(1))
			}
		}
		if c.epoch != nil {
			c.epoch = new(uint32(1))
		}
		if r.accepted(r.Move(1, &wire.Move{X: c.to + 5, Epoch: c.epoch}, r.now)); r.at(1).X != c.to+5 {
			t.Errorf("%+v: they cannot move on from %v", c, r.at(1))
		}
	}
}

func TestAMoveThatHasMissedPushesKeepsThemAndItsOwnStep(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.must(r.stage.Dash(1, 0, 90, 3))
	r.ticks(3)
	r.accepted(r.Move(1, &wire.Move{Seq: 1, X: 20, Y: 30, Epoch: new(uint32(1))}, r.now))
	if r.at(1) != point(20, 90) {
		t.Errorf("they are at %v", r.at(1))
	}
}

func TestTheRulesAreGivenEveryShot(t *testing.T) {
	var shots []Shot
	config := defaults([2]int32{0, 0}, [2]int32{500, 0})
	config.Hits = "server"
	r := newRig(t, config, &Rules{JudgeShot: func(shot Shot, claim Claim) { shots = append(shots, shot); claim.Settle(true) }})
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Dy: 1}, r.now))
	r.accepted(r.Hit(1, &wire.Hit{Id: 2, Dy: -7}, r.now))
	r.ticks(1)
	r.hears(1, "verdict 1: 1 on 3 false missed", "verdict 2: 1 on 0 false unknown_entity")
	if len(shots) != 2 || shots[0].Miss != "missed" || shots[1].Victim.ID != 0 || shots[1].Attacker.ID != 1 || shots[1].Line.To != point(0, -1000) {
		t.Errorf("the rules got %+v", shots)
	}
}

func TestAPausedPlayerStandsStillUntilTheyAreBack(t *testing.T) {
	config := defaults([2]int32{0, 0})
	config.ServerAuthority = true
	r := newRig(t, config, nil)
	r.accepted(r.Steer(1, &wire.Steer{Dx: 1000}))
	r.ticks(2)
	r.links.SetPaused(1, true)
	r.ticks(2)
	r.accepted(r.Steer(1, &wire.Steer{Dy: 1000}))
	if r.ticks(2); r.at(1) != point(100, 0) {
		t.Errorf("paused, it has come to %v", r.at(1))
	}
	r.links.SetPaused(1, false)
	if r.ticks(2); r.at(1) != point(100, 100) {
		t.Errorf("back, it has come to %v", r.at(1))
	}
}
