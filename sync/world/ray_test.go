package world

import (
	"testing"

	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// walled adds a wall 50 high, from x 300 to 320 and from y −100 to 100.
func walled(t *testing.T, config Config) Config {
	var err error
	config.Walls, err = walls.New([]walls.Wall{{Points: [][2]int32{{300, -100}, {320, -100}, {320, 100}, {300, 100}}, Height: 50}})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestAShotIsBlockedByWhereItsTargetStoodAtItsTick(t *testing.T) {
	var shots []Shot
	config := walled(t, withHits("attacker", [2]int32{0, 0}, [2]int32{600, 400}))
	r := newRig(t, config, &Rules{JudgeShot: func(shot Shot, claim Claim) { shots = append(shots, shot); claim.Settle(true) }})
	inTheOpen := r.tick
	r.move(2, 600, 0)
	r.ticks(1)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: inTheOpen, Dx: 3, Dy: 2, Data: []byte("rifle")}, r.now))
	r.accepted(r.Hit(1, &wire.Hit{Id: 2, Other: 3, Tick: r.tick}, r.now))
	r.ticks(1)
	r.hears(1, "3 moves to 600,0", "verdict 1: 1 on 3 true", "verdict 2: 1 on 3 false blocked")
	if s := shots[0]; len(shots) != 2 || shots[1].Miss != "blocked" || s.Tick != inTheOpen || s.Victim.At != point(600, 400) || s.DX != 3 || string(s.Data) != "rifle" {
		t.Errorf("the rules got %+v", shots)
	}
}

func TestAShotPassesOverALowWall(t *testing.T) {
	config := walled(t, withHits("attacker", [2]int32{0, 0}, [2]int32{600, 0}))
	config.ThreeD, config.EyeHeight = true, 30
	r := newRig(t, config, nil)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.must(r.stage.SetHeight(1, 100))
	r.accepted(r.Hit(1, &wire.Hit{Id: 2, Other: 3, Tick: r.tick}, r.now))
	r.ticks(1)
	r.hears(2, "1 moves to 0,0", "verdict 2: 1 on 3 true")
}

func TestARayMeetsTheFirstThingInThePast(t *testing.T) {
	config := walled(t, unchecked([2]int32{0, 0}))
	config.HasRules = true
	r := newRig(t, config, nil)
	runner, behind := r.spawn(200, 0), r.spawn(400, 0)
	r.ticks(1)
	then := r.tick
	r.must(r.stage.Move(runner, point(200, 900)))
	r.ticks(1)
	ray := Ray{To: point(1000, 0), Radius: func(e Entity) int32 { return map[bool]int32{true: 20, false: -1}[e.Slot == 0] }}
	meets := func(tick uint32, id wire.EntityID, x int32) {
		t.Helper()
		ray.Tick = tick
		if got, met := r.stage.Cast(ray); !met || got.Entity.ID != id || got.At != point(x, 0) {
			t.Errorf("at tick %d the ray met %+v", tick, got)
		}
	}
	meets(then, runner, 180)
	meets(0, 0, 300)
	r.must(r.stage.Teleport(runner, point(200, 800)))
	meets(then, 0, 300)
	ray.From = point(330, 0)
	meets(then, behind, 380)
}

func TestAClientCannotWalkThroughAWallButMayRoundItsCorner(t *testing.T) {
	r := newRig(t, walled(t, defaults([2]int32{290, 0}, [2]int32{295, 90})), nil)
	if r.move(1, 330, 0) || !r.move(2, 310, 105) {
		t.Errorf("they are at %v and %v", r.at(1), r.at(2))
	}
}

func TestASpeedHoldsAtOnceAndReachesItsOwner(t *testing.T) {
	config := walled(t, steered(10, 500))
	r := newRig(t, config, nil)
	r.accepted(r.Steer(1, &wire.Steer{Seq: 1, Dx: 1000}))
	r.must(r.stage.SetSpeed(1, 1000))
	r.ticks(1)
	r.must(r.stage.SetSpeed(1, 0))
	r.ticks(1)
	r.must(r.stage.SetSpeed(1, 1<<30))
	r.ticks(1)
	r.hears(1, "1 moves to 100,0", "speed 1000", "speed 0", "1 moves to 299,0", "speed 1073741824")

	rooted := newRig(t, defaults([2]int32{0, 0}), nil)
	if rooted.must(rooted.stage.SetSpeed(1, 0)); rooted.move(1, 1, 0) {
		t.Error("a rooted player moved")
	}
}

func TestAClientCannotSinkIntoAWall(t *testing.T) {
	config := walled(t, defaults([2]int32{290, 0}))
	config.ThreeD = true
	r := newRig(t, config, nil)
	r.accepted(r.Move(1, &wire.Move{Seq: 1, X: 310, Z: 50}, r.now))
	r.accepted(r.Move(1, &wire.Move{Seq: 2, X: 311}, r.now))
	r.hears(1, "correction 2: 310,0")
}

func TestTheLineOfAShotFromBehindCoverStartsWhereItsSenderStepped(t *testing.T) {
	var line Ray
	config := walled(t, withHits("attacker", [2]int32{0, 0}, [2]int32{600, 0}))
	r := newRig(t, config, &Rules{JudgeShot: func(shot Shot, claim Claim) { line = shot.Line; claim.Settle(true) }})
	r.move(1, 0, 400)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	if _, met := r.stage.Cast(line); met || line.From != point(0, 400) || line.To != point(600, 0) {
		t.Errorf("the line is %+v", line)
	}
}
