package store

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
)

// A committer keeps what could otherwise be lost with the database, within an age and a size.
const (
	// recentAge is for the saves of zones that have characters, and all of a match that has stopped on this node.
	recentAge = 2 * time.Minute
	// endingAge is for endings, without their turns.
	endingAge = 24 * time.Hour
	// usualHeldBytes stands in for Options.HeldBytes.
	usualHeldBytes = 32 << 20
	// minKeptAge is how long anything is kept, whatever its size.
	minKeptAge = 5 * time.Second
)

// past is what a Writer has saved, in case the database loses it.
type past struct {
	// origin is the row as it was claimed. It is zero for a new match.
	origin Version
	// blank is a zone as AddZone stored it, if this was its first claim.
	blank *Change
	// steps are the changes to the row since the revision `forgotten`. Those that have dealings stay apart, and the rest are merged.
	steps     []*Change
	forgotten int64
	// The turns up to savedTurn are those of the match's log, which this shares. Until a record brings that, they are the claim's.
	log       journal.Log
	loaded    []journal.Span
	savedTurn uint32
	// stretches are the latest of a world's recording, each under the revision that it came with.
	stretches []*Change
	// rowBeat is the number of the heartbeat after which the row was made or claimed.
	rowBeat int64

	// era is the last in which the database was known to have all this.
	era int64
	// The writer is waiting for another node to heal.
	waitingSince, retryAt time.Time
	abandoned             bool
}

func (p *past) noteTurns(e *entry, rows []journal.Span) {
	if e.record != nil && e.record.Log != nil {
		p.log, p.loaded = e.record.Log, nil
	}
	if len(rows) > 0 {
		p.savedTurn = max(p.savedTurn, rows[len(rows)-1].Last)
	}
}

// remember takes in an entry that has been saved.
func (w *Writer) remember(e *entry) {
	if w.noteTurns(e, e.Turns); e.Revision == 0 || e.redo {
		return
	}
	c := w.committer
	if e.Released && (w.abandoned || w.origin.Epoch == 0 && len(w.steps) == 0 && e.isRelease()) {
		c.forget(w) // It has nothing to write again.
		return
	}
	if len(w.steps) == 0 || e.hasDealings() || w.steps[len(w.steps)-1].hasDealings() {
		w.steps = append(w.steps, new(Change))
	}
	step := w.steps[len(w.steps)-1]
	step.merge(&e.Change)
	if last := len(e.Stretches) - 1; last >= 0 {
		held := &Change{Revision: e.Revision, Stretches: e.Stretches}
		w.stretches = append(w.stretches, held)
		if c.stretches.add(w, held, held.size()); e.Ending != nil {
			step.Stretches = []journal.Stretch{e.Stretches[last]} // It closes the recording, so a reader can tell what is missing.
		}
	}
	if e.hasDealings() || e.Released {
		bytes := step.size()
		if e.Released {
			bytes += w.turnBytes()
		} else if len(w.steps) > 1 && !w.steps[len(w.steps)-2].hasDealings() {
			bytes += w.steps[len(w.steps)-2].size()
		}
		c.recent.add(w, step, bytes)
	}
}

func (p *past) turnBytes() int {
	if p.log != nil {
		return p.log.Bytes()
	}
	return (&Change{Turns: p.loaded}).size()
}

// turnsAfter gives the saved turns that follow one. It gives none once they are forgotten.
func (p *past) turnsAfter(turn uint32) (spans []journal.Span) {
	for turn < p.savedTurn && p.log != nil {
		span := journal.SpanFrom(p.log, lockstep.Turn(turn+1), lockstep.Turn(p.savedTurn), maxPortionBytes)
		spans, turn = append(spans, span), span.Last
	}
	for _, span := range p.loaded {
		if span.Last > turn {
			spans = append(spans, span.After(turn))
		}
	}
	return spans
}

// expire forgets what is too old, or too much. Its clock stops with the heartbeat, so an outage expires nothing.
func (c *committer) expire(seen *sight) {
	c.recent.expire(seen.at, func(w *Writer, step *Change) {
		switch {
		case w.abandoned:
		case !step.Released && w.zone == "":
			w.foldInto(step)
		case !step.Released:
			w.steps, w.forgotten = slices.Delete(w.steps, 0, slices.Index(w.steps, step)+1), step.Revision
		case step.Ending != nil && w.zone == "":
			w.log, w.loaded = nil, nil
			c.endings.add(w, step, step.size())
		default:
			c.forget(w)
		}
	})
	c.stretches.expire(seen.at, func(w *Writer, held *Change) {
		if len(w.stretches) > 0 && w.stretches[0] == held {
			w.stretches[0], w.stretches = nil, w.stretches[1:]
		}
	})
	c.endings.expire(seen.at, func(w *Writer, _ *Change) { c.forget(w) })
}

// foldInto forgets the dealings up to a step, and keeps the rest. A match that is no zone can then still be written again from nothing.
func (p *past) foldInto(step *Change) {
	at := slices.Index(p.steps, step)
	for _, later := range p.steps[1 : at+1] {
		p.steps[0].merge(later)
	}
	p.steps[0].Letters, p.forgotten = nil, step.Revision
	p.steps = slices.Delete(p.steps, 1, at+1)
}

func (c *committer) forget(w *Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.held, w)
	w.past = past{era: w.era, abandoned: true}
}

// shelf lists steps, oldest first.
type shelf struct {
	maxAge          time.Duration
	maxBytes, bytes int
	items           []shelved
}

type shelved struct {
	writer *Writer
	step   *Change
	at     time.Time
	bytes  int
}

func (s *shelf) add(w *Writer, step *Change, bytes int) {
	s.items, s.bytes = append(s.items, shelved{w, step, time.Now(), bytes}), s.bytes+bytes
}

func (s *shelf) expire(now time.Time, forget func(*Writer, *Change)) {
	for len(s.items) > 0 {
		oldest := s.items[0]
		if age := now.Sub(oldest.at); age < minKeptAge || age < s.maxAge && s.bytes <= s.maxBytes {
			return
		}
		s.items[0], s.items, s.bytes = shelved{}, s.items[1:], s.bytes-oldest.bytes
		forget(oldest.writer, oldest.step)
	}
}
