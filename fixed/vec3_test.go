package fixed_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/douki/douki/fixed"
)

func TestVec3AndLerpAreWithinAStepOfFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	number := func() fixed.Num { return fixed.Num(int32(random.Uint32()) >> random.IntN(32)) }
	for range 20_000 {
		v, w, n := fixed.Vec3{X: number(), Y: number(), Z: number()}, fixed.Vec3{X: number(), Y: number(), Z: number()}, number()
		check := func(name string, got fixed.Num, want, steps float64) {
			if want = min(max(want, fixed.Min.Float64()), fixed.Max.Float64()); math.Abs(got.Float64()-want)*65536 > steps+0.1 {
				t.Fatalf("%s of %v, %v and %v is %v, want %v", name, v, w, n, got, want)
			}
		}
		x, y, z, a, b, c, f := v.X.Float64(), v.Y.Float64(), v.Z.Float64(), w.X.Float64(), w.Y.Float64(), w.Z.Float64(), n.Float64()
		distance := math.Hypot(math.Hypot(a-x, b-y), c-z)
		check("Dot", v.Dot(w), x*a+y*b+z*c, 1)
		check("Cross", v.Cross(w).Y, z*a-x*c, 1)
		check("Distance", v.Distance(w), distance, 1)
		check("Lerp", v.Lerp(w, n).Z, z+(c-z)*f, 1)
		check("WithLen", v.WithLen(n).Z, z*f/max(math.Hypot(math.Hypot(x, y), z), 1e-9), 1+math.Abs(f)/4096)
		if v.Within(w, n) != (distance <= f) && math.Abs(distance-f) > 1e-9 {
			t.Fatalf("Within is wrong about %v, %v and %v", v, w, n)
		}
	}
}
