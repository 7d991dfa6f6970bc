// Package pace says how often a match's loop runs, and on which of its passes a turn or a tick is due.
package pace

import "github.com/douki/douki/internal/config"

const (
	// minLoopRate keeps joins, pings and catching up brisk in a match with a slow tick.
	minLoopRate = 10
	// maxLoopRate is Nakama's limit. Strict matches use it, so that an overdue turn leaves soon after its last input.
	maxLoopRate = 60
)

// LoopRate is how many times a second a match with this config needs Tick.
func LoopRate(c config.Match) int {
	if c.Lockstep != nil && c.Lockstep.Mode == config.Strict {
		return maxLoopRate
	}
	return c.TickRate * ((minLoopRate + c.TickRate - 1) / c.TickRate)
}

// Pace picks tick_rate passes out of each second's passes of the loop.
type Pace struct{ tickRate, loopRate, credit int }

// New starts with nothing due.
func New(c config.Match) Pace { return Pace{tickRate: c.TickRate, loopRate: LoopRate(c)} }

// Step notes one pass and reports whether a tick is due. Waiting earns no credit, so a late tick
// is never followed by a burst.
func (p *Pace) Step() bool {
	if p.credit >= p.loopRate {
		p.credit = p.loopRate
	} else {
		p.credit += p.tickRate
	}
	return p.IsDue()
}

// IsDue reports whether a tick may be taken.
func (p *Pace) IsDue() bool { return p.credit >= p.loopRate }

// Spend takes it.
func (p *Pace) Spend() { p.credit -= p.loopRate }
