package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// series is one measurement, round by round.
type series []float64

func seriesOf[T any](rounds []T, measure func(T) float64) series {
	s := make(series, len(rounds))
	for i, round := range rounds {
		s[i] = measure(round)
	}
	return s
}

// over pairs each round with the same round of the other side, which met the same machine.
func (s series) over(other series) series {
	return s.combine(other, func(a, b float64) float64 { return a / b })
}

func (s series) minus(other series) series {
	return s.combine(other, func(a, b float64) float64 { return a - b })
}

func (s series) combine(other series, with func(a, b float64) float64) series {
	combined := make(series, len(s))
	for i := range s {
		combined[i] = with(s[i], other[i])
	}
	return combined
}

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// String gives the median and the spread.
func (s series) String() string {
	least, most := number(slices.Min(s)), number(slices.Max(s))
	if least == most {
		return least
	}
	return fmt.Sprintf("%s (%s to %s)", number(s.median()), least, most)
}

// number keeps three significant digits, or all of the whole ones.
func number(value float64) string {
	decimals := 0
	for size := math.Abs(value); size > 0 && size < 100 && decimals < 4; size *= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
