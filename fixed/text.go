package fixed

import (
	"fmt"
	"regexp"
	"strconv"
)

var decimal = regexp.MustCompile(`^[ \t\r\n]*([+-]?)(\d*)(?:\.(\d*))?[ \t\r\n]*$`)

// Parse returns the number nearest to a decimal such as "-12.375", found without floats.
func Parse(text string) (Num, error) {
	parts := decimal.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return 0, fmt.Errorf("fixed: %q is not a decimal number such as -12.375", text)
	}
	sign, whole, fraction := parts[1], parts[2], parts[3]
	steps := wholeSteps(whole) + fractionSteps(fraction)
	if sign == "-" {
		steps = -steps
	}
	if steps < int64(Min) || steps > int64(Max) {
		return 0, fmt.Errorf("fixed: %q is outside the range %v to %v", text, Min, Max)
	}
	return Num(steps), nil
}

// String returns the shortest decimal that Parse turns back into a.
func (a Num) String() string {
	size := abs(int64(a))
	whole, steps := strconv.FormatInt(size>>fractionBits, 10), size%int64(One)
	if a < 0 {
		whole = "-" + whole
	}
	if steps == 0 {
		return whole
	}
	for places, scale := 1, int64(10); ; places, scale = places+1, scale*10 {
		digits := fmt.Sprintf("%0*d", places, (steps*scale+int64(Half))>>fractionBits)
		if len(digits) == places && fractionSteps(digits) == steps {
			return whole + "." + digits
		}
	}
}

// wholeSteps stops growing once it is out of range, so that no number of digits overflows it.
func wholeSteps(digits string) int64 {
	var steps int64
	for _, digit := range digits {
		steps = min(steps*10+int64(digit-'0')*int64(One), 1<<32)
	}
	return steps
}

// fractionSteps divides by ten from the last digit to the first, in half steps, which rounds any
// length correctly.
func fractionSteps(digits string) int64 {
	var halves int64
	for i := len(digits) - 1; i >= 0; i-- {
		halves = (halves + int64(digits[i]-'0')*2*int64(One)) / 10
	}
	return (halves + 1) / 2
}
