package world

import (
	"math"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func TestRefusedMoveIsCorrectedAndReachesNobodyElse(t *testing.T) {
	r := newRig(t, defaults([2]int32{9900, 0}, [2]int32{9900, 0}), nil)
	r.move(1, 10001, 0)
	r.move(1, 9900-301, 400)
	r.move(1, math.MinInt32, math.MinInt32)
	r.ticks(1)
	r.hears(1, "correction 1: 9900,0", "correction 2: 9900,0", "correction 3: 9900,0")
	r.hears(2)
	if !r.move(1, 9900-300, 400) {
		t.Error("a move of exactly one second's travel was refused")
	}
}

func TestTinyMovesDoNotBeatTheLimit(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	for range 5000 {
		r.now += time.Millisecond
		r.move(1, r.at(1).X+1, r.at(1).Y+1)
	}
	if far := math.Sqrt2 * float64(r.at(1).X); far > 3000 || far < 2995 {
		t.Errorf("5 s at 500 units a second, and 1 s saved, went %.1f", far)
	}
}

func TestOnlyOneSecondCanBeSaved(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.move(1, 100, 0)
	r.now += 1000 * time.Hour
	if r.move(1, 601, 0) || !r.move(1, 600, 0) || r.move(1, 601, 0) {
		t.Errorf("after a long rest the player got to %v, want exactly 600", r.at(1))
	}
}

func TestRejoiningDoesNotRefillTheAllowance(t *testing.T) {
	r := newRig(t, defaults([2]int32{0, 0}), nil)
	r.move(1, 500, 0)
	r.leave(1)
	r.ticks(1)
	r.join(1)
	if r.move(1, 551, 0) || !r.move(1, 550, 0) {
		t.Errorf("a tenth of a second later the player got to %v, want exactly 550", r.at(1))
	}
}

func TestHonestMovesPassWhenTheyArriveBunched(t *testing.T) {
	r := newRig(t, defaults([2]int32{-10000, 0}), nil)
	for step := range int32(400) {
		if step%10 == 0 {
			r.now += time.Second
		}
		if !r.move(1, -10000+50*(step+1), 0) {
			t.Fatalf("step %d at exactly the top speed was refused", step)
		}
	}
}

func TestGreatestSpeedDoesNotOverflow(t *testing.T) {
	config := defaults([2]int32{math.MinInt32, 0})
	config.Bounds, config.MaxSpeed = wholePlane, math.MaxInt32
	r := newRig(t, config, nil)
	if r.move(1, math.MaxInt32, 0) || !r.move(1, -1, 0) || r.move(1, 1000, 0) {
		t.Errorf("the player got to %v, want exactly -1", r.at(1))
	}
}

func steered(tickRate int, speed int32) Config {
	config := defaults([2]int32{0, 0})
	config.ServerAuthority, config.TickRate, config.MaxSpeed, config.Bounds = true, tickRate, speed, wholePlane
	return config
}

func TestSteeringIsExactAndEqualInEveryDirection(t *testing.T) {
	for _, c := range []struct {
		tickRate            int
		speed, dx, dy, x, y int32 // And where they lead in 10 s.
	}{
		{10, 500, 1000, 0, 5000, 0},
		{7, 500, 1000, 0, 5000, 0},
		{60, 1, 1000, 0, 10, 0},
		{60, 500, 1, 0, 5, 0},
		{30, 500, 300, 400, 1500, 2000},
		{30, 500, 3000, 4000, 3000, 4000},
		{20, 1000, 1000, 1000, 7071, 7071},
		{20, 1_000_000, 1001, 1, 9_999_995, 9990},
		{20, 1000, math.MaxInt32, math.MaxInt32, 7071, 7071},
		{1, math.MaxInt32, math.MaxInt32, 0, math.MaxInt32, 0},
	} {
		for range 4 {
			config := steered(c.tickRate, c.speed)
			config.Bounds = [4]int32{-math.MaxInt32, -math.MaxInt32, math.MaxInt32, math.MaxInt32}
			w := New(config, discard{}, nil)
			w.Join(1, Terms{}, 0)
			for range 10 * c.tickRate {
				// Repeating a Steer must not lose the part of a unit that is carried over.
				if refusal := w.Steer(1, &wire.Steer{Dx: c.dx, Dy: c.dy}); refusal != nil {
					t.Fatal(refusal)
				}
				w.Tick(0)
			}
			if x, y, _ := w.Place(1); x != c.x || y != c.y {
				t.Errorf("%+v led to %d,%d", c, x, y)
			}
			c.dx, c.dy, c.x, c.y = -c.dy, c.dx, -c.y, c.x
		}
	}
}

func TestLongestDirectionDoesNotOverflow(t *testing.T) {
	r := newRig(t, steered(1, 1000), nil)
	r.accepted(r.Steer(1, &wire.Steer{Dx: math.MinInt32, Dy: math.MinInt32}))
	r.ticks(1)
	r.hears(1, "1 moves to -707,-707")
}

func TestSteeredEntitySlidesAlongTheBoundsAndStops(t *testing.T) {
	config := steered(10, 500)
	config.Bounds = [4]int32{0, 0, 40, 100}
	r := newRig(t, config, nil)
	r.accepted(r.Steer(1, &wire.Steer{Dx: 600, Dy: 800}))
	r.ticks(10)
	r.hears(1, "1 moves to 30,40", "1 moves to 40,80", "1 moves to 40,100")
}

func TestOwnerLearnsWhichSteerAPositionAnswers(t *testing.T) {
	r := newRig(t, steered(10, 500), nil)
	r.join(2)
	r.accepted(r.Steer(1, &wire.Steer{Seq: 41, Dx: 1000}))
	r.ticks(3)
	if own, other := r.screens[1].last, r.screens[2].last; own.Seq != 41 || own.SeqTick != 2 || other.Seq != 0 {
		t.Errorf("the owner got %v and the other %v", own, other)
	}
	r.screens[1].heard = nil
	r.accepted(r.Steer(1, &wire.Steer{Seq: 42}))
	r.ticks(2)
	r.accepted(r.Steer(1, &wire.Steer{Seq: 43}))
	r.ticks(2)
	r.hears(1, "correction 42: 150,0")
}

func TestSteeringEndsWithItsSocket(t *testing.T) {
	r := newRig(t, steered(10, 500), nil)
	r.accepted(r.Steer(1, &wire.Steer{Seq: 9, Dx: 1000}))
	r.join(1)
	r.ticks(1)
	r.leave(1)
	r.ticks(5)
	r.join(1)
	r.ticks(5)
	r.hears(1, "1 enters at 0,0")
	if seq := r.screens[1].last.Seq; seq != 0 {
		t.Errorf("the new socket was told of the old one's Steer %d", seq)
	}
}
