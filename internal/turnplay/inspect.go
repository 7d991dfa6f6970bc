package turnplay

import (
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Turn is a turn's number.
type Turn = lockstep.Turn

// Counts are a match's totals since it began on this server.
type Counts struct {
	Inputs, LateInputs, RefusedInputs, Desyncs int
}

// Counts returns the totals for metrics.
func (p *Play) Counts() Counts {
	counts := p.counts
	if p.turns != nil {
		counts.LateInputs, counts.Desyncs = p.turns.LateInputs(), p.reports.desyncs
	}
	return counts
}

// WaitsFor reports whether a strict turn is overdue for want of a slot's input.
func (p *Play) WaitsFor(slot wire.Slot) bool { return p.turns != nil && p.turns.WaitsFor(slot) }

// TakeLateness is that of a slot since the last call.
func (p *Play) TakeLateness(slot wire.Slot) (inputs int, heldUp time.Duration) {
	if p.turns == nil {
		return 0, 0
	}
	return p.turns.TakeLateness(slot)
}

// HasTurns reports whether this is a lockstep match that has begun.
func (p *Play) HasTurns() bool { return p.turns != nil }

// LastTurn is the last one that players may know of.
func (p *Play) LastTurn() uint32 { return uint32(p.feed.Visible()) }

// LogBytes is the size of all the turns.
func (p *Play) LogBytes() int {
	if p.turns == nil {
		return 0
	}
	return p.turns.Log().Bytes()
}

// Since gives the visible turns from first on, up to about maxBytes, and the last visible one.
func (p *Play) Since(first Turn, maxBytes int) (_ journal.Span, visible Turn) {
	if visible = p.feed.Visible(); first > visible {
		return journal.Span{}, visible
	}
	return journal.SpanFrom(p.turns.Log(), first, visible, maxBytes), visible
}
