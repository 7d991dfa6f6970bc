package load

import (
	"math"
	"sync/atomic"
	"time"
)

// Window is what all the bots saw in a stretch of time.
type Window struct {
	Length time.Duration
	Inputs int64 // Sent.
	// Delivered counts another player's op, or a move, once for each bot that it reached.
	Delivered int64
	// Messages and PayloadBytes are the match data received, by either path.
	Messages, PayloadBytes int64
	// BytesIn and BytesOut are those of the TCP streams: with Nakama's envelopes and WebSocket's frames,
	// without TCP's and IP's headers, and without anything sent by UDP.
	BytesIn, BytesOut int64
	// Latency is from sending an input to receiving the turn or the World that holds it.
	Latency Summary
	// Lateness is how far behind its schedule a turn arrived or, without lockstep, a World.
	Lateness Summary
}

// PerSecond turns one of the window's counts into a rate.
func (w Window) PerSecond(count int64) float64 { return float64(count) / w.Length.Seconds() }

// Summary describes durations, in milliseconds. Its percentiles are within 1%.
type Summary struct {
	Count int64   `json:"count"`
	Mean  float64 `json:"mean"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// tally is a Window in the making, which every bot adds to.
type tally struct {
	began                                     time.Duration
	inputs, delivered, messages, payloadBytes atomic.Int64
	bytesIn, bytesOut                         atomic.Int64
	latency, lateness                         histogram
}

func (t *tally) window(now time.Duration) Window {
	return Window{
		Length: now - t.began, Inputs: t.inputs.Load(), Delivered: t.delivered.Load(),
		Messages: t.messages.Load(), PayloadBytes: t.payloadBytes.Load(),
		BytesIn: t.bytesIn.Load(), BytesOut: t.bytesOut.Load(),
		Latency: t.latency.summary(), Lateness: t.lateness.summary(),
	}
}

const (
	// bucketsPerE makes each bucket 1% wider than the last. The first ends at a microsecond.
	bucketsPerE = 100
	// buckets reach an hour, and the last holds all that is longer.
	buckets = 2200
)

type histogram struct {
	sum    atomic.Int64
	counts [buckets]atomic.Int64
}

func (h *histogram) add(d time.Duration) {
	h.sum.Add(int64(d))
	bucket := int(bucketsPerE * math.Log(float64(max(d, time.Microsecond))/float64(time.Microsecond)))
	h.counts[min(bucket, buckets-1)].Add(1)
}

func (h *histogram) summary() (s Summary) {
	for i := range h.counts {
		s.Count += h.counts[i].Load()
	}
	if s.Count == 0 {
		return s
	}
	percentile := func(percent int64) float64 {
		bucket := -1
		for left := (s.Count*percent + 99) / 100; left > 0; left -= h.counts[bucket].Load() {
			bucket++
		}
		return math.Round(math.Exp((float64(bucket)+0.5)/bucketsPerE)) / 1000
	}
	s.Mean = float64(time.Duration(h.sum.Load()/s.Count).Microseconds()) / 1000
	s.P50, s.P90, s.P99, s.Max = percentile(50), percentile(90), percentile(99), percentile(100)
	return s
}

// scheduleSpan is at least how long a bot remembers its most punctual turn, and half of the longest.
// It must forget, because Nakama never makes up a tick that it missed.
const scheduleSpan = 2 * time.Second

// schedule tells when a turn was due, from the recent turn that came soonest for its number.
type schedule struct {
	best, earlierBest time.Duration
	until             time.Duration
}

// lateness takes the time of a turn's arrival, and its number times the length of a turn.
func (s *schedule) lateness(now, gameTime time.Duration) time.Duration {
	offset := now - gameTime
	if s.until == 0 {
		s.best = offset
	}
	if now >= s.until {
		s.best, s.earlierBest, s.until = offset, s.best, now+scheduleSpan
	}
	s.best = min(s.best, offset)
	return offset - min(s.best, s.earlierBest)
}
