package client

import (
	"time"

	"github.com/douki/douki/wire"
)

const (
	// The first pings are close together, so that the input delay is right from the start.
	firstPings        = 5
	firstPingInterval = 100 * time.Millisecond
	pingInterval      = time.Second

	// assumedRoundTrip serves until the first answer.
	assumedRoundTrip = 100 * time.Millisecond
	// maxRoundTrip caps a sample, so that one long stall is soon forgotten.
	maxRoundTrip = time.Second

	// A ping's id is pingMark plus the time in milliseconds, so nothing needs remembering.
	// Ids below pingMark are left to the game.
	pingMark     = 1 << 31
	pingTimeMask = 1<<30 - 1
)

// roundTrip estimates a link's round trip and its spread, much as TCP does.
type roundTrip struct {
	mean, spread time.Duration
	measured     bool
	pings        int
	nextPing     time.Duration
}

func pingID(now time.Duration) uint32 { return pingMark | uint32(now.Milliseconds())&pingTimeMask }

// ping gives a Ping if one is due.
func (r *roundTrip) ping(now time.Duration) *wire.Ping {
	if now < r.nextPing {
		return nil
	}
	r.nextPing = now + pingInterval
	if r.pings++; r.pings < firstPings {
		r.nextPing = now + firstPingInterval
	}
	return &wire.Ping{Id: pingID(now)}
}

func (r *roundTrip) pong(pong *wire.Pong, now time.Duration) {
	elapsedMS := (pingID(now) - pong.Id) & pingTimeMask
	sample := min(time.Duration(elapsedMS-min(pong.HeldMs, elapsedMS))*time.Millisecond, maxRoundTrip)
	if !r.measured {
		r.mean, r.spread, r.measured = sample, sample/8, true
		return
	}
	r.spread += ((sample - r.mean).Abs() - r.spread) / 4
	r.mean += (sample - r.mean) / 4
}

// slow is a round trip that few exceed.
func (r *roundTrip) slow() time.Duration { return min(r.mean+2*r.spread, maxRoundTrip) }

// fast is a round trip that few beat.
func (r *roundTrip) fast() time.Duration { return max(r.mean-2*r.spread, 0) }
