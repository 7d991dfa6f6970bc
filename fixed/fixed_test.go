package fixed_test

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/douki/douki/fixed"
)

const one = float64(fixed.One)

// anyNum gives numbers of every size, and often the ends of the range.
func anyNum(random *rand.Rand) fixed.Num {
	if random.IntN(8) == 0 {
		return []fixed.Num{fixed.Min, fixed.Max, 0, 1, -1, fixed.One}[random.IntN(6)]
	}
	return fixed.Num(random.Uint32()) >> random.IntN(32)
}

func TestResultsAreWithinTheStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		a, b, c, d := anyNum(random), anyNum(random), anyNum(random), anyNum(random)
		fa, fb, fc, fd := a.Float64(), b.Float64(), c.Float64(), d.Float64()
		v, w, length := fixed.Vec{X: a, Y: b}, fixed.Vec{X: c, Y: d}, math.Hypot(fa, fb)
		check := func(name string, got fixed.Num, want, steps float64) {
			if math.IsNaN(want) { // 0/0, or the root of a negative number.
				want = 0
			}
			want = min(max(want*one, math.MinInt32), math.MaxInt32)
			if math.Abs(float64(got)-want) > steps {
				t.Fatalf("%s with %v, %v, %v, %v is %v, want %v", name, a, b, c, d, got, want/one)
			}
		}
		check("Abs", a.Abs(), math.Abs(fa), 0)
		check("Int", fixed.Int(int32(a)), float64(a), 0)
		check("Floor", fixed.Int(a.Floor()), math.Floor(fa), 0)
		check("Round", fixed.Int(a.Round()), math.Round(fa), 0)
		check("Mul", a.Mul(b), math.Trunc(fa*fb*one)/one, 0)
		check("Div", a.Div(b), math.Trunc(fa*one/fb)/one, 0)
		check("MulDiv", a.MulDiv(b, c), fa*fb/fc, 1)
		check("Sqrt", a.Sqrt(), math.Floor(math.Sqrt(fa)*one)/one, 0)
		check("Sin", fixed.Sin(a), math.Sin(fa), 1)
		check("Cos", fixed.Cos(a), math.Cos(fa), 1)
		check("Atan2", fixed.Atan2(a, b), math.Atan2(fa, fb), 1)
		check("Dot", v.Dot(w), fa*fc+fb*fd, 1.1) // The floats themselves err by up to 0.02 steps.
		check("Cross", v.Cross(w), fa*fd-fb*fc, 1.1)
		check("Len", v.Len(), length, 1)
		check("Distance", v.Distance(w), math.Hypot(fc-fa, fd-fb), 1)
		check("WithLen", v.WithLen(c).X, fa*fc/length, 1+math.Abs(fc)/4096)
		check("Rotate", v.Rotate(c).Y, fa*math.Sin(fc)+fb*math.Cos(fc), 1+length)
		step := anyNum(random).Abs()
		share := min(1, step.Float64()/max(math.Hypot(fc-fa, fd-fb), 1/one))
		check("Toward", v.Toward(w, step).X, fa+(fc-fa)*share, 1+step.Float64()/4096)
		if r := v.Distance(w); r < fixed.Max && (v.Within(w, r-1) || !v.Within(w, r+1)) {
			t.Fatalf("Within disagrees that %v and %v are %v apart", v, w, r)
		}
	}
}

func TestRightAnglesAreExact(t *testing.T) {
	got := [...]fixed.Num{
		fixed.Sin(0), fixed.Sin(fixed.HalfPi), fixed.Sin(fixed.Pi), fixed.Cos(0), fixed.Cos(fixed.HalfPi),
		fixed.Cos(fixed.Pi), fixed.Atan2(1, 0), fixed.Atan2(0, -1),
	}
	if want := [...]fixed.Num{0, fixed.One, 0, fixed.One, 0, -fixed.One, fixed.HalfPi, fixed.Pi}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTowardCrossesTheWholeRangeAndArrives(t *testing.T) {
	unit, target := fixed.Vec{X: fixed.Min, Y: fixed.Max}, fixed.Vec{X: fixed.Max, Y: fixed.Min}
	steps := 0
	for ; unit != target && steps < 1000; steps++ {
		unit = unit.Toward(target, fixed.Int(1000))
	}
	if steps != 93 { // The diagonal is 92,682 long.
		t.Errorf("it took %d steps", steps)
	}
}

func TestChecksumIsFNV1a(t *testing.T) {
	var sum fixed.Checksum
	sum.Vec(fixed.Vec{X: 1, Y: -1})
	sum.Bytes([]byte("state"))
	want := fnv.New32a()
	want.Write(append(binary.LittleEndian.AppendUint64(nil, 0xffffffff_00000001), "state"...))
	if sum.Sum() != want.Sum32() {
		t.Errorf("got %x, want %x", sum.Sum(), want.Sum32())
	}
}

func TestNumbersSurviveText(t *testing.T) {
	for a := -2 * fixed.One; a <= 2*fixed.One; a += 37 {
		if got, err := fixed.Parse(a.String()); got != a || err != nil {
			t.Fatalf("%d steps became %s, and then %d, %v", int32(a), a, int32(got), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-12.375", " .1\r\n", "32767.999999", "-32768", "0.00000762939453125", "1,5", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := fixed.Parse(text)
		if err != nil {
			return
		}
		miss, ok := new(big.Rat).SetString(strings.TrimSpace(text))
		if !ok {
			t.Fatalf("%q is no number, but gave %v", text, got)
		}
		miss.Sub(miss, big.NewRat(int64(got), int64(fixed.One)))
		if miss.Abs(miss).Cmp(big.NewRat(1, 2*int64(fixed.One))) > 0 {
			t.Errorf("%q gave %v, which is not the nearest", text, got)
		}
	})
}

func BenchmarkMaths(b *testing.B) {
	for _, c := range []struct {
		name string
		run  func(x, y fixed.Num) fixed.Num
	}{
		{"Mul", fixed.Num.Mul},
		{"Div", fixed.Num.Div},
		{"Sqrt", func(x, _ fixed.Num) fixed.Num { return x.Sqrt() }},
		{"Sin", func(x, _ fixed.Num) fixed.Num { return fixed.Sin(x) }},
		{"Atan2", fixed.Atan2},
		{"Len", func(x, y fixed.Num) fixed.Num { return fixed.Vec{X: x, Y: y}.Len() }},
		{"Toward", func(x, y fixed.Num) fixed.Num { return fixed.Vec{X: x, Y: y}.Toward(fixed.Vec{}, fixed.One).X }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for x := fixed.One; b.Loop(); x = (x + 7919) & (1<<26 - 1) {
				c.run(x, 3*fixed.One)
			}
		})
	}
}
