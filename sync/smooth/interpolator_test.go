package smooth_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestConstantSpeedIsDrawnEvenlyThroughJitter(t *testing.T) {
	for _, tickRate := range []int{10, 20, 60} {
		even, all, worst := 0, 0, 0.0
		for seed := range uint64(10) {
			s := newScene(seed, tickRate, true, nil)
			s.steer(1000)
			s.film(time.Second, s.interpolated) // Until the steer has come back.
			for _, speed := range speeds(s.film(time.Minute, s.interpolated)) {
				all++
				worst = max(worst, math.Abs(speed-1))
				if math.Abs(speed-1) <= 0.1 {
					even++
				}
			}
		}
		t.Logf("%d ticks a second: %d of %d frames within 10%%; the worst is %.1f%% off", tickRate, even, all, 100*worst)
		if even*100 < all*99 {
			t.Error("that is under 99%")
		}
	}
}

func TestTheBufferFollowsTheLink(t *testing.T) {
	s := newScene(1, 10, true, nil)
	s.steer(1000)
	s.film(5*time.Second, s.interpolated)
	s.delay += 300 * ms
	if slow := speeds(s.film(5*time.Second, s.interpolated)); slices.Min(slow) < 0 || slices.Max(slow) > 1.1 {
		t.Errorf("on a slower link, speeds ran from %v to %v", slices.Min(slow), slices.Max(slow))
	}
	s.delay, s.jitter = 20*ms, 0
	if fast := speeds(s.film(30*time.Second, s.interpolated)); slices.Max(fast) < 1.02 || slices.Max(fast) > 1.1 {
		t.Errorf("on a faster link, the top speed was %v", slices.Max(fast))
	}
	// What is left is the delay, a tick and the margin.
	if behind := s.now.Seconds() - (s.buffer.Tick(s.now)-1)/10; math.Abs(behind-0.14) > 0.005 {
		t.Errorf("the screen is %v s behind", behind)
	}
}

func TestTheBufferSkipsALongStall(t *testing.T) {
	s := newScene(1, 10, true, nil)
	s.steer(1000)
	s.delay = 3 * time.Second
	s.play(100*ms, func() {})
	s.delay = 100 * ms
	s.film(4*time.Second, s.interpolated)
	if behind := float64(s.server.LastTick()) - s.buffer.Tick(s.now); behind > 10 {
		t.Errorf("the screen is %v ticks behind", behind)
	}
}

func TestAnEntityStopsExactlyAndSetsOffWithoutAJump(t *testing.T) {
	s := newScene(1, 10, true, nil)
	s.jitter = 0
	s.steer(167) // Ten units a tick.
	s.play(100*ms, func() {})
	s.steer(0)
	s.film(time.Second, s.interpolated)
	if rest := s.film(5*time.Second, s.interpolated); slices.Min(rest) != 10 || slices.Max(rest) != 10 {
		t.Fatalf("at rest it was drawn from %v to %v, want 10", slices.Min(rest), slices.Max(rest))
	}
	s.steer(1000)
	if off := speeds(s.film(time.Second, s.interpolated)); slices.Min(off) < 0 || math.Abs(slices.Max(off)-1) > 0.1 {
		t.Errorf("it set off at speeds from %v to %v", slices.Min(off), slices.Max(off))
	}
}

func TestChangesShowAtTheirTick(t *testing.T) {
	var view smooth.Interpolator
	view.Receive(&wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 2, X: 10}}})
	view.Receive(&wire.World{Tick: 51, Moved: []*wire.Moved{{Id: 2, X: 20}, {Id: 99}}, Entered: []*wire.Entity{{Id: 1}}})
	view.Receive(&wire.World{Tick: 52, Left: []uint32{1, 99}, Changed: []*wire.Changed{{Id: 2, State: []byte("!")}}})
	for _, c := range []struct {
		tick float64
		want string
	}{
		{0, "shot 0"},
		{50, "2 at 10, shot 1"},
		{50.25, "2 at 12.5, shot 1"},
		{50.75, "2 at 17.5, shot 51"},
		{51, "1 at 0, 2 at 20, shot 51"},
		{900, "2! at 20, shot 52"},
	} {
		got := ""
		for _, e := range view.At(c.tick) {
			got += fmt.Sprintf("%d%s at %v, ", e.ID, e.State, e.X)
		}
		if got += fmt.Sprint("shot ", view.Shown()); got != c.want {
			t.Errorf("tick %v: got %q, want %q", c.tick, got, c.want)
		}
	}
}

func TestWaitingUpdatesAreBoundedAndSurviveARestart(t *testing.T) {
	var view smooth.Interpolator
	view.Receive(&wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 1}}})
	for x := range int32(1000) {
		view.Receive(&wire.World{Tick: uint32(x + 2), Moved: []*wire.Moved{{Id: 1, X: x + 1}}})
	}
	if x := view.At(0)[0].X; x != 1000-256 {
		t.Errorf("with 256 updates waiting, x is %v", x)
	}
	view.Receive(&wire.World{Tick: 1, Moved: []*wire.Moved{{Id: 1, X: 2000}}})
	if x := view.At(0.5)[0].X; x != 1500 {
		t.Errorf("after the restart, x is %v", x)
	}
}
