package room

import (
	"github.com/douki/douki/internal/config"
)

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

// pace picks tick_rate passes out of each second's passes of the loop.
type pace struct{ tickRate, loopRate, credit int }

func newPace(c config.Match) pace { return pace{tickRate: c.TickRate, loopRate: LoopRate(c)} }

// step notes one pass and reports whether a tick is due. Waiting earns no credit, so a late tick
// is never followed by a burst.
func (p *pace) step() bool {
	if p.credit >= p.loopRate {
		p.credit = p.loopRate
	} else {
		p.credit += p.tickRate
	}
	return p.isDue()
}

func (p *pace) isDue() bool { return p.credit >= p.loopRate }

func (p *pace) spend() { p.credit -= p.loopRate }
