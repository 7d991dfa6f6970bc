package smooth_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

func TestWalkingAlongAWallNeedsNoVisibleCorrection(t *testing.T) {
	for _, slope := range []int32{0, 3000, -700} {
		long, err := walls.New([]walls.Wall{{Points: [][2]int32{{-1000, 100}, {20000, 100 + slope}, {20000, 9000}, {-1000, 9000}}}})
		mustSucceed(err)
		s := newWalledScene(1, 20, true, nil, long)
		s.delay, s.jitter = 50*ms, 0
		message := s.steered.Steer(700, 700, s.now)
		s.carry(&s.up, func() { _ = s.server.Steer(1, message) })
		s.play(time.Second, func() {})
		var frames []smooth.Point
		s.play(3*time.Second, func() {
			at, _ := s.steered.At(s.now)
			frames = append(frames, at)
		})
		step := (frames[len(frames)-1].X - frames[0].X) / float64(len(frames)-1)
		for i, at := range frames[1:] {
			depth := at.Y - (100 + float64(slope)*(at.X+1000)/21000)
			if step < 5 || math.Abs(at.X-frames[i].X-step) > 2 || math.Abs(depth) > 3 {
				t.Fatalf("slope %d: frame %d is at %v after %v, %.1f into the wall; the mean step is %.1f", slope, i, at, frames[i], depth, step)
			}
		}
	}
}

func TestThePredictorLearnsANewSpeed(t *testing.T) {
	s := newScene(1, 20, true, nil)
	s.steer(1000)
	mustSucceed(s.server.Stage().SetSpeed(1, topSpeed/2))
	s.play(2*time.Second, func() {})
	for _, share := range speeds(s.film(time.Second, s.predicted)) {
		if math.Abs(share-0.5) > 0.05 {
			t.Fatalf("it is drawn at %.2f of the match's speed", share)
		}
	}
}

func TestFacingTakesTheShortWayRound(t *testing.T) {
	var view smooth.Interpolator
	view.Receive(&wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 1, Yaw: 65000}}})
	view.Receive(&wire.World{Tick: 2, Moved: []*wire.Moved{{Id: 1, Z: 10, Yaw: 1000}}})
	if view.At(1.5); view.Pose(1) != (smooth.Pose{Z: 5, Yaw: 232}) {
		t.Errorf("got %v", view.Pose(1))
	}
}

func TestAnEntityThatIsSentLessOftenIsDrawnWithoutAStall(t *testing.T) {
	var view smooth.Interpolator
	view.Receive(&wire.World{Entered: []*wire.Entity{{Id: 1}}})
	for tick, gap := uint32(3), uint32(3); tick < 100; gap, tick = 7-gap, tick+7-gap {
		view.Receive(&wire.World{Tick: tick, Moved: []*wire.Moved{{Id: 1, X: 10 * int32(tick)}}, Waits: []uint32{gap - 1}})
	}
	var last float64
	for frame := range 360 {
		x := view.At(float64(frame) / 4)[0].X
		if frame > 60 && math.Abs((x-last)/2.5-1) > 0.3 {
			t.Fatalf("frame %d is at %v after %v", frame, x, last)
		}
		last = x
	}
}

func TestOneWhoPushesAgainstAWallIsDrawnAtIt(t *testing.T) {
	wall, err := walls.New([]walls.Wall{{Points: [][2]int32{{400, -900}, {440, -900}, {440, 900}, {400, 900}}}})
	mustSucceed(err)
	for phase := time.Duration(0); phase < 50*ms; phase += 7 * ms {
		s := newWalledScene(1, 20, true, nil, wall)
		s.delay, s.jitter = ms, 0
		other, err := s.server.Stage().Spawn(1, aoi.Point{}, nil)
		mustSucceed(errors.Join(err, s.server.Stage().Steer(other, 0, 100)))
		s.play(phase, func() {})
		s.steer(1000)
		if frames := s.film(3*time.Second, s.predicted); slices.Max(frames) > 400 || slices.Min(frames[100:]) < 393 {
			t.Errorf("phase %v: it is drawn from %v to %v", phase, slices.Min(frames[100:]), slices.Max(frames))
		}
	}
}
