// Package feed gets a match's turns to its clients: at once to those who are level, and in paced batches to those
// who are behind. It knows how far each client has come, and how far each may see.
package feed

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// batchInterval gives a client that is behind about twelve messages a second, which Nakama's queue of 64 absorbs.
	batchInterval = 80 * time.Millisecond
	// maxUnackedBatches is how far the server runs ahead of a client that sends Ack.
	maxUnackedBatches = 8
	// maxCatchUpBytesPerPass is shared by all who are behind, so that the others keep their pace.
	maxCatchUpBytesPerPass = 4 * maxBatchBytes
)

// Feed is one match's.
type Feed struct {
	out     *delivery.Outbox
	log     *lockstep.Log // Nil before the start, and without lockstep.
	cursors []*Cursor
	// visible is the last turn that players may see: sealed and, in a durable match, saved.
	visible lockstep.Turn
	delay   lockstep.Turn

	batch    batch
	chosen   []*Cursor // Scratch space, as is audience.
	audience []*delivery.Recipient
}

// New makes a feed whose spectators stay delayTurns behind.
func New(out *delivery.Outbox, delayTurns int) *Feed {
	return &Feed{out: out, delay: lockstep.Turn(delayTurns)}
}

// Begin gives the log, all of which is visible so far.
func (f *Feed) Begin(log *lockstep.Log) { f.log, f.visible = log, log.Last() }

// Log is what Begin gave.
func (f *Feed) Log() *lockstep.Log { return f.log }

// Add starts feeding a cursor.
func (f *Feed) Add(c *Cursor) { f.cursors = append(f.cursors, c) }

// Remove stops feeding one.
func (f *Feed) Remove(c *Cursor) {
	f.cursors = slices.DeleteFunc(f.cursors, func(other *Cursor) bool { return other == c })
}

// Visible is the last turn that players may know of.
func (f *Feed) Visible() lockstep.Turn { return f.visible }

// SpectatorHorizon is the last turn that spectators may know of.
func (f *Feed) SpectatorHorizon() lockstep.Turn { return f.visible - min(f.visible, f.delay) }

// Horizon is the last turn that a client may know of, by any route.
func (f *Feed) Horizon(c *Cursor) lockstep.Turn {
	if c.terms.Delayed {
		return f.SpectatorHorizon()
	}
	return f.visible
}

// LiftDelay lets spectators see everything, for when nobody can play on.
func (f *Feed) LiftDelay() { f.delay = 0 }

// IsBehind reports whether a client lacks anything that it may see.
func (f *Feed) IsBehind(c *Cursor) bool { return c.snapshot != nil || c.next <= f.Horizon(c) }

// Publish lets players see the turns up to last, and sends what is new to all who were level.
func (f *Feed) Publish(last lockstep.Turn) {
	players, spectators := f.visible, f.SpectatorHorizon()
	f.visible = last
	if f.delay == 0 {
		f.sendLive(players+1, last, func(*Cursor) bool { return true })
		return
	}
	f.sendLive(players+1, last, func(c *Cursor) bool { return !c.terms.Delayed })
	f.sendLive(spectators+1, f.SpectatorHorizon(), func(c *Cursor) bool { return c.terms.Delayed })
}

func (f *Feed) sendLive(first, last lockstep.Turn, wanted func(*Cursor) bool) {
	for form := range formCount {
		level := f.those(func(c *Cursor) bool { return c.form == form && c.next == first && c.snapshot == nil && wanted(c) })
		if len(level) > 0 && first <= last {
			f.sendTurns(level, last)
		}
	}
}

// CatchUp sends the next batch to each client that is behind and due one, longest waiting first.
func (f *Feed) CatchUp(now time.Duration) {
	due := f.those(func(c *Cursor) bool {
		return f.IsBehind(c) && now >= c.nextBatchAt && len(c.unacked) < maxUnackedBatches
	})
	slices.SortStableFunc(due, func(a, b *Cursor) int { return cmp.Compare(a.nextBatchAt, b.nextBatchAt) })
	for i, sent := 0, 0; i < len(due) && sent < maxCatchUpBytesPerPass; i++ {
		c := due[i]
		if !c.budget.MayCatchUp(c.userID) {
			continue
		}
		// Counting from when the batch was due keeps the pace whatever the loop's rate.
		c.nextBatchAt = max(c.nextBatchAt, now-batchInterval/2) + batchInterval
		var size int
		if c.snapshot == nil {
			size = f.sendTurns(due[i:i+1], f.Horizon(c))
		} else {
			part := c.nextSnapshotPart()
			f.out.Send(wire.OpServerSnapshot, c.to, part)
			size = len(part.Data)
		}
		c.budget.CaughtUp(c.userID, size)
		sent += size
	}
}

// sendTurns sends one batch to clients who share a form and a place in the log, and returns its size.
func (f *Feed) sendTurns(to []*Cursor, horizon lockstep.Turn) int {
	maxBytes := maxBatchBytes
	f.audience = f.audience[:0]
	for _, c := range to {
		f.audience, maxBytes = append(f.audience, c.to), min(maxBytes, c.batchBytes)
	}
	data, last := f.batch.encode(f.log, to[0].next, horizon, to[0].form, maxBytes)
	f.out.Emit(wire.OpTurns, f.audience, to[0].to.Encoding(), data)
	for _, c := range to {
		c.next = last + 1
		if c.terms.Acks && last < horizon {
			c.unacked = append(c.unacked, last)
		}
	}
	return len(data)
}

// those returns the cursors for which wanted holds. The list lasts until the next call.
func (f *Feed) those(wanted func(*Cursor) bool) []*Cursor {
	f.chosen = f.chosen[:0]
	for _, c := range f.cursors {
		if wanted(c) {
			f.chosen = append(f.chosen, c)
		}
	}
	return f.chosen
}
