// Package stacks lets a test wait until goroutines are blocked, where it would otherwise sleep and hope.
package stacks

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// Await returns once so many goroutines have all these words in their stack trace, which begins with their state.
func Await(t testing.TB, count int, words ...string) {
	t.Helper()
	buffer := make([]byte, 4<<20)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		traces := strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")
		traces = slices.DeleteFunc(traces, func(trace string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(trace, word) })
		})
		if len(traces) >= count {
			return
		}
	}
	t.Fatalf("%d goroutines never came to %q", count, words)
}
