package fixed

// Angles are in radians.
const (
	HalfPi Num = 102944
	Pi     Num = 205887
	TwoPi  Num = 411775
)

// The work is done with 24 bits after the point, which keeps every product exact in JavaScript too.
const (
	fineBits    = 24
	fineHalfPi  = 26353589
	quarterTurn = 1 << 30
)

// Coefficients of the odd powers, highest first: of sin(z·π/2) and of atan(z), for z in [0, 1].
var (
	sineTerms = []int64{-60, 2692, -78547, 1337020, -10837479, 26353589}
	atanTerms = []int64{48087, -271216, 719904, -1263151, 1787824, -2383858, 3354361, -5592374, 16777216}
)

// Sin returns the sine of an angle, within one step.
func Sin(angle Num) Num {
	return sineOfPhase(phase(angle))
}

// Cos returns the cosine of an angle, within one step.
func Cos(angle Num) Num {
	return sineOfPhase(phase(angle) + quarterTurn)
}

// Atan2 returns the angle of the point (x, y), from −Pi to Pi and within one step. That of (0, 0) is 0.
func Atan2(y, x Num) Num {
	if x == 0 && y == 0 {
		return 0
	}
	across, up := abs(int64(x)), abs(int64(y))
	slope := min(across, up) << 21 / max(across, up) << 3
	angle := oddPolynomial(atanTerms, slope)
	if up > across {
		angle = fineHalfPi - angle
	}
	if x < 0 {
		angle = 2*fineHalfPi - angle
	}
	return coarse(angle, y < 0)
}

// phase returns an angle as a signed part of a turn, in which 2³² is the whole turn.
func phase(angle Num) int32 {
	// One step is 2¹⁶/2π of those parts: 10430 and a fraction.
	return int32(int64(angle)*10430 + int64(angle)*1586917/(1<<22))
}

func sineOfPhase(phase int32) Num {
	size := abs(int64(phase))
	folded := min(size, 2*quarterTurn-size)
	return coarse(oddPolynomial(sineTerms, folded>>6), phase < 0)
}

func oddPolynomial(terms []int64, z int64) int64 {
	square := z * z >> fineBits
	var sum int64
	for _, term := range terms {
		sum = term + sum*square>>fineBits
	}
	return sum * z >> fineBits
}

// coarse rounds a fine size to the nearest step, and gives it its sign.
func coarse(size int64, negative bool) Num {
	steps := Num((size + 128) >> 8)
	if negative {
		return -steps
	}
	return steps
}
