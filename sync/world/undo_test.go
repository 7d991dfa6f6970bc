package world

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/wire"
)

func TestAFailedCallRevealsNothing(t *testing.T) {
	c := newCave(t, states.Compile(t, sampleGame), nil)
	r, s := c.join(1, wire.Protobuf, true), &c.stage
	c.join(2, wire.Protobuf, true)
	trap, _ := s.Spawn(1, point(5, 5), nil)
	thief, _ := s.Spawn(1, point(5, 5), nil)
	c.must(errors.Join(s.SetVisibilityForAll(trap, Never), s.SetVisibility(trap, 2, Always), s.SetVisibility(thief, 1, Never)))
	c.Tick(0)
	before := c.Save()
	_ = s.Atomically(func() error {
		c.must(errors.Join(s.SetVisibility(trap, 1, Always), s.SetVisibilityForAll(trap, Nearby), s.SetVisibilityForAll(thief, Always),
			s.SetVisibilityForAll(playerID(2), Never), s.SetSight(1, 9), s.Follow(1, 2), s.SetKindBody(1, Body{Radius: 3})))
		return errDamaged
	})
	c.Tick(0)
	if r.seen[trap] != nil || r.seen[thief] != nil || r.seen[playerID(2)] == nil || !bytes.Equal(c.Save(), before) {
		t.Errorf("the player sees %v, and the save went from %x to %x", r.seen, before, c.Save())
	}
}

func TestAFailedCallKeepsThePlayerWhoIsAway(t *testing.T) {
	c := newCave(t, states.Compile(t, sampleGame), nil)
	c.join(1, wire.Protobuf, true)
	kept := c.lend(1)
	c.Leave(1)
	_ = c.Links().Thoroughly(func() error { return errors.Join(kept.Decode([]byte{8, 1}), errDamaged) })
	c.join(1, wire.Protobuf, true)
	c.has(1, `{}`)
	c.must(kept.Decode([]byte{8, 2}))
	if c.Tick(0); string(c.readers[1].stateOf(1)) != "\x08\x02" {
		t.Errorf("the player is shown %x", c.readers[1].stateOf(1))
	}
}

func TestAFailedCallLeavesALingeringPlayerAsTheyWere(t *testing.T) {
	c := newCave(t, states.Compile(t, sampleGame), nil)
	s := &c.stage
	c.join(1, wire.Protobuf, true)
	c.must(s.SetLinger(1, time.Minute))
	for _, isGone := range []bool{false, true} {
		_ = s.Atomically(func() error { return errors.Join(s.SetLinger(1, 0), errDamaged) })
		if !isGone {
			c.Leave(1)
		}
		if c.Tick(0); !c.Links().Lingers(1) {
			t.Fatalf("the player has gone, after a call that came when isGone was %t", isGone)
		}
	}
	if c.must(s.Atomically(func() error { return s.SetLinger(1, 0) })); c.Links().Lingers(1) {
		t.Error("the player lingers on")
	}
}

func TestAPlayerCannotWriteWhatWouldBurstAnothersFrame(t *testing.T) {
	s := states.Compile(t, sampleGame, "repeated string titles = 11", "repeated Numbers titles = 11 [(douki.written_by) = OWNER]")
	c := newCave(t, s, nil)
	c.join(1, wire.Protobuf, true)
	for count, fits := range map[int]bool{50: true, 1000: false} {
		if refusal := c.SetState(1, &wire.SetState{State: bytes.Repeat([]byte{11<<3 | 2, 0}, count)}); (refusal == nil) != fits {
			t.Errorf("%d empty elements: %v", count, refusal)
		}
	}
}
