// Package fixed holds fixed-point numbers and vectors whose results are the same on every machine,
// bit for bit with the TypeScript and C# kits, and a checksum for a game's state.
//
// Adding and subtracting wrap, as int32 does. All else rounds toward zero, unless it says
// otherwise, and stops at [Min] or [Max]. Nothing panics.
package fixed

import "math"

// Num is a count of steps of 1/65536, from −32768 to just under 32768.
//
// Use +, − and the comparisons as they are, and * and / with a plain integer constant: 3*One is
// three. Between two Nums use Mul and Div. Num(n) is n steps; Int(n) is n.
type Num int32

const fractionBits = 16

// Landmarks of the range.
const (
	One  Num = 1 << fractionBits
	Half Num = One / 2
	Min  Num = math.MinInt32
	Max  Num = math.MaxInt32
)

// Int returns a whole number.
func Int(n int32) Num {
	return saturate(int64(n) << fractionBits)
}

// Ratio returns the fraction numerator/denominator.
func Ratio(numerator, denominator int32) Num {
	return Num(numerator).Div(Num(denominator))
}

// Abs returns a without its sign.
func (a Num) Abs() Num {
	return saturate(abs(int64(a)))
}

// Mul returns a·b.
func (a Num) Mul(b Num) Num {
	return saturate(int64(a) * int64(b) / int64(One))
}

// Div returns a/b. Dividing by zero gives Min, 0 or Max, by the sign of a.
func (a Num) Div(b Num) Num {
	return a.MulDiv(One, b)
}

// MulDiv returns a·b/c, with no overflow or rounding in between.
func (a Num) MulDiv(b, c Num) Num {
	product := int64(a) * int64(b)
	if c == 0 {
		return saturate(int64(saturate(product)) << 31)
	}
	return saturate(product / int64(c))
}

// Lesser returns the minimum of a and b, as Go's own min does.
func (a Num) Lesser(b Num) Num {
	return min(a, b)
}

// Greater returns the maximum of a and b, as Go's own max does.
func (a Num) Greater(b Num) Num {
	return max(a, b)
}

// Clamp returns the nearest number from low to high, or high if that is below low.
func (a Num) Clamp(low, high Num) Num {
	return min(max(a, low), high)
}

// Lerp returns a at a share of 0 and b at One, with no overflow in between. Other shares go on along that line.
func (a Num) Lerp(b, share Num) Num {
	return saturate(int64(a) + (int64(b)-int64(a))*int64(share)/int64(One))
}

// Sqrt returns the square root, or 0 for a negative number.
func (a Num) Sqrt() Num {
	return Num(root(uint64(max(a, 0)) << fractionBits))
}

// Floor returns the greatest whole number that is not above a.
func (a Num) Floor() int32 {
	return int32(a >> fractionBits)
}

// Round returns the nearest whole number, with halves away from zero.
func (a Num) Round() int32 {
	half := int64(Half)
	if a < 0 {
		half = -half
	}
	return int32((int64(a) + half) / int64(One))
}

// Float64 returns a as a float, for drawing. Never feed the result back into the game's state.
func (a Num) Float64() float64 {
	return float64(a) / float64(One)
}

func saturate(steps int64) Num {
	return Num(min(max(steps, int64(Min)), int64(Max)))
}

func abs(n int64) int64 {
	return max(n, -n)
}

// root returns the square root of n ≤ 2⁶³, rounded down. The float only gives the first guess.
func root(n uint64) int64 {
	r := uint64(math.Sqrt(float64(n)))
	for r*r > n {
		r--
	}
	for (r+1)*(r+1) <= n {
		r++
	}
	return int64(r)
}
