package cluster

import (
	"sync/atomic"
	"time"
)

const (
	// beatGap is about how far apart the beats are. Closer ones save less, and wider ones make each burst longer.
	beatGap = time.Second / 30
	// A match that wakes more than beatWidth late would tick alone for good, so it tries for another beat.
	beatWidth, beatTries = 2 * time.Millisecond, 3
)

// beats start the loops of matches with the same rate at a few shared moments. They then share one wake-up,
// one reading of the UDP port and one commit. Nakama starts a match's ticker when MatchInit returns.
type beats struct {
	first     time.Time
	rushUntil atomic.Int64 // Counted from first.
}

// await returns at the next beat. Matches are found one after another, so in a rush of those only the first waits.
func (b *beats) await(loopRate int, found bool) {
	if !found || time.Since(b.first) >= time.Duration(b.rushUntil.Load()) {
		period := time.Second / time.Duration(loopRate)
		gap := period / max(1, period/beatGap)
		for range beatTries {
			now := time.Since(b.first)
			beat := now + gap - now%period%gap
			if time.Sleep(beat - now); time.Since(b.first)-beat <= beatWidth {
				break
			}
		}
	}
	if found {
		b.rushUntil.Store(int64(time.Since(b.first) + beatGap))
	}
}
