package turnplay

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

const (
	// maxEvidence is how many desyncs of one match are looked into. Later ones mostly follow from the first.
	maxEvidence = 3
	// maxInquiries also counts those that came to nothing.
	maxInquiries = 4 * maxEvidence
	// inquiryPatience is how long an inquiry waits for the next part of a state.
	inquiryPatience = 5 * time.Second
)

// inquiries fetch the two states behind a desync, one desync at a time: a named player's, and a witness's of the same turn.
type inquiries struct {
	clients *clients.Set

	open         *inquiry
	begun, found int
	unsaved      []journal.Evidence
}

type inquiry struct {
	turn           uint32
	named, witness testimony
	until          time.Duration
}

// testimony is the state behind one reported checksum.
type testimony struct {
	*wire.SlotChecksum
	state []byte
	whole bool
}

// begin asks for the states, if there is someone on each side who can send theirs.
func (q *inquiries) begin(desync *wire.Desync, now time.Duration) {
	if q.open != nil && now < q.open.until || q.found == maxEvidence || q.begun == maxInquiries {
		return
	}
	isNamed := func(c *wire.SlotChecksum) bool { return slices.Contains(desync.Slots, c.Slot) }
	named := q.first(desync, isNamed)
	if named == nil {
		return
	}
	witness := q.witness(desync, named)
	if witness == nil {
		return
	}
	q.begun++
	q.open = &inquiry{turn: desync.Turn, named: testimony{SlotChecksum: named}, witness: testimony{SlotChecksum: witness}, until: now + inquiryPatience}
	q.clients.Send(wire.OpSnapshotWanted, []wire.Slot{wire.Slot(named.Slot), wire.Slot(witness.Slot)}, wire.PayloadOf(&wire.SnapshotWanted{Turn: desync.Turn, Desync: new(true)}))
}

// witness is the referee, or else one of the largest group that differs from the named player. In a tie that may be any other.
func (q *inquiries) witness(desync *wire.Desync, named *wire.SlotChecksum) *wire.SlotChecksum {
	if wire.Slot(desync.Checksums[0].Slot) == judge.RefereeSlot {
		return q.first(desync, func(c *wire.SlotChecksum) bool { return c == desync.Checksums[0] })
	}
	votes, most := map[uint32]int{}, 0
	for _, c := range desync.Checksums {
		if c.Value != named.Value {
			votes[c.Value]++
			most = max(most, votes[c.Value])
		}
	}
	return q.first(desync, func(c *wire.SlotChecksum) bool { return c.Value != named.Value && votes[c.Value] == most })
}

// first finds a report whose sender can be asked. A referee with no client is in the plugin.
func (q *inquiries) first(desync *wire.Desync, wanted func(*wire.SlotChecksum) bool) *wire.SlotChecksum {
	for _, report := range desync.Checksums {
		slot := wire.Slot(report.Slot)
		if c := q.clients.At(slot); wanted(report) && (c != nil && c.Terms.Desyncs || c == nil && slot == judge.RefereeSlot) {
			return report
		}
	}
	return nil
}

// awaited gives what a slot has yet to finish sending, or nil.
func (q *inquiries) awaited(slot wire.Slot, now time.Duration) *testimony {
	if q.open == nil || now >= q.open.until {
		q.open = nil
		return nil
	}
	for _, t := range []*testimony{&q.open.named, &q.open.witness} {
		if wire.Slot(t.Slot) == slot && !t.whole {
			return t
		}
	}
	return nil
}

// take adds a part of a state, whose size has been checked. One that is no longer wanted is ignored, since its sender cannot know.
func (q *inquiries) take(slot wire.Slot, part *wire.Snapshot, now time.Duration) *wire.Refusal {
	t := q.awaited(slot, now)
	if t == nil || part.Turn != q.open.turn {
		return nil
	}
	if len(part.Data) == 0 || int(part.Offset) != len(t.state) || len(t.state)+len(part.Data) > int(part.Size) {
		q.open = nil
		return wire.Refuse(wire.Malformed, "the next part begins at offset %d and ends by %d", len(t.state), part.Size)
	}
	t.state, q.open.until = append(t.state, part.Data...), now+inquiryPatience
	if t.whole = len(t.state) == int(part.Size); t.whole && terms.Checksum(t.state) != t.Value {
		q.open = nil
		return wire.Refuse(wire.Malformed, "the state does not have the checksum that was reported for turn %d", part.Turn)
	}
	if i := q.open; i.named.whole && i.witness.whole {
		q.unsaved = append(q.unsaved, journal.Evidence{Turn: i.turn, Slot: i.named.Slot, Witness: i.witness.Slot, State: i.named.state, Expected: i.witness.state})
		q.found, q.open = q.found+1, nil
	}
	return nil
}
