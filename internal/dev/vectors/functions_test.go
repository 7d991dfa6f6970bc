package vectors

import (
	"slices"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/rng"
)

// ints are the arguments or the results of one line.
type ints []int64

func (a ints) u(i int) uint32      { return uint32(a[i]) }
func (a ints) n(i int) fixed.Num   { return fixed.Num(a[i]) }
func (a ints) v(i int) fixed.Vec   { return fixed.Vec{X: a.n(i), Y: a.n(i + 1)} }
func (a ints) stream() *rng.Stream { return rng.NewStream(a.u(0), a.u(1)).At(a.u(2), a.u(3)) }

type integer interface {
	~int | ~int32 | ~uint32 | ~int64 | ~uint8
}

func convert[To, From integer](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}

func of[T integer](values ...T) ints { return convert[int64](values) }
func xy(v fixed.Vec) ints            { return of(v.X, v.Y) }

func bit(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func eight[G any, T integer](generator G, draw func(G) T) (results ints) {
	for range 8 {
		results = append(results, int64(draw(generator)))
	}
	return results
}

var functions = map[string]func(ints) ints{
	"lcg": func(a ints) ints {
		return eight(rng.NewLCG(a.u(0)), func(g *rng.LCG) int64 { return int64(g.Float64() * (1 << 32)) })
	},
	"frame": func(a ints) ints { return of(int64(rng.Frame(a.u(0), a.u(1)) * (1 << 53))) },
	"philox": func(a ints) ints {
		block := rng.Philox([4]uint32(convert[uint32](a)), [2]uint32{a.u(4), a.u(5)})
		return of(block[:]...)
	},
	"stream": func(a ints) ints { return eight(a.stream(), (*rng.Stream).Uint32) },
	"below": func(a ints) ints {
		return eight(a.stream(), func(s *rng.Stream) uint32 { return s.Below(a.u(4)) })
	},
	"between": func(a ints) ints {
		return eight(a.stream(), func(s *rng.Stream) int32 { return s.Between(int32(a[4]), int32(a[5])) })
	},
	"chance": func(a ints) ints {
		return eight(a.stream(), func(s *rng.Stream) int { return bit(s.Chance(a.u(4), a.u(5))) })
	},
	"weighted": func(a ints) ints {
		return eight(a.stream(), func(s *rng.Stream) int { return s.Weighted(convert[uint32](a[4:])) })
	},
	"shuffle": func(a ints) ints {
		items := slices.Clone(a[4:])
		a.stream().Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return items
	},
	"int":      func(a ints) ints { return of(fixed.Int(int32(a[0]))) },
	"ratio":    func(a ints) ints { return of(fixed.Ratio(int32(a[0]), int32(a[1]))) },
	"add":      func(a ints) ints { return of(a.n(0) + a.n(1)) },
	"sub":      func(a ints) ints { return of(a.n(0) - a.n(1)) },
	"neg":      func(a ints) ints { return of(-a.n(0)) },
	"abs":      func(a ints) ints { return of(a.n(0).Abs()) },
	"mul":      func(a ints) ints { return of(a.n(0).Mul(a.n(1))) },
	"div":      func(a ints) ints { return of(a.n(0).Div(a.n(1))) },
	"muldiv":   func(a ints) ints { return of(a.n(0).MulDiv(a.n(1), a.n(2))) },
	"sqrt":     func(a ints) ints { return of(a.n(0).Sqrt()) },
	"floor":    func(a ints) ints { return of(a.n(0).Floor()) },
	"round":    func(a ints) ints { return of(a.n(0).Round()) },
	"sin":      func(a ints) ints { return of(fixed.Sin(a.n(0))) },
	"cos":      func(a ints) ints { return of(fixed.Cos(a.n(0))) },
	"atan2":    func(a ints) ints { return of(fixed.Atan2(a.n(0), a.n(1))) },
	"vadd":     func(a ints) ints { return xy(a.v(0).Add(a.v(2))) },
	"vsub":     func(a ints) ints { return xy(a.v(0).Sub(a.v(2))) },
	"scale":    func(a ints) ints { return xy(a.v(0).Scale(a.n(2))) },
	"dot":      func(a ints) ints { return of(a.v(0).Dot(a.v(2))) },
	"cross":    func(a ints) ints { return of(a.v(0).Cross(a.v(2))) },
	"len":      func(a ints) ints { return of(a.v(0).Len()) },
	"distance": func(a ints) ints { return of(a.v(0).Distance(a.v(2))) },
	"within":   func(a ints) ints { return of(bit(a.v(0).Within(a.v(2), a.n(4)))) },
	"withlen":  func(a ints) ints { return xy(a.v(0).WithLen(a.n(2))) },
	"toward":   func(a ints) ints { return xy(a.v(0).Toward(a.v(2), a.n(4))) },
	"angle":    func(a ints) ints { return of(a.v(0).Angle()) },
	"rotate":   func(a ints) ints { return xy(a.v(0).Rotate(a.n(2))) },
	"order": func(a ints) ints {
		return of(a.n(0).Lesser(a.n(1)), a.n(0).Greater(a.n(1)), a.n(0).Clamp(a.n(1), a.n(2)))
	},
	"lerp": func(a ints) ints { return xy(a.v(0).Lerp(a.v(2), a.n(4))) },
	"vec3": func(a ints) ints {
		v, w, n := fixed.Vec3{X: a.n(0), Y: a.n(1), Z: a.n(2)}, fixed.Vec3{X: a.n(3), Y: a.n(4), Z: a.n(5)}, a.n(5)
		results := of(v.Dot(w), v.Len(), v.Distance(w), fixed.Num(bit(v.Within(w, n))))
		for _, u := range []fixed.Vec3{v.Add(w), v.Sub(w), v.Scale(n), v.Cross(w), v.WithLen(n), v.Toward(w, n), v.Lerp(w, n)} {
			results = append(results, of(u.X, u.Y, u.Z)...)
		}
		return results
	},
	"checksum": func(a ints) ints {
		var sum fixed.Checksum
		sum.Vec(a.v(0))
		sum.Bytes(convert[byte](a[2:]))
		return of(sum.Sum())
	},
	"chase": func(a ints) ints { return of(chase(a.u(0), int(a[1]), a.u(2))) },
}

// chase is a whole game: each unit stumbles after the next, and every step goes into the checksum.
func chase(seed uint32, count int, turns uint32) uint32 {
	units := make([]fixed.Vec, count)
	var sum fixed.Checksum
	for turn := uint32(1); turn <= turns; turn++ {
		for i := range units {
			dice := rng.NewStream(seed, 0).At(turn, uint32(i))
			stumble := fixed.Vec{X: fixed.Int(9)}.Rotate(fixed.Num(dice.Between(0, int32(fixed.TwoPi))))
			units[i] = units[i].Toward(units[(i+1)%count], fixed.Half).Add(stumble)
			sum.Vec(units[i])
		}
	}
	return sum.Sum()
}

// sweep checksums a function's results for random arguments of every size.
func sweep(function func(ints) ints, count int64) uint32 {
	random := rng.NewLCG(1)
	var sum fixed.Checksum
	args := make(ints, 6)
	for range count {
		for i := range args {
			args[i] = int64(int32(random.Uint32()) >> (random.Uint32() >> 27))
		}
		for _, result := range function(args) {
			sum.Int(int32(result))
		}
	}
	return sum.Sum()
}
