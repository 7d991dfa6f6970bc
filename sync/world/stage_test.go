package world

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

func TestMonsterLivesAndDies(t *testing.T) {
	r := newRig(t, defaults([2]int32{9000, 0}), nil)
	monster := r.spawn(99_999, 0)
	r.ticks(1)
	r.must(r.stage.Steer(monster, -1000, 0))
	r.ticks(1)
	r.must(r.stage.Remove(monster))
	r.ticks(2)
	r.hears(1, "2 enters at 10000,0", "2 moves to 9950,0", "2 leaves")
	if len(r.stage.steered) > 0 {
		t.Error("a removed entity is still steered")
	}
}

func TestTeleportedPlayerIsCorrected(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.move(1, 10, 0)
	r.must(r.stage.Move(1, point(7000, 0)))
	r.move(1, 20, 0)
	r.move(1, 7490, 0)
	r.ticks(1)
	r.hears(1, "correction 1: 7000,0", "correction 2: 7000,0", "1 jumps to 7490,0")
}

func TestVetoesChangeNothingAndAreAnswered(t *testing.T) {
	config := defaults([2]int32{0, 0}, [2]int32{0, 0})
	config.Hits = "attacker"
	r := newRig(t, config, &Rules{
		AllowMove:  func(_ Entity, to aoi.Point) bool { return to.X <= 0 },
		JudgeShot:  func(_ Shot, claim Claim) { claim.Settle(false) },
		AllowEvent: func(Entity, []byte) bool { return false },
		Hit:        func(_, _ Entity) { t.Error("a vetoed hit stood") },
	})
	r.move(1, 500, 0)
	r.must(r.stage.Steer(r.spawn(0, 5000), 1000, 0))
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3}, r.now))
	if refusal := r.Event(1, &wire.ClientEvent{}); refusal.GetCode() != wire.NotAllowed {
		t.Errorf("a vetoed event got %v", refusal)
	}
	r.ticks(1)
	r.hears(1, "correction 1: 0,0", "verdict 1: 1 on 3 false vetoed")
	r.hears(2)
	if monster, _ := r.stage.Entity(2); monster.At.X != 0 || !r.move(1, -500, 0) {
		t.Errorf("the monster walked through the wall to %v, or a vetoed move spent the allowance", monster.At)
	}
}

func TestRulesMayChangeTheWorldWhileTheyAreAsked(t *testing.T) {
	config := defaults([2]int32{0, 0})
	config.Hits = "attacker"
	var r *rig
	r = newRig(t, config, &Rules{
		AllowMove: func(e Entity, _ aoi.Point) bool {
			if e.Slot != 0 {
				r.must(r.stage.Move(e.ID, point(1, 1)))
			} else {
				r.must(r.stage.Remove(e.ID))
				r.must(r.stage.Steer(r.spawn(9000, 0), 1000, 0))
			}
			return true
		},
		AllowEvent: func(e Entity, _ []byte) bool { return r.stage.Send(e.ID, []byte("answer")) == nil },
		Hit:        func(_, victim Entity) { r.must(r.stage.Remove(victim.ID)) },
	})
	walker, target := r.spawn(0, 0), r.spawn(0, 0)
	r.ticks(1)
	r.must(r.stage.Steer(walker, 1000, 0))
	r.move(1, 100, 0)
	r.accepted(r.Event(1, &wire.ClientEvent{Data: []byte("question")}))
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: uint32(target)}, r.now))
	r.ticks(3)
	r.hears(1, "2 enters at 0,0; 4 enters at 0,0", "correction 1: 1,1", "correction 1: 1,1",
		"1 moves to 1,1; 2 leaves; 4 leaves", "event from 1: question", "event from 1: answer", "verdict 1: 1 on 4 true")
}

func TestRulesHearOfSight(t *testing.T) {
	var heard []string
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{0, 0}), &Rules{Sight: func(viewer wire.Slot, other wire.EntityID, sees bool) {
		heard = append(heard, fmt.Sprint(viewer, other, sees))
	}})
	r.spawn(5000, 0)
	r.spawn(6000, 0)
	r.join(1)
	r.move(1, 4000, 0)
	r.leave(1)
	r.ticks(2)
	if want := []string{"2 1 true", "1 3 true", "1 3 false", "2 1 false", "1 2 true", "1 2 false"}; !slices.Equal(heard, want) {
		t.Errorf("got %q, want %q", heard, want)
	}
}

func TestQueriesListInOrderOfID(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}, [2]int32{3000, 0}), nil)
	r.spawn(-30, 40)
	r.spawn(-1000, 0)
	ids := func(entities []Entity) (list []wire.EntityID) {
		for _, e := range entities {
			list = append(list, e.ID)
		}
		return list
	}
	pairs := r.stage.Overlaps(func(e Entity) int32 { return 20 + int32(e.Kind+1)/8*10 })
	got := fmt.Sprint(ids(r.stage.Entities()), ids(r.stage.View(1)), ids(r.stage.View(99)), ids(r.stage.Within(point(0, 0), 50)), len(pairs), ids(pairs[0][:]))
	if want := "[1 2 3 4] [1 2 4] [] [1 2] 1 [2 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStageSaysWhyNot(t *testing.T) {
	s := newRig(t, defaults([2]int32{0, 0}), nil).Stage()
	spawn := func(kind uint32, state int) error {
		_, err := s.Spawn(kind, point(0, 0), make([]byte, state))
		return err
	}
	untilItFails := func(do func() error) (err error) {
		for err == nil {
			err = do()
		}
		return err
	}
	for _, c := range []struct {
		got  error
		want string
	}{
		{spawn(0, 0), "kind 0 is for players"},
		{spawn(1, 257), "the state has 257 bytes"},
		{s.Remove(1), "entity 1 is a player's"},
		{s.Steer(1, 0, 0), "entity 1 is a player with client authority"},
		{s.Move(2, point(0, 0)), "entity 2 is not in the world"},
		{s.SendAt(point(0, 0), make([]byte, 2049)), "the event has 2049 bytes"},
		{untilItFails(func() error { return s.Send(1, nil) }), "the rules have sent 4096 events"},
		{untilItFails(func() error { return spawn(1, 0) }), "the world holds 100000 entities"},
	} {
		if c.got == nil || !strings.HasPrefix(c.got.Error(), c.want) {
			t.Errorf("got %v, want %q", c.got, c.want)
		}
	}
}
