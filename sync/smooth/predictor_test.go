package smooth_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

var wallAt300 = &world.Rules{AllowMove: func(_ world.Entity, to aoi.Point) bool { return to.X <= 300 }}

func TestSteeringShowsAtOnceAndEndsWhereTheServerSays(t *testing.T) {
	for seed := range uint64(20) {
		s := newScene(seed, 10, true, nil)
		s.steer(1000)
		if run := speeds(s.film(2*time.Second, s.predicted)); slices.Min(run) < 0.99 || slices.Max(run) > 1.01 {
			t.Errorf("seed %d: speeds from %v to %v", seed, slices.Min(run), slices.Max(run))
		}
		var frames []float64
		for range 20 {
			s.steer(s.random.Int32N(3000) - 1500)
			frames = append(frames, s.film(time.Duration(s.random.IntN(400))*ms, s.predicted)...)
		}
		s.steer(0)
		all := speeds(append(frames, s.film(2*time.Second, s.predicted)...))
		if jump := max(slices.Max(all), -slices.Min(all)); jump > 4 {
			t.Errorf("seed %d: it jumped at %v times its speed", seed, jump)
		}
		if math.Abs(s.predicted()-s.truth()) > smooth.DefaultEasing().Ignore {
			t.Errorf("seed %d: it rests at %v, but is at %v", seed, s.predicted(), s.truth())
		}
	}
}

func TestSteeringIntoASilentWallDoesNotRunAway(t *testing.T) {
	s := newScene(1, 10, true, wallAt300)
	s.steer(1000)
	if furthest := slices.Max(s.film(10*time.Second, s.predicted)); furthest > 300+topSpeed {
		t.Errorf("it was drawn as far as %v", furthest)
	}
	s.steer(0)
	s.film(2*time.Second, s.predicted)
	if s.predicted() != 300 {
		t.Errorf("it rests at %v", s.predicted())
	}
}

func TestMovesAreCorrectedOnlyWhenRefused(t *testing.T) {
	s := newScene(1, 10, false, wallAt300)
	walk := func(step float64) func() float64 {
		return func() float64 {
			s.moved.Step(step, 0)
			message := s.moved.Move()
			s.carry(&s.up, func() { _ = s.server.Move(1, message, s.now) })
			place, _ := s.moved.At(s.now)
			return place.X
		}
	}
	if free := s.film(50*frameTime, walk(5)); free[49] != 250 {
		t.Errorf("fifty steps led to %v", free[49])
	}
	s.film(2*time.Second, walk(5))
	rest := s.film(3*time.Second, walk(0))
	if x := s.moved.Position().X; x > 300 || x != s.truth() || math.Abs(rest[len(rest)-1]-x) > 5 {
		t.Errorf("it rests at %v, is drawn at %v, and is at %v", x, rest[len(rest)-1], s.truth())
	}
}

func TestErrorsAreIgnoredEasedOrSnappedBySize(t *testing.T) {
	for wrongBy, want := range map[int32][3]float64{4: {0, 0, 0}, 100: {0, 50, 100}, 900: {900, 900, 900}} {
		own := smooth.NewMovePredictor(1, smooth.DefaultEasing())
		if _, placed := own.At(0); placed || own.Move() != nil {
			t.Fatal("it has a place before it entered")
		}
		own.Receive(&wire.World{Entered: []*wire.Entity{{Id: 1}}})
		own.Correct(&wire.Correction{Seq: own.Move().Seq, X: wrongBy}, 0)
		for i, now := range []time.Duration{0, 80 * ms, 2 * time.Second} {
			if got, _ := own.At(now); got.X != want[i] || own.Move().X != wrongBy {
				t.Errorf("wrong by %d: drawn at %v after %v, want %v", wrongBy, got.X, now, want[i])
			}
		}
	}
}
