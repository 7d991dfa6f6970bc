// Package vitals keeps the last minutes of a match's figures: how long its ticks take, and how each player's link fares.
// It is told the time, and does no I/O.
package vitals

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// Period is the time that one sample covers.
	Period = 2 * time.Second
	// Kept is how many samples are kept of each player, and of the match.
	Kept = 90
)

// Path is what carries a player's messages.
type Path uint8

// The paths.
const (
	Away Path = iota
	// Nakama is Nakama's own socket, which the others fall back on.
	Nakama
	WebSocket
	UDP
	WebTransport
)

var pathNames = []string{Away: "away", Nakama: "nakama", WebSocket: "websocket", UDP: "udp", WebTransport: "webtransport"}

// MarshalText gives its name.
func (p Path) MarshalText() ([]byte, error) { return []byte(pathNames[p]), nil }

// UnmarshalText reads one.
func (p *Path) UnmarshalText(name []byte) error {
	i := slices.Index(pathNames, string(name))
	if i < 0 {
		return fmt.Errorf("%.40q is not a path", name)
	}
	*p = Path(i)
	return nil
}

// Link is how a player's messages travel now, and what became of their datagrams since the last reading.
type Link struct {
	Path          Path
	Sent, Arrived int
}

// Socket is a client's, in a transport that has more than one path.
type Socket interface{ ReadLink() Link }

// Reading is what a player has done since the last one.
type Reading struct {
	Link
	RoundTrip            time.Duration // 0 if it is not known.
	LateInputs, Refusals int
	// HeldUp is how long strict turns waited for the player.
	HeldUp            time.Duration
	BytesIn, BytesOut int
	LastRefusal       string
}

// Sample is a player in one Period. Its types are small, since every player has Kept of them.
type Sample struct {
	BytesInPerSec  uint32 `json:"bytes_in_per_sec"`
	BytesOutPerSec uint32 `json:"bytes_out_per_sec"`
	RoundTripMS    uint16 `json:"round_trip_ms,omitempty"`
	LateInputs     uint16 `json:"late_inputs"`
	HeldUpMS       uint16 `json:"held_up_ms"`
	Refusals       uint16 `json:"refusals"`
	LossPercent    uint8  `json:"loss_percent"`
	Path           Path   `json:"path"`
}

// Player is one player's figures. The counts and the loss cover all the samples that are kept, and the rest the latest.
type Player struct {
	Path           Path     `json:"path"`
	RoundTripMS    int      `json:"round_trip_ms,omitempty"`
	LossPercent    float64  `json:"loss_percent"`
	LateInputs     int      `json:"late_inputs"`
	HeldUpMS       int      `json:"held_up_ms"`
	BytesInPerSec  int      `json:"bytes_in_per_sec"`
	BytesOutPerSec int      `json:"bytes_out_per_sec"`
	Refusals       int      `json:"refusals"`
	LastRefusal    string   `json:"last_refusal,omitempty"`
	History        []Sample `json:"history,omitempty"`
}

// Track is one player's samples.
type Track struct {
	ring[Sample]
	lastRefusal string
}

// Add takes a reading that covers so much time.
func (t *Track) Add(r Reading, covers time.Duration) {
	perSecond := func(bytes int) uint32 { return uint32(min(float64(bytes)/covers.Seconds(), math.MaxUint32)) }
	s := Sample{
		BytesInPerSec: perSecond(r.BytesIn), BytesOutPerSec: perSecond(r.BytesOut), RoundTripMS: milliseconds(r.RoundTrip),
		LateInputs: capped(r.LateInputs), HeldUpMS: milliseconds(r.HeldUp), Refusals: capped(r.Refusals), Path: r.Path,
	}
	if r.Arrived < r.Sent { // A datagram that was overtaken can make it the greater.
		s.LossPercent = uint8(100 * (r.Sent - r.Arrived) / r.Sent)
	}
	if t.add(s); r.LastRefusal != "" {
		t.lastRefusal = r.LastRefusal
	}
}

// Player sums the samples up. The history is oldest first.
func (t *Track) Player(withHistory bool) *Player {
	p, loss, byDatagram := &Player{LastRefusal: t.lastRefusal}, 0, 0
	for s := range t.all {
		p.BytesInPerSec, p.BytesOutPerSec = int(s.BytesInPerSec), int(s.BytesOutPerSec)
		p.LateInputs += int(s.LateInputs)
		p.HeldUpMS += int(s.HeldUpMS)
		p.Refusals += int(s.Refusals)
		if p.Path, p.RoundTripMS = s.Path, int(s.RoundTripMS); s.Path >= UDP {
			loss, byDatagram = loss+int(s.LossPercent), byDatagram+1
		}
	}
	if p.LossPercent = math.Round(10*float64(loss)/float64(max(1, byDatagram))) / 10; withHistory {
		p.History = slices.Collect(t.all)
	}
	return p
}

// Work is what a match's steps have taken since the last sample.
type Work struct {
	Steps, Slowest time.Duration
	// Rules in Go run within the steps. Those in a Worker run between them.
	Rules, Worker time.Duration
	// Split is set if the rules were timed.
	Split bool
}

// Tick is a match's mean tick in one Period.
type Tick struct {
	// EngineMS includes the rules, where RulesMS is absent.
	EngineMS  float32  `json:"engine_ms"`
	RulesMS   *float32 `json:"rules_ms,omitempty"`
	SlowestMS float32  `json:"slowest_ms"`
}

// TickTime is the latest Tick, and perhaps all that are kept.
type TickTime struct {
	Tick
	History []Tick `json:"history,omitempty"`
}

// Ticks are one match's samples.
type Ticks struct{ ring[Tick] }

// Add takes the work of so many ticks.
func (t *Ticks) Add(w Work, ticks float64) {
	mean := func(d time.Duration, count float64) float32 { return float32(math.Round(d.Seconds()*1e6/count) / 1e3) }
	tick := Tick{EngineMS: mean(max(0, w.Steps-w.Rules), ticks), SlowestMS: mean(w.Slowest, 1)}
	if w.Split {
		tick.RulesMS = new(mean(w.Rules+w.Worker, ticks))
	}
	t.add(tick)
}

// Time is nil before the first sample.
func (t *Ticks) Time(withHistory bool) *TickTime {
	history := slices.Collect(t.all)
	if len(history) == 0 {
		return nil
	}
	latest := &TickTime{Tick: history[len(history)-1]}
	if withHistory {
		latest.History = history
	}
	return latest
}

// ring holds the latest Kept samples.
type ring[T any] struct {
	samples []T
	oldest  int
}

func (r *ring[T]) add(sample T) {
	if len(r.samples) == Kept {
		r.samples[r.oldest], r.oldest = sample, (r.oldest+1)%Kept
		return
	}
	if len(r.samples) == cap(r.samples) { // Append would go past Kept.
		r.samples = append(make([]T, 0, len(r.samples)+Kept/6), r.samples...)
	}
	r.samples = append(r.samples, sample)
}

// all gives them oldest first.
func (r *ring[T]) all(yield func(T) bool) {
	for i := range r.samples {
		if !yield(r.samples[(r.oldest+i)%len(r.samples)]) {
			return
		}
	}
}

func capped(n int) uint16 { return uint16(min(n, math.MaxUint16)) }

// milliseconds rounds up, so that 0 means none.
func milliseconds(d time.Duration) uint16 {
	return capped(int((d + time.Millisecond - 1) / time.Millisecond))
}
