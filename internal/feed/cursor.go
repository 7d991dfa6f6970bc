package feed

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// maxBatchBytes bounds the work of one batch, whatever the client's frame.
	maxBatchBytes = 128 << 10
)

// Terms are how a client has asked to get its turns.
type Terms struct {
	From   lockstep.Turn
	Packed bool
	Acks   bool
	// Snapshot starts the client at a trusted state, if there is one past From.
	Snapshot bool
	// Delayed keeps the client behind the players, as a spectator.
	Delayed bool
}

// Cursor is one client's place in the turn log.
type Cursor struct {
	to         *delivery.Recipient
	terms      Terms
	form       form
	batchBytes int
	budget     limit.Users
	userID     string

	next lockstep.Turn
	// nextBatchAt paces the client while it is behind.
	nextBatchAt time.Duration
	unacked     []lockstep.Turn // The last turn of each batch that awaits its Ack.

	snapshot     *judge.Snapshot // Being sent; the turns follow it.
	snapshotSent int
}

// NewCursor makes a cursor that is in no feed yet.
func NewCursor(to *delivery.Recipient, terms Terms) *Cursor {
	c := &Cursor{to: to, terms: terms, budget: limit.Unlimited{}, next: terms.From, batchBytes: min(to.MaxPayloadBytes(), maxBatchBytes)}
	if to.Encoding() == wire.JSON {
		c.form = jsonForm
	} else if terms.Packed {
		c.form = packedForm
	}
	return c
}

// Charge has the cursor catch up out of a user's budget. Live turns cost them nothing.
func (c *Cursor) Charge(budget limit.Users, userID string) { c.budget, c.userID = budget, userID }

// Offer starts the cursor at a snapshot, if its client asked for one and this one helps.
func (c *Cursor) Offer(s *judge.Snapshot) {
	if c.terms.Snapshot && s.Turn >= c.next {
		c.Restart(s)
	}
}

// Restart has a snapshot sent, and then every turn after it.
func (c *Cursor) Restart(s *judge.Snapshot) {
	c.snapshot, c.snapshotSent, c.next, c.unacked = s, 0, s.Turn+1, nil
}

// Ack notes that the client has the turns up to last.
func (c *Cursor) Ack(last lockstep.Turn) {
	c.unacked = slices.DeleteFunc(c.unacked, func(sent lockstep.Turn) bool { return sent <= last })
}

func (c *Cursor) nextSnapshotPart() *wire.Snapshot {
	const headerBytes = 256
	partBytes := (c.batchBytes - headerBytes) / 4 * 3 // In JSON it is base64 once more.
	s, offset := c.snapshot, c.snapshotSent
	part := s.Data[offset:min(offset+partBytes, len(s.Data))]
	if c.snapshotSent += len(part); c.snapshotSent == len(s.Data) {
		c.snapshot = nil
	}
	return &wire.Snapshot{Turn: uint32(s.Turn), Hash: s.Hash[:], Size: s.Size, Offset: uint32(offset), Data: part}
}
