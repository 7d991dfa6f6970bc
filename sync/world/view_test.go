package world

import (
	"strings"
	"testing"

	"github.com/douki/douki/wire"
)

// In these stories, slots 1, 2 and 3 have entities 1, 3 and 5; the first monster is 2.

func unchecked(spawns ...[2]int32) Config {
	config := defaults(spawns...)
	config.MaxSpeed = 0
	return config
}

func TestNeighboursWhoBothChangeCellStayInView(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{1000, 0}), nil)
	r.move(2, 6000, 0)
	r.move(1, 5000, 0)
	r.ticks(1)
	r.hears(1, "1 jumps to 5000,0; 3 jumps to 6000,0")
}

func TestViewFollowsAStepOverZeroAndAJump(t *testing.T) {
	r := newRig(t, unchecked([2]int32{1, 0}, [2]int32{1000, 0}, [2]int32{10000, 10000}), nil)
	r.move(1, -1, 0)
	r.ticks(1)
	r.hears(1, "1 moves to -1,0; 3 leaves")
	r.hears(2, "1 leaves")
	r.move(1, 9999, 10000)
	r.ticks(1)
	r.hears(1, "1 jumps to 9999,10000; 5 enters at 10000,10000")
	r.hears(2)
	r.hears(3, "1 enters at 9999,10000")
}

func TestAJumpIsAMoveOfMoreThanACellInOneTick(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{-900, 0}), nil)
	r.move(2, -300, 800)
	r.ticks(1)
	r.move(2, 300, -1)
	r.ticks(1)
	r.move(2, 900, 0)
	r.move(2, 1500, 0)
	r.ticks(1)
	r.hears(1, "3 moves to -300,800", "3 jumps to 300,-1", "3 jumps to 1500,0")
}

func TestATeleportIsAJumpHoweverShort(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{2000, 0}), nil)
	r.must(r.stage.Teleport(1, point(5, 0)))
	r.ticks(1)
	r.must(r.stage.Teleport(1, point(5, 0)))
	r.ticks(1)
	r.must(r.stage.Move(1, point(999, 0)))
	r.ticks(1)
	r.must(r.stage.Teleport(1, point(1000, 0)))
	r.ticks(1)
	r.hears(1, "correction 0: 5,0", "1 jumps to 5,0", "correction 0: 5,0", "correction 0: 999,0", "1 moves to 999,0",
		"correction 0: 1000,0", "1 jumps to 1000,0; 3 enters at 2000,0")
	if r.hears(2, "1 enters at 1000,0"); len(r.screens[2].last.Jumped) > 0 {
		t.Error("an entity that entered is said to have jumped")
	}
	if r.stage.Teleport(9, point(0, 0)) == nil {
		t.Error("an entity that is not there was teleported")
	}
}

func TestNoHitIsRewoundAcrossATeleport(t *testing.T) {
	config := unchecked([2]int32{0, 0}, [2]int32{100, 0})
	config.Hits = hitsByAttacker
	r := newRig(t, config, nil)
	r.must(r.stage.Teleport(3, point(1500, 0)))
	r.ticks(1)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3, Tick: 1}, r.now))
	r.ticks(1)
	r.hears(1, "3 jumps to 1500,0", "verdict 1: 1 on 3 false out_of_range")
}

func TestNothingIsSentWhenNothingInViewChanged(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}), nil)
	r.move(1, 5000, 0)
	r.move(1, 0, 0)
	r.accepted(r.SetState(1, &wire.SetState{State: []byte("brief")}))
	r.accepted(r.SetState(1, &wire.SetState{}))
	r.must(r.stage.Remove(r.spawn(0, 0)))
	r.must(r.stage.Steer(r.spawn(5000, 0), 0, 1000))
	r.ticks(3)
	r.hears(1)
}

func TestStateComesOnEnteringAndThenOnlyWhenItChanges(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{5000, 0}), nil)
	r.accepted(r.SetState(2, &wire.SetState{State: []byte(" hurt")}))
	r.move(2, 10, 0)
	r.ticks(1)
	r.accepted(r.SetState(2, &wire.SetState{State: []byte(" hurt")}))
	r.move(2, 20, 0)
	r.ticks(1)
	r.accepted(r.SetState(2, &wire.SetState{State: []byte("well")}))
	r.ticks(1)
	r.hears(1, "3 enters at 10,0 hurt", "3 moves to 20,0", "3 becomes well")
}

func TestPlayerReturnsInTheSamePlace(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}, [2]int32{100, 0}), nil)
	r.move(2, 200, 0)
	r.leave(2)
	r.ticks(1)
	r.join(2)
	r.ticks(1)
	r.hears(1, "3 leaves", "3 enters at 200,0")
	r.hears(2, "1 enters at 0,0; 3 enters at 200,0")
}

func TestTakeoverRedrawsOneViewAlone(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}, [2]int32{100, 0}), nil)
	r.join(2)
	r.ticks(1)
	r.hears(1)
	r.hears(2, "1 enters at 0,0; 3 enters at 100,0")
}

func TestCrowdInOneCellSharesOneMessage(t *testing.T) {
	r := newRig(t, defaults(make([][2]int32, 30)...), nil)
	for slot := range r.screens {
		r.move(slot, int32(slot), 0)
	}
	r.ticks(1)
	if r.sends != 2 || len(r.screens[30].last.Moved) != 30 {
		t.Errorf("two ticks took %d messages, and the last has %d moves", r.sends, len(r.screens[30].last.Moved))
	}
}

func TestEventFollowsTheWorldToThoseWhoThenSeeItsSender(t *testing.T) {
	r := newRig(t, unchecked([2]int32{0, 0}, [2]int32{0, 0}, [2]int32{5000, 0}), nil)
	reused := &wire.ClientEvent{Data: []byte("hello")}
	r.accepted(r.Event(1, reused))
	copy(reused.Data, "XXXXX")
	r.move(1, 5000, 0)
	r.ticks(1)
	r.hears(1, "1 jumps to 5000,0; 3 leaves; 5 enters at 5000,0", "event from 1: hello")
	r.hears(2, "1 leaves")
	r.hears(3, "1 enters at 5000,0", "event from 1: hello")
}

func TestLastWordsReachThoseWhoSawTheirSender(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}, [2]int32{0, 0}, [2]int32{5000, 0}), nil)
	r.accepted(r.Event(1, &wire.ClientEvent{Data: []byte("bye")}))
	r.leave(1)
	r.ticks(1)
	r.hears(2, "1 leaves", "event from 1: bye")
	r.hears(3)
}

func TestEventThatNobodySeesReachesNobody(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.must(r.stage.Send(r.spawn(5000, 0), []byte("growl")))
	r.must(r.stage.SendAt(point(2000, 0), []byte("far")))
	r.must(r.stage.SendAt(point(1999, 0), []byte("near")))
	r.ticks(1)
	r.hears(1, "event from 0: near")
}

func TestSpawnPoints(t *testing.T) {
	place := func(config Config, slot wire.Slot) [2]int32 {
		w := New(config, nil, nil)
		w.Reserve(slot)
		x, y, _ := w.Place(slot)
		return [2]int32{x, y}
	}
	if got := place(defaults([2]int32{1, 1}, [2]int32{2, 2}), 3); got != [2]int32{1, 1} {
		t.Errorf("slot 3 starts at %v, not at the first of two spawns", got)
	}
	config, seen := defaults(), map[[2]int32]bool{}
	config.Bounds = [4]int32{-1, 5, 0, 6}
	for slot := range wire.Slot(100) {
		seen[place(config, slot+1)] = true
	}
	if len(seen) != 4 || !seen[[2]int32{-1, 5}] || !seen[[2]int32{0, 6}] {
		t.Errorf("random spawns in %v cover %v", config.Bounds, seen)
	}
	config.Bounds = wholePlane
	other := config
	other.SpawnKey[31] = 1
	if place(config, 1) == place(other, 1) {
		t.Error("another key gives the same spawn")
	}
}

func TestRefusals(t *testing.T) {
	client := newRig(t, defaults([2]int32{0, 0}), nil)
	server := newRig(t, steered(10, 500), nil)
	client.Reserve(2)
	for _, c := range []struct {
		got  *wire.Refusal
		want string
	}{
		{client.Steer(1, &wire.Steer{}), "not_allowed: this world has client authority"},
		{server.Move(1, &wire.Move{}, 0), "not_allowed: this world has server authority"},
		{server.SetState(1, &wire.SetState{}), "not_allowed: under server authority"},
		{client.Hit(1, &wire.Hit{}, 0), "not_allowed: hits are off"},
		{client.Move(2, &wire.Move{}, 0), "not_allowed: slot 2 has no entity"},
		{client.Event(3, &wire.ClientEvent{}), "not_allowed: slot 3 has no entity"},
		{client.Event(1, &wire.ClientEvent{Data: make([]byte, 2049)}), "too_large: the event has 2049 bytes; at most 2048"},
		{client.SetState(1, &wire.SetState{State: make([]byte, 257)}), "too_large: the state has 257 bytes; at most 256"},
	} {
		if !strings.HasPrefix(c.got.Error(), c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
	client.ticks(1)
	client.hears(1)
	client.accepted(client.Event(1, &wire.ClientEvent{Data: make([]byte, 2048)}))
}
