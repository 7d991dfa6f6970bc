package client

import (
	"time"

	"github.com/douki/douki/internal/terms"
)

// While turns wait, play runs faster: a little for the first, which is only a cushion against
// jitter, and by the length of the queue for the rest.
const (
	cushionSpeedUp       = 0.02
	speedUpPerSecondLate = 2
)

// playout spreads turns that arrive unevenly over even time. A late turn holds the clock back,
// which leaves a cushion for the next, and the cushion then drains slowly.
type playout struct {
	terms    terms.Terms
	progress float64 // From the turn shown to the next, 0 to 1.
	last     time.Duration
}

// advance says how many of the waiting turns are due.
func (p *playout) advance(waiting uint32, now time.Duration) uint32 {
	elapsed := max(now-p.last, 0)
	p.last = now
	if waiting > p.terms.LevelTurns {
		p.progress = 0
		return waiting
	}
	speed := 1.0
	if waiting > 0 {
		speed += cushionSpeedUp + speedUpPerSecondLate*float64(waiting-1)*p.terms.Interval.Seconds()
	}
	p.progress += speed * float64(elapsed) / float64(p.terms.Interval)
	due := uint32(min(p.progress, float64(waiting)))
	p.progress = min(p.progress-float64(due), 1)
	return due
}
