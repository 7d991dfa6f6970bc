package rng_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

func TestKnownAnswers(t *testing.T) {
	lcg := rng.NewLCG(6260)
	got := [...]float64{lcg.Float64(), lcg.Float64(), lcg.Float64(), rng.Frame(12345, 1), rng.Frame(12345, 2)}
	want := [...]float64{0.6621461666654795, 0.08413683017715812, 0.09331860695965588, 0.4530306927297668, 0.49290123456790125}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	const largest = (2*math.MaxUint32*9301 + 49297) % 233280 / 233280.0 // Constants never overflow.
	if got := rng.Frame(math.MaxUint32, math.MaxUint32); got != largest {
		t.Errorf("the largest seed and frame give %v, want %v", got, largest)
	}
}

func TestStreamIsPhiloxByTurnAndEntity(t *testing.T) {
	stream := rng.NewStream(1, 2).At(3, 4)
	for n := range uint32(3) {
		if got, want := stream.Uint32(), rng.Philox([4]uint32{3, 4, n, 0}, [2]uint32{1, 2})[0]; got != want {
			t.Errorf("word %d is %d, want %d", n, got, want)
		}
	}
}

func TestARestoredGeneratorDrawsTheSameAgain(t *testing.T) {
	type state struct {
		LCG    *rng.LCG
		Stream *rng.Stream
	}
	draw := func(s state) [2]uint32 { return [2]uint32{s.LCG.Uint32(), s.Stream.Uint32()} }
	live := state{rng.NewLCG(7), rng.NewStream(7, 1).At(2, 3)}
	draw(live)
	saved, err := json.Marshal(live)
	if err != nil {
		t.Fatal(err)
	}
	var restored state
	if err := json.Unmarshal(saved, &restored); err != nil {
		t.Fatal(err)
	}
	if got, want := draw(restored), draw(live); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOutcomesGetTheirShare(t *testing.T) {
	const trials = 30000
	s := rng.NewStream(1, 1)
	for name, c := range map[string]struct {
		happens func() bool
		share   float64
	}{
		"a bound that a bare remainder would skew": {func() bool { return s.Below(3<<30) < 1<<30 }, 1.0 / 3},
		"the top of a range":                       {func() bool { return s.Between(-2, 2) == 2 }, 0.2},
		"a chance":                                 {func() bool { return s.Chance(3, 10) }, 0.3},
		"a weight":                                 {func() bool { return s.Weighted([]uint32{1, 0, 3}) == 2 }, 0.75},
		"a weight of nothing":                      {func() bool { return s.Weighted([]uint32{1, 0, 3}) == 1 }, 0},
		"a shuffle that changes nothing": {func() bool {
			items := [3]int{1, 2, 3}
			s.Shuffle(3, func(i, j int) { items[i], items[j] = items[j], items[i] })
			return items == [3]int{1, 2, 3}
		}, 1.0 / 6},
	} {
		s.N = 0
		count := 0.0
		for range trials {
			if c.happens() {
				count++
			}
		}
		if math.Abs(count-trials*c.share) > 4*math.Sqrt(trials*c.share*(1-c.share)) {
			t.Errorf("%s: share %v, want %v", name, count/trials, c.share)
		}
	}
}

func TestNothingToChooseFromPanics(t *testing.T) {
	s := rng.NewStream(1, 1)
	for want, call := range map[string]func(){
		"bound is 0":           func() { s.Below(0) },
		"at least 1":           func() { rng.Drawn([]byte("secret"), 1, 0) },
		"2 to 1 is empty":      func() { s.Between(2, 1) },
		"add up to 0":          func() { s.Weighted(nil) },
		"add up to 4294967296": func() { s.Weighted([]uint32{math.MaxUint32, 1}) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s", got)
				}
			}()
			call()
		})
	}
}

func TestVerify(t *testing.T) {
	secret := []byte("thirty-two bytes of crypto/rand.")
	honest := &wire.Drawn{Index: 1, Bound: 6, Value: rng.Drawn(secret, 1, 6)}
	for _, c := range []struct {
		secret []byte
		draw   *wire.Drawn
		want   string
	}{
		{secret, honest, "<nil>"},
		{nil, honest, "there is no secret"},
		{secret[1:], honest, "does not match the commitment"},
		{secret, &wire.Drawn{Index: 2, Bound: 6, Value: 6}, "draw 2 is 6, but"},
		{secret, &wire.Drawn{Index: 2}, "draw 2 has a bound of 0"},
	} {
		err := rng.Verify(rng.Commitment(secret), c.secret, []*wire.Drawn{honest, c.draw})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func BenchmarkGenerators(b *testing.B) {
	lcg, stream, secret := rng.NewLCG(1), rng.NewStream(1, 1), make([]byte, 32)
	for _, c := range []struct {
		name string
		draw func(i uint32) uint32
	}{
		{"LCG", func(uint32) uint32 { return lcg.Uint32() }},
		{"Frame", func(i uint32) uint32 { return uint32(100 * rng.Frame(1, i)) }},
		{"Stream", func(uint32) uint32 { return stream.Uint32() }},
		{"AtBelow", func(i uint32) uint32 { return stream.At(i, 7).Below(100) }},
		{"Drawn", func(i uint32) uint32 { return rng.Drawn(secret, i, 100) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := uint32(0); b.Loop(); i++ {
				c.draw(i)
			}
		})
	}
}
