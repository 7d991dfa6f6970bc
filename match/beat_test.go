package match

import (
	"testing"
	"time"
)

func TestMatchesOfOneRateFallOnAFewBeats(t *testing.T) {
	for rate, want := range map[int]int{10: 6, 15: 4, 20: 3, 25: 2, 30: 2, 45: 1, 60: 1} {
		period, phases := time.Second/time.Duration(rate), map[time.Duration]bool{}
		for age := time.Duration(0); age < 1000*time.Hour; age += 7*time.Minute + 1234567 {
			wait := untilBeat(rate, firstBeat.Add(age))
			if wait < 0 || wait >= 2*beatGap {
				t.Fatalf("a match of %d a second waits %v", rate, wait)
			}
			phases[(age+wait+time.Microsecond)%period/time.Millisecond] = true
		}
		if len(phases) != want {
			t.Errorf("%d a second: %d beats, want %d", rate, len(phases), want)
		}
	}
}
