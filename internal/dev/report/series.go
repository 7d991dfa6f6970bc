package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Series is one measurement, round by round.
type Series []float64

// SeriesOf measures each round.
func SeriesOf[T any](rounds []T, measure func(T) float64) Series {
	s := make(Series, len(rounds))
	for i, round := range rounds {
		s[i] = measure(round)
	}
	return s
}

// Over pairs each round with the same round of the other side, which met the same machine.
func (s Series) Over(other Series) Series {
	return s.combine(other, func(a, b float64) float64 { return a / b })
}

// Minus subtracts round by round.
func (s Series) Minus(other Series) Series {
	return s.combine(other, func(a, b float64) float64 { return a - b })
}

func (s Series) combine(other Series, with func(a, b float64) float64) Series {
	combined := make(Series, len(s))
	for i := range s {
		combined[i] = with(s[i], other[i])
	}
	return combined
}

// Median is the middle round, or the mean of the two in the middle.
func (s Series) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// String gives the median and the spread.
func (s Series) String() string {
	least, most := Number(slices.Min(s)), Number(slices.Max(s))
	if least == most {
		return least
	}
	return fmt.Sprintf("%s (%s to %s)", Number(s.Median()), least, most)
}

// Number keeps three significant digits, or all of the whole ones.
func Number(value float64) string {
	decimals := 0
	for size := math.Abs(value); size > 0 && size < 100 && decimals < 4; size *= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
