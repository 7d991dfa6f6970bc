package smooth_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
)

// gated has a player of radius 16, and a door across their way at x 2000.
func gated(seed uint64, serverAuthority bool) *scene {
	m, err := walls.New([]walls.Wall{{Points: [][2]int32{{2000, -1000}, {2040, -1000}, {2040, 1000}, {2000, 1000}}, Door: "gate"}})
	mustSucceed(err)
	s := newWalledScene(seed, 20, serverAuthority, nil, m)
	mustSucceed(s.server.Stage().SetBody(1, world.Body{Radius: 16}))
	s.play(time.Second, func() {})
	return s
}

func TestABodyIsPredictedUpToADoorAndThroughItOnceItOpens(t *testing.T) {
	s := gated(1, true)
	s.steer(1000)
	if furthest := slices.Max(s.film(5*time.Second, s.predicted)); math.Abs(furthest-1984) > 1 || s.truth() != 1984 {
		t.Fatalf("it is drawn up to %.1f, and is at %.0f", furthest, s.truth())
	}
	mustSucceed(s.server.Stage().SetDoor("gate", true))
	frames := s.film(2*time.Second, s.predicted)
	if all := speeds(frames); slices.Max(all) > 6 || slices.Min(all) < -0.1 || s.predicted() < s.truth() || s.truth() < 3000 {
		t.Errorf("it goes at %.1f to %.1f times its speed, to %.0f", slices.Min(all), slices.Max(all), s.predicted())
	}
}

func TestADashIsFollowedWithoutASnapOrAStepBack(t *testing.T) {
	for name, c := range map[string]struct {
		way            int32
		steers, guess  bool
		end, mostSpeed float64 // The speed is a multiple of the dash's own.
	}{
		"a knock-back before any Steer": {900, false, false, 900, 2},
		"a knock-back":                  {900, true, false, 900, 4},
		"one that meets a wall":         {2400, true, false, 1984, 4},
		"one that the game foresaw":     {900, true, true, 900, 1.5},
	} {
		for seed := range uint64(10) {
			s := gated(seed, true)
			if c.steers {
				s.steer(0)
				s.play(time.Second, func() {})
			}
			if c.guess {
				s.steered.Dash(c.way, 0, 6, s.now)
			}
			s.carry(&s.up, func() { mustSucceed(s.server.Stage().Dash(1, c.way, 0, 6)) })
			frames := s.film(1500*ms, s.predicted)
			own := float64(c.way) / 0.3 / topSpeed
			if all := speeds(frames); slices.Max(all) > c.mostSpeed*own || slices.Max(frames) > c.end+5 || math.Abs(s.predicted()-c.end) > 5 {
				t.Errorf("%s, seed %d: at most %.1f times its speed: %.0f", name, seed, slices.Max(all)/own, frames)
			}
			if c.guess && frames[4] < 100 {
				t.Errorf("%s, seed %d: it waits for the server: %.0f", name, seed, frames)
			}
		}
	}
}

func TestADashThatTheRulesRefuseIsTakenBack(t *testing.T) {
	s := gated(1, true)
	s.steer(0)
	s.play(time.Second, func() {})
	s.steered.Dash(300, 0, 6, s.now)
	if frames := s.film(2*time.Second, s.predicted); slices.Max(frames) < 200 || slices.Min(speeds(frames)) < -2 || s.predicted() != 0 {
		t.Errorf("got %.0f", frames)
	}
}

func TestUnderClientAuthorityABodyStopsAtADoorAndATeleportStands(t *testing.T) {
	s := gated(1, false)
	walk := func() {
		s.moved.Step(8, 0)
		move := s.moved.Move()
		s.carry(&s.up, func() { _ = s.server.Move(1, move, s.now) })
	}
	if s.play(5*time.Second, walk); s.moved.Position().X != 1984 || s.truth() != 1984 {
		t.Fatalf("it is at %v, and for the server at %.0f", s.moved.Position(), s.truth())
	}
	mustSucceed(s.server.Stage().Teleport(1, aoi.Point{X: 1900}))
	if s.play(100*ms, walk); s.truth() != 1900 {
		t.Errorf("Moves from before the teleport took it to %.0f", s.truth())
	}
	if s.play(time.Second, walk); s.truth() != 1984 {
		t.Errorf("Moves from after the teleport took it to %.0f", s.truth())
	}
}
