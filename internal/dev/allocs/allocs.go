// Package allocs counts allocations for tests whose bound leaves no room for a stray one.
package allocs

import (
	"math"
	"testing"
)

const tries = 5

// Count gives the allocations of the function that prepare returns, on its second call.
//
// Go counts for the whole process, and its collector and scavenger allocate now and then. They
// can only add, so Count takes the least of several tries. Each is prepared anew: an average, or
// the least of consecutive calls, would hide a list that grows rarely.
func Count(prepare func() (run func())) int {
	least := math.MaxInt
	for range tries {
		least = min(least, int(testing.AllocsPerRun(1, prepare())))
	}
	return least
}
