package world

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func TestWhatIsHiddenLeaksNothing(t *testing.T) {
	r := newRig(t, withHits("attacker", [2]int32{0, 0}, [2]int32{100, 0}, [2]int32{200, 0}), nil)
	r.must(r.stage.SetVisibility(3, 1, Never))
	r.ticks(4)
	r.hears(1, "3 leaves")
	r.move(2, 110, 0)
	r.accepted(r.SetState(2, &wire.SetState{State: []byte("x")}))
	r.accepted(r.Event(2, &wire.ClientEvent{Data: []byte("steps")}))
	r.accepted(r.Hit(2, &wire.Hit{Id: 1, Other: 5, Tick: r.tick}, r.now))
	r.accepted(r.Hit(3, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.ticks(1)
	r.hears(1)
	r.hears(3, "3 becomes x; 3 moves to 110,0", "event from 3: steps", "verdict 1: 3 on 5 true", "verdict 1: 5 on 3 true")

	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.must(r.stage.Send(3, []byte("bye")))
	r.leave(2)
	r.ticks(1)
	r.hears(1, "verdict 1: 1 on 3 false unknown_entity")
}

func TestAShotAtOneWhoHasJustHiddenStands(t *testing.T) {
	r := newRig(t, withHits("attacker", [2]int32{0, 0}, [2]int32{100, 0}), nil)
	seenAt := r.tick
	r.must(r.stage.SetVisibility(3, 1, Never))
	r.ticks(1)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: seenAt}, r.now))
	r.ticks(1)
	r.hears(1, "3 leaves", "verdict 1: 1 on 3 true")
}

func TestABatchKeepsTheOrderInOneMessage(t *testing.T) {
	r := newRig(t, withHits("attacker", [2]int32{0, 0}, [2]int32{100, 0}), nil)
	r.seats.find(1).post.batches = true
	r.must(r.stage.Broadcast([]byte("a")))
	r.accepted(r.Hit(2, &wire.Hit{Id: 1, Other: 1}, r.now))
	r.must(r.stage.SendTo(1, []byte("b")))
	before := len(r.screens[1].payloads)
	r.ticks(1)
	r.hears(1, "event from 0: a", "verdict 1: 3 on 1 true", "event from 0: b")
	r.hears(2, "event from 0: a", "verdict 1: 3 on 1 true")
	if last := r.screens[1].last; len(r.screens[1].payloads) != before+1 || len(last.Events) != 2 || len(last.Verdicts) != 1 {
		t.Errorf("the World was %v", last)
	}
}

func TestAFloodOverflowsItsBatchAndLosesNothing(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.seats.find(1).post.batches = true
	for i := range 40 {
		r.must(r.stage.Broadcast(bytes.Repeat([]byte{'A' + byte(i)}, 2000)))
	}
	r.ticks(1)
	if s := r.screens[1]; len(s.heard) != 40 || !slices.IsSorted(s.heard) || len(s.last.Events) != 16 {
		t.Errorf("%d events came, %d of them in the World", len(s.heard), len(s.last.Events))
	}
}

func TestPrivateStateReachesItsOwnerAloneAndAgainOnAReturn(t *testing.T) {
	config := defaults([2]int32{0, 0}, [2]int32{1, 1})
	config.Spectators = true
	r := newRig(t, config, nil)
	spectator, _ := r.watch(1, true)
	r.must(r.stage.SetPrivateState(1, []byte("bag")))
	r.must(r.stage.SendTo(1, []byte("psst")))
	r.must(r.stage.Follow(2, 1))
	r.ticks(1)
	r.hears(1, "private bag", "event from 0: psst")
	r.hears(2, "following 1")
	if want := []string{"1 enters at 0,0; 3 enters at 1,1", "following 1"}; !slices.Equal(spectator.heard, want) {
		t.Errorf("the spectator heard %q", spectator.heard)
	}
	r.join(1)
	r.ticks(1)
	r.hears(1, "1 enters at 0,0; 3 enters at 1,1", "private bag")
}

func TestAClientCannotOverwriteOwnedOrVetoedState(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), &Rules{AllowState: func(_ Entity, state []byte) bool { return string(state) != "god" }})
	r.must(r.stage.SetOwnedState(1, []byte("hp3 ")))
	r.accepted(r.SetState(1, &wire.SetState{State: []byte("hp9")}))
	if r.SetState(1, &wire.SetState{State: []byte("god")}) == nil || r.SetState(1, &wire.SetState{State: make([]byte, 253)}) == nil {
		t.Error("a state that is vetoed or does not fit was taken")
	}
	r.ticks(1)
	r.hears(1, "1 becomes hp3 hp9")
}

func TestUnderABudgetNobodyStarvesAndTheNearGoMoreOften(t *testing.T) {
	config := unchecked([2]int32{0, 0})
	config.MovesPerTick = 10
	r := newRig(t, config, nil)
	var ids []wire.EntityID
	for i := range int32(40) {
		ids = append(ids, r.spawn(20*i, 0))
	}
	sent := map[uint32]int{}
	for tick := range int32(81) {
		for i, id := range ids {
			r.must(r.stage.Move(id, point(20*int32(i), tick)))
		}
		r.ticks(1)
		last := r.screens[1].last
		for _, moved := range last.Moved {
			sent[moved.Id]++
		}
		if len(last.Waits) > 0 && slices.Max(last.Waits) > 40/5 {
			t.Fatalf("a move waited %d ticks", slices.Max(last.Waits))
		}
	}
	if near, far := sent[uint32(ids[0])], sent[uint32(ids[39])]; far < 10 || near < 2*far {
		t.Errorf("the nearest was sent %d times, and the furthest %d", near, far)
	}
}

func TestSpectatorsSeeTheLastTicksAfterTheEnd(t *testing.T) {
	config := defaults([2]int32{0, 0})
	config.Spectators, config.FollowDelay = true, 300*time.Millisecond
	r := newRig(t, config, nil)
	spectator, _ := r.watch(1, false)
	r.must(r.stage.Broadcast([]byte("won")))
	r.ticks(1)
	for r.IsPlayingOut() {
		spectator.lag--
		r.PlayOut()
	}
	if want := []string{"1 enters at 0,0", "following 1", "event from 0: won"}; !slices.Equal(spectator.heard, want) {
		t.Errorf("the spectator heard %q", spectator.heard)
	}
}

func TestSettingsAboutOthersLeaveAVerdictAlone(t *testing.T) {
	config := withHits("attacker", [2]int32{0, 0}, [2]int32{900, 0}, [2]int32{5000, 0})
	config.CellSize = 300
	r := newRig(t, config, nil)
	r.must(r.stage.SetVisibility(3, 3, Never))
	r.must(r.stage.SetVisibility(5, 1, Always))
	r.ticks(1)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: r.tick}, r.now))
	r.ticks(1)
	r.hears(1, "5 enters at 5000,0", "verdict 1: 1 on 3 true")
}
