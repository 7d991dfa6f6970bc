package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Healing. A commit is made only if the database has all that this node has seen in it. When it has not, the node begins
// a new era, compares each match that it holds with its row, and queues again what is missing.
//
// A match stands alone, so its owner can write all of it again. Zones pass characters to each other, so each repeats its
// saves in order, and a save waits until its characters have arrived. If they never do, the zone goes back to the save before.
// Either way the tables hold a state that the zones could have reached, and nothing is in two places.

const (
	// healTimeout is how long a zone waits for another node to write again what the zone depends on.
	healTimeout = 10 * time.Second
	// strictTime is how long after a setback a zone may still save a character that it read before.
	strictTime = 30 * time.Second
)

// ErrRolledBack is for a match that cannot go on from where it is, since the database has lost what nobody can write again.
var ErrRolledBack = errors.New("the database has lost some of its saves")

func (c *committer) isHealed(era int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.checkedEra == era && c.redos == 0
}

// heal checks the writers that have not been checked in this era.
func (c *committer) heal(ctx context.Context, seen *sight) error {
	if c.isHealed(seen.Era) {
		c.expire(seen)
	}
	if time.Now().Before(c.checkAt) {
		return nil
	}
	doubted := c.doubted(seen.Era)
	if len(doubted) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	keys := make([]string, len(doubted))
	for i, w := range doubted {
		keys[i] = w.key
	}
	rows, err := c.node.tables.Versions(ctx, seen.Mark, keys)
	for i := 0; i < len(doubted) && err == nil; i++ {
		row, exists := rows[keys[i]]
		err = c.check(ctx, seen, doubted[i], row, exists)
	}
	if len(c.doubted(seen.Era)) > 0 {
		c.checkAt = time.Now().Add(pollInterval)
	}
	return err
}

func (c *committer) doubted(era int64) (writers []*Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.checkedEra == era {
		return nil
	}
	for w := range c.held {
		if w.era != era {
			writers = append(writers, w)
		}
	}
	if len(writers) == 0 {
		c.checkedEra = era
	}
	slices.SortFunc(writers, func(a, b *Writer) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.epoch, b.epoch)) })
	return writers
}

// check takes one step toward a row that has all that a writer has saved. The writer stays in doubt if there are more.
func (c *committer) check(ctx context.Context, seen *sight, w *Writer, row Version, exists bool) error {
	tables, isZone := c.node.tables, w.zone != ""
	switch {
	case !exists && !w.hasRow:
		c.rewind(w, seen.Era, Version{})
	case !exists && !seen.mayHaveLost(w.rowBeat), w.abandoned && (!exists || row.Epoch != w.epoch):
		c.abandon(w, ErrFenced, false)

	case exists && row.Epoch == w.epoch && row.Revision < w.forgotten:
		c.abandon(w, c.lose(w, "this node no longer holds saves that old"), true)
	case exists && row.Epoch == w.epoch:
		if seen.mayHaveLost(w.rowBeat) {
			w.rowBeat = c.node.beats.Load()
		}
		c.rewind(w, seen.Era, row)

	case exists && (row.Ended && row.Epoch < w.epoch || row.isPast(w.origin)):
		// A later claim is the usual way to lose a match. Anything else was built on the database after it went back.
		if row.Epoch > w.epoch && !w.hasEnded() {
			c.abandon(w, ErrFenced, false)
		} else {
			c.abandon(w, c.lose(w, "another node has run it from an older save"), false)
		}

	// The database has lost this writer's claim, or the whole row.
	case !isZone && !exists:
		w.hasRow = false
		c.rewind(w, seen.Era, Version{})
	case !isZone:
		return tables.Retake(ctx, seen.Mark, w.key, row, Version{Epoch: w.epoch})
	case exists && row.Epoch == w.origin.Epoch && row.Revision == w.origin.Revision:
		return tables.Retake(ctx, seen.Mark, w.key, row, Version{Epoch: w.epoch, Revision: row.Revision})
	case !w.mayWait():
		c.abandon(w, c.lose(w, "no node still holds its saves from before it woke here"), false)
	case !exists && w.blank != nil:
		return tables.AddZone(ctx, seen.Mark, *w.blank)
	}
	return nil
}

// isPast reports whether a row has anything that it had not at another version.
func (v Version) isPast(other Version) bool {
	return v.Epoch > other.Epoch || v.Turn > other.Turn || v.Epoch == other.Epoch && v.Revision > other.Revision
}

func (p *past) hasEnded() bool { return len(p.steps) > 0 && p.steps[len(p.steps)-1].Ending != nil }

// mayWait puts a writer's next try off, and reports false once it has waited too long.
func (p *past) mayWait() bool {
	now := time.Now()
	if p.retryAt = now.Add(pollInterval); p.waitingSince.IsZero() {
		p.waitingSince = now
	}
	return now.Sub(p.waitingSince) < healTimeout
}

// rewind puts what a row lacks at the head of its writer's queue.
func (c *committer) rewind(w *Writer, era int64, row Version) {
	var redos []*entry
	if turns := w.turnsAfter(row.Turn); len(turns) > 0 {
		redos = append(redos, &entry{Change: Change{Turns: turns}, redo: true})
	} else if row.Turn < w.savedTurn {
		_ = c.lose(w, fmt.Sprintf("this node holds its ending, but no longer turns %d to %d", row.Turn+1, w.savedTurn))
	}
	stretches := w.stretches
	for _, step := range w.steps {
		redo := &entry{Change: *step, redo: true}
		// A step's own stretches stand or fall with it, and those that were merged into it go first.
		for ; len(stretches) > 0 && stretches[0].Revision <= step.Revision; stretches = stretches[1:] {
			if held := stretches[0]; held.Revision == step.Revision {
				redo.Stretches = held.Stretches
			} else if held.Revision > row.Revision {
				redos = append(redos, &entry{Change: Change{Stretches: held.Stretches}, redo: true})
			}
		}
		if step.Revision > row.Revision {
			redos = append(redos, redo)
		}
	}
	w.era, w.waitingSince = era, time.Time{}

	c.mu.Lock()
	defer c.mu.Unlock()
	stale := 0 // These are from an earlier era.
	for stale < len(w.queue) && w.queue[stale].redo {
		stale++
	}
	c.insert(w, stale, redos...)
	c.clear(w, stale)
}

// lose tells the operator what could not be healed.
func (c *committer) lose(w *Writer, why string) error {
	name := "match " + w.key
	if w.zone != "" {
		name = fmt.Sprintf("zone %q", w.zone)
	}
	err := fmt.Errorf("%s: %w, and %s", name, ErrRolledBack, why)
	c.node.options.OnError(err)
	return err
}
