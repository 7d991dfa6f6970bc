package cluster

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestMatchesOfOneRateFallOnAFewBeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for rate, want := range map[int]int{10: 3, 15: 2, 20: 1, 25: 1, 30: 1, 45: 1, 60: 1} {
			b := beats{first: time.Now()}
			period, phases := time.Second/time.Duration(rate), map[time.Duration]bool{}
			for i := range 1000 {
				time.Sleep(7*time.Minute + time.Duration(i)*1234567)
				made := time.Now()
				b.await(rate, i%2 == 0)
				if wait := time.Since(made); wait >= 2*beatGap {
					t.Fatalf("a match of %d a second waits %v", rate, wait)
				}
				phases[(time.Since(b.first)+time.Microsecond)%period/time.Millisecond] = true
			}
			if len(phases) != want {
				t.Errorf("%d a second: %d beats, want %d", rate, len(phases), want)
			}
		}
	})
}

func TestARushOfFindsWaitsForOneBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := beats{first: time.Now()}
		for range 1000 {
			b.await(60, true)
			time.Sleep(time.Millisecond)
		}
		if waited := time.Since(b.first) - time.Second; waited != time.Second/60 {
			t.Errorf("they waited %v in all", waited)
		}
	})
}
