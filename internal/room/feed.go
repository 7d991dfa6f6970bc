package room

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/internal/judge"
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

// feed is one client's place in the turn log.
type feed struct {
	next lockstep.Turn
	form form
	// nextBatchAt paces the client while it is behind.
	nextBatchAt time.Duration

	acks    bool
	unacked []lockstep.Turn // The last turn of each batch that awaits its Ack.

	wantsSnapshot bool
	snapshot      *judge.Snapshot // Being sent; the turns follow it.
	snapshotSent  int
}

func newFeed(req request) feed {
	f := feed{next: req.fromTurn, acks: req.acks, wantsSnapshot: req.snapshot}
	if req.encoding == wire.JSON {
		f.form = jsonForm
	} else if req.packed {
		f.form = packedForm
	}
	return f
}

// horizon is the last turn that a client may know of, by any route.
func (r *Room) horizon(c *Client) lockstep.Turn {
	if c.isSpectator() {
		return r.spectatorHorizon()
	}
	return r.visibleTurn()
}

func (r *Room) spectatorHorizon() lockstep.Turn {
	if r.turns == nil || r.ending.isFinal() {
		return r.visibleTurn() // Once nobody can play on, there is nothing left to give away.
	}
	return turnsBefore(r.turns.visible, r.Config.Lockstep.SpectatorDelayTurns)
}

// publish lets clients see the turns up to last, and sends them to all who were level.
func (r *Room) publish(last lockstep.Turn) {
	players, spectators := r.turns.visible, r.spectatorHorizon()
	r.turns.visible = last
	if spectators == players && r.spectatorHorizon() == last {
		r.sendLive(players+1, last, func(*Client) bool { return true })
		return
	}
	r.sendLive(players+1, last, (*Client).isPlayer)
	r.sendLive(spectators+1, r.spectatorHorizon(), (*Client).isSpectator)
}

func (r *Room) sendLive(first, last lockstep.Turn, wanted func(*Client) bool) {
	for form := range formCount {
		level := r.those(func(c *Client) bool {
			return c.feed.form == form && c.feed.next == first && c.feed.snapshot == nil && wanted(c)
		})
		if len(level) > 0 && first <= last {
			r.sendTurns(level, last)
		}
	}
}

// sendTurns sends one batch to clients who share a form and a place in the log, and returns its size.
func (r *Room) sendTurns(to []*Client, horizon lockstep.Turn) int {
	data, last := r.turns.batch.encode(r.turns.Log(), to[0].feed.next, horizon, to[0].feed.form)
	r.emit(wire.OpTurns, to, to[0].encoding, data)
	for _, c := range to {
		c.feed.next = last + 1
		if c.feed.acks && last < horizon {
			c.feed.unacked = append(c.feed.unacked, last)
		}
	}
	return len(data)
}

// openFeed starts a client that joins a running match at the snapshot that it asked for, if one helps.
func (r *Room) openFeed(c *Client) {
	if s := r.ledger.Snapshot(r.horizon(c)); c.feed.wantsSnapshot && s.Turn >= c.feed.next {
		c.feed.restartAt(s)
	}
}

func (r *Room) resync(c *Client, resync *wire.Resync) *wire.Refusal {
	if refusal := r.door.allowCatchUp(c.userID, r.now); refusal != nil {
		return refusal
	}
	if c.isPlayer() {
		r.ledger.Resync(c.seat.slot(), resync.SelfLimited, r.now)
	}
	c.feed.restartAt(r.ledger.Snapshot(r.horizon(c)))
	return nil
}

func (f *feed) restartAt(s *judge.Snapshot) {
	f.snapshot, f.snapshotSent, f.next, f.unacked = s, 0, s.Turn+1, nil
}

func (r *Room) ack(c *Client, ack *wire.Ack) *wire.Refusal {
	c.feed.unacked = slices.DeleteFunc(c.feed.unacked, func(last lockstep.Turn) bool { return last <= lockstep.Turn(ack.Turn) })
	return nil
}

func (r *Room) isBehind(c *Client) bool {
	return c.feed.snapshot != nil || c.feed.next <= r.horizon(c)
}

// catchUp sends the next batch to each client that is behind and due one, longest waiting first.
func (r *Room) catchUp() {
	if r.turns == nil {
		return
	}
	due := r.those(func(c *Client) bool {
		return r.isBehind(c) && r.now >= c.feed.nextBatchAt && len(c.feed.unacked) < maxUnackedBatches
	})
	slices.SortStableFunc(due, func(a, b *Client) int { return cmp.Compare(a.feed.nextBatchAt, b.feed.nextBatchAt) })
	for i, sent := 0, 0; i < len(due) && sent < maxCatchUpBytesPerPass; i++ {
		c := due[i]
		// Counting from when the batch was due keeps the pace whatever the loop's rate.
		c.feed.nextBatchAt = max(c.feed.nextBatchAt, r.now-batchInterval/2) + batchInterval
		if c.feed.snapshot != nil {
			sent += r.sendSnapshotPart(c)
		} else {
			sent += r.sendTurns(due[i:i+1], r.horizon(c))
		}
	}
}

func (r *Room) sendSnapshotPart(c *Client) int {
	const partBytes = maxBatchBytes / 4 * 3 // Base64 makes it a batch's size in JSON.
	s, offset := c.feed.snapshot, c.feed.snapshotSent
	part := s.Data[offset:min(offset+partBytes, len(s.Data))]
	r.send(wire.OpServerSnapshot, c, wire.PayloadOf(&wire.Snapshot{
		Turn: uint32(s.Turn), Hash: s.Hash[:], Size: s.Size, Offset: uint32(offset), Data: part,
	}))
	if c.feed.snapshotSent += len(part); c.feed.snapshotSent == len(s.Data) {
		c.feed.snapshot = nil
	}
	return len(part)
}
