package lockstep

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// voteTimeout leaves room for one pass of the match loop within the protocol's 2 s.
const voteTimeout = 1800 * time.Millisecond

// Checksums finds the players whose state differs from the majority's. Its zero value is ready to use.
type Checksums struct {
	votes  map[Turn]*vote
	open   []*vote
	oldest Turn
	// named holds each slot that has been named, until it agrees on a later turn or resyncs.
	named     map[wire.Slot]naming
	reminders []*wire.Desync
}

type naming struct {
	turn Turn
	// unheard is set when the player has since come back on a new connection.
	unheard bool
}

type vote struct {
	turn     Turn
	deadline time.Duration
	reports  []report

	closed      bool
	hasMajority bool
	majority    uint32
}

type report struct {
	slot  wire.Slot
	value uint32
}

// Report takes a player's checksum; their first for a turn stands. One that comes after the turn's
// vote is compared with its result at once, and may return a Desync.
func (c *Checksums) Report(slot wire.Slot, turn Turn, value uint32, now time.Duration) *wire.Desync {
	v := c.votes[turn]
	if v == nil {
		if c.votes == nil {
			c.votes, c.named = map[Turn]*vote{}, map[wire.Slot]naming{}
		}
		v = &vote{turn: turn, deadline: now + voteTimeout}
		c.votes[turn] = v
		c.open = append(c.open, v)
	}
	if v.includes(slot) {
		return nil
	}
	v.reports = append(v.reports, report{slot, value})
	if !v.closed {
		return nil
	}
	return c.judge(v, v.reports[len(v.reports)-1:])
}

// Count closes the votes in which every present player has reported, or whose time is up.
func (c *Checksums) Count(present []wire.Slot, now time.Duration) (desyncs []*wire.Desync) {
	c.open = slices.DeleteFunc(c.open, func(v *vote) bool {
		if now < v.deadline && !v.includesAll(present) {
			return false
		}
		v.close()
		if desync := c.judge(v, v.reports); desync != nil {
			desyncs = append(desyncs, desync)
		}
		return true
	})
	return desyncs
}

// Rejoin notes that a player has a new connection, and so may have missed being named.
func (c *Checksums) Rejoin(slot wire.Slot) {
	if was, named := c.named[slot]; named {
		c.named[slot] = naming{turn: was.turn, unheard: true}
	}
}

// Resync notes that a player is replacing its state, and reports whether it had been named. If so it
// may be named again, though not for the old state: its reports leave the votes that are still open.
func (c *Checksums) Resync(slot wire.Slot) bool {
	if _, named := c.named[slot]; !named {
		return false
	}
	delete(c.named, slot)
	c.open = slices.DeleteFunc(c.open, func(v *vote) bool {
		v.reports = slices.DeleteFunc(v.reports, func(r report) bool { return r.slot == slot })
		if len(v.reports) == 0 {
			delete(c.votes, v.turn)
		}
		return len(v.reports) == 0
	})
	return true
}

// Reminders hands out a Desync for each named player who has rejoined and then differed again.
// It is for that player alone: the others have been told.
func (c *Checksums) Reminders() (reminders []*wire.Desync) {
	reminders, c.reminders = c.reminders, nil
	return reminders
}

// Forget drops the votes on turns before the given one. The caller reports none of those again.
func (c *Checksums) Forget(before Turn) {
	for ; c.oldest < before; c.oldest++ {
		delete(c.votes, c.oldest)
	}
}

// judge holds reports against a closed vote, and names those who newly differ.
func (c *Checksums) judge(v *vote, reports []report) *wire.Desync {
	var slots []uint32
	for _, r := range reports {
		was, named := c.named[r.slot]
		agrees := v.hasMajority && r.value == v.majority
		switch {
		case !agrees && !named:
			c.named[r.slot] = naming{turn: v.turn}
			slots = append(slots, uint32(r.slot))
		case !agrees && was.unheard:
			c.named[r.slot] = naming{turn: was.turn}
			c.reminders = append(c.reminders, v.desync([]uint32{uint32(r.slot)}))
		case agrees && v.turn > was.turn && len(v.reports) > 1:
			delete(c.named, r.slot)
		}
	}
	if slots == nil {
		return nil
	}
	slices.Sort(slots)
	return v.desync(slots)
}

func (v *vote) desync(slots []uint32) *wire.Desync {
	desync := &wire.Desync{Turn: uint32(v.turn), Slots: slots}
	for _, r := range v.reports {
		desync.Checksums = append(desync.Checksums, &wire.SlotChecksum{Slot: uint32(r.slot), Value: r.value})
	}
	slices.SortFunc(desync.Checksums, func(a, b *wire.SlotChecksum) int { return cmp.Compare(a.Slot, b.Slot) })
	return desync
}

func (v *vote) includes(slot wire.Slot) bool {
	return slices.ContainsFunc(v.reports, func(r report) bool { return r.slot == slot })
}

func (v *vote) includesAll(slots []wire.Slot) bool {
	if len(v.reports) < len(slots) {
		return false
	}
	return !slices.ContainsFunc(slots, func(slot wire.Slot) bool { return !v.includes(slot) })
}

func (v *vote) close() {
	v.closed = true
	for _, candidate := range v.reports {
		same := 0
		for _, r := range v.reports {
			if r.value == candidate.value {
				same++
			}
		}
		if 2*same > len(v.reports) {
			v.hasMajority, v.majority = true, candidate.value
			return
		}
	}
}
