package smooth

import (
	"math"
	"time"
)

const (
	// Playback stays this far behind the latest arrivals, besides the tick being interpolated.
	bufferMarginSeconds = 0.02
	// The jitter assumed before any has been seen.
	firstJitterSeconds = 0.04
	// The most jitter that is covered. A longer gap is a stall, and not worth the delay.
	maxJitterSeconds = 0.2
	// How slowly a late arrival is forgotten.
	jitterMemorySeconds = 4.0
	// How gently playback closes in on where it should be.
	catchUpSeconds = 0.5
	// The most that playback runs fast or slow, as a share of true speed.
	maxSpeedChange = 0.08
	// Playback that is further behind than this skips ahead.
	maxBehindSeconds = 0.5
)

// Buffer is a jitter buffer: it turns updates that arrive unevenly into an even clock of world
// ticks. That clock runs fast when more has arrived than jitter calls for, and slow when less has.
type Buffer struct {
	tickRate float64
	started  bool
	now      time.Duration
	playing  float64 // The world's time on screen, in seconds.
	lateness float64 // Our time minus the world's, in seconds, for the latest of recent arrivals.
}

// NewBuffer returns a buffer for a match's tick rate, which must be at least 1.
func NewBuffer(tickRate int) *Buffer {
	checkTickRate(tickRate)
	return &Buffer{tickRate: float64(tickRate)}
}

// Arrived notes the tick of a World message as it comes in.
func (b *Buffer) Arrived(tick uint32, now time.Duration) {
	sent := float64(tick) / b.tickRate
	lateness := now.Seconds() - sent
	if !b.started {
		b.started, b.now, b.lateness = true, now, lateness+firstJitterSeconds
		b.playing = b.target()
		return
	}
	b.advance(now)
	faded := b.lateness + (lateness-b.lateness)/(jitterMemorySeconds*b.tickRate)
	b.lateness = clamp(faded, lateness, lateness+maxJitterSeconds)
	// The clock runs on through silence, which mostly means that nothing changed. If it was a delay
	// instead, the screen has stood still at the tick before this one, so go on from there.
	b.playing = min(b.playing, sent-1/b.tickRate)
}

// Tick returns the world tick to draw now, with its fraction. It is 0 until something has arrived.
func (b *Buffer) Tick(now time.Duration) float64 {
	if !b.started {
		return 0
	}
	b.advance(now)
	return b.playing * b.tickRate
}

func (b *Buffer) advance(now time.Duration) {
	if now <= b.now {
		return
	}
	elapsed := (now - b.now).Seconds()
	b.now = now
	b.playing += elapsed
	behind := b.target() - b.playing
	if behind > maxBehindSeconds {
		b.playing += behind
		return
	}
	limit := maxSpeedChange * elapsed
	b.playing += clamp(behind*(1-math.Exp(-elapsed/catchUpSeconds)), -limit, limit)
}

func (b *Buffer) target() float64 {
	return b.now.Seconds() - b.lateness - 1/b.tickRate - bufferMarginSeconds
}

func checkTickRate(tickRate int) {
	if tickRate < 1 {
		panic("smooth: the tick rate must be at least 1; use the label's tick_rate")
	}
}
