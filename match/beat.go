package match

import "time"

// beatGap is about how far apart the beats are. Closer ones save less, and wider ones make each burst longer.
const beatGap = time.Second / 60

// firstBeat is the time that every beat is counted from.
var firstBeat = time.Now()

// untilBeat is how long a new match waits, so that its loop runs together with others of its rate. They then share
// one wake-up, one reading of the UDP port and one commit. Nakama starts a match's ticker when MatchInit returns.
func untilBeat(loopRate int, now time.Time) time.Duration {
	period := time.Second / time.Duration(loopRate)
	gap := period / max(1, period/beatGap)
	return gap - now.Sub(firstBeat)%period%gap
}
