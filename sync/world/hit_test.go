package world

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func withHits(rule string, spawns ...[2]int32) Config {
	config := unchecked(spawns...)
	config.Hits = rule
	return config
}

func TestAttackerIsBelievedWithinRange(t *testing.T) {
	r := newRig(t, withHits("attacker", [2]int32{0, 0}, [2]int32{1000, 0}, [2]int32{2000, 0}, [2]int32{-1000, 1}), nil)
	for id, other := range []uint32{3, 7, 1, 999} {
		r.accepted(r.Hit(1, &wire.Hit{Id: uint32(id), Other: other}, r.now))
	}
	r.move(2, 1001, 0)
	r.ticks(1)
	r.hears(1, "3 moves to 1001,0", "verdict 0: 1 on 3 true", "verdict 1: 1 on 7 false out_of_range",
		"verdict 2: 1 on 1 false self", "verdict 3: 1 on 999 false unknown_entity")
	r.hears(3, "3 moves to 1001,0", "verdict 0: 1 on 3 true")
	r.hears(4)
}

func TestVictimReportsItsOwnHit(t *testing.T) {
	r := newRig(t, withHits("victim", [2]int32{0, 0}, [2]int32{1000, 0}, [2]int32{2000, 0}), nil)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3}, r.now))
	r.ticks(1)
	r.hears(1, "verdict 1: 3 on 1 true")
	r.hears(2, "verdict 1: 3 on 1 true")
	r.hears(3)
}

func TestSenderHearsOfAHitOnAVictimOutOfSight(t *testing.T) {
	config := withHits("attacker", [2]int32{0, 0}, [2]int32{5000, 0})
	config.HitRange = 5000
	r := newRig(t, config, nil)
	r.accepted(r.Hit(1, &wire.Hit{Id: 1, Other: 3}, r.now))
	r.ticks(1)
	r.hears(1, "verdict 1: 1 on 3 true")
}

func TestShotIsJudgedAtTheShootersRenderTime(t *testing.T) {
	// At tick t the target is at (800, 200·(t − 30)), and it is now tick 31.
	r := newRig(t, withHits("server", [2]int32{0, 0}, [2]int32{800, 0}), nil)
	for r.tick < 31 {
		r.move(2, 800, 200*(int32(r.tick)+1-30))
		r.ticks(1)
	}
	shooter, target := &r.seats.find(1).entity, &r.seats.find(2).entity
	for _, c := range []struct {
		name        string
		tick        uint32
		shooterY    int32
		wantsReason string
	}{
		{"at its edge, 100 ms ago", 30, 50, ""},
		{"just past its edge", 30, 51, reasonMissed},
		{"where it is now, on an older screen", 30, 200, reasonMissed},
		{"at the rewind limit", 28, -400, ""},
		{"past the limit, where it was then", 27, -600, reasonMissed},
		{"past the limit, where it was at the limit", 0, -400, ""},
		{"in the future", math.MaxUint32, 200, ""},
	} {
		r.move(1, 0, c.shooterY)
		if got := r.objection(r.seats.find(shooter.Slot), target, &wire.Hit{Dx: 1000}, r.history.reachable(c.tick, r.config.Rewind, r.now)); got != c.wantsReason {
			t.Errorf("%s: got %q, want %q", c.name, got, c.wantsReason)
		}
	}
}

func TestRewindEqualsAFullHistory(t *testing.T) {
	for _, rewind := range []time.Duration{0, 250 * time.Millisecond, time.Second} {
		config := withHits("attacker", [2]int32{0, 0})
		config.Rewind = rewind
		r, random := newRig(t, config, nil), rand.New(rand.NewPCG(1, 1))
		e, limit := &r.seats.find(1).entity, int(math.Ceil(rewind.Seconds()*10))
		history := []int32{0, 0}
		for range 200 {
			r.move(1, e.At.X+random.Int32N(3), 0)
			r.ticks(1)
			history = append(history, e.At.X)
			for tick := range history {
				if got, want := r.history.rewind(e, r.history.reachable(uint32(tick), r.config.Rewind, r.now)).at.X, history[max(tick, int(r.tick)-limit)]; got != want {
					t.Fatalf("at tick %d, tick %d rewinds to %d, want %d", r.tick, tick, got, want)
				}
			}
		}
		if len(r.history.moments) > limit+1 {
			t.Errorf("%d moments for a rewind of %d ticks", len(r.history.moments), limit)
		}
	}
}

func TestRayEqualsBigArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	number := func() int32 {
		return []int32{math.MinInt32, math.MaxInt32, 0, int32(random.Uint32()), random.Int32N(9) - 4, random.Int32N(9) - 4}[random.IntN(6)]
	}
	products := func(a, b, c, d int64) *big.Int {
		first := new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
		return first.Add(first, new(big.Int).Mul(big.NewInt(c), big.NewInt(d)))
	}
	for range 10_000 {
		origin, target, dx, dy, radius := point(number(), number()), point(number(), number()), number(), number(), max(0, number())
		if !origin.Within(target, math.MaxInt32) {
			continue
		}
		ax, ay, tx, ty := int64(dx), int64(dy), int64(target.X)-int64(origin.X), int64(target.Y)-int64(origin.Y)
		want := false
		if aim := products(ax, ax, ay, ay); aim.Sign() > 0 {
			// The distance squared is |target|² less the square of its forward projection.
			distance := new(big.Rat).SetInt(products(tx, tx, ty, ty))
			if dot := products(ax, tx, ay, ty); dot.Sign() > 0 {
				distance.Sub(distance, new(big.Rat).SetFrac(dot.Mul(dot, dot), aim))
			}
			want = distance.Cmp(big.NewRat(int64(radius)*int64(radius), 1)) <= 0
		}
		if rayPasses(origin, dx, dy, target, radius) != want {
			t.Fatalf("from %v along %d,%d at %v with radius %d: want %v", origin, dx, dy, target, radius, want)
		}
	}
}

func TestRepeatedClaimCountsOnceButARestartedGameMayCountAgain(t *testing.T) {
	hits := 0
	r := newRig(t, withHits("attacker", [2]int32{0, 0}, [2]int32{0, 0}), &Rules{Hit: func(_, _ Entity) { hits++ }})
	claim := &wire.Hit{Id: 5, Other: 3, Tick: r.tick}
	for range 2 {
		for range 3 {
			r.accepted(r.Hit(1, claim, r.now))
			r.ticks(1)
		}
		r.join(1)
	}
	if hits != 1 {
		t.Errorf("the rules heard of %d hits, want 1", hits)
	}
	r.ticks(1)
	r.accepted(r.Hit(1, &wire.Hit{Id: 5, Other: 3, Tick: r.tick}, r.now))
	r.ticks(1)
	r.hears(2, "verdict 5: 1 on 3 true", "verdict 5: 1 on 3 true")
}

func TestRewindCountsFromTheClaimsArrival(t *testing.T) {
	config := withHits("attacker", [2]int32{0, 0})
	config.TickRate = 1
	r := newRig(t, config, nil)
	r.move(1, 7, 0)
	r.ticks(1)
	for after, want := range map[time.Duration]int32{200 * time.Millisecond: 0, 300 * time.Millisecond: 7} {
		if got := r.history.rewind(&r.seats.find(1).entity, r.history.reachable(0, r.config.Rewind, r.now+after)).at.X; got != want {
			t.Errorf("%v after the move, x rewinds to %d, want %d", after, got, want)
		}
	}
}

func TestClaimsAreBounded(t *testing.T) {
	var counting, scattered claims
	for id := range uint32(3 * maxClaimRuns) {
		if !counting.add(id) || !scattered.add(math.MaxUint32-2*id) {
			t.Fatalf("claim %d was taken for a repeat", id)
		}
	}
	if len(counting) != 1 || counting.add(0) {
		t.Errorf("ids that count up take %d runs, or the first was forgotten", len(counting))
	}
	if len(scattered) != maxClaimRuns || scattered.add(scattered[0].first) {
		t.Errorf("scattered ids take %d runs, or a recent one was forgotten", len(scattered))
	}
}
