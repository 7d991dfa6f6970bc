package room

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// catchUpRate bounds one user's joins and resyncs, each of which may cost a whole catch-up.
var catchUpRate = limit.Rate{Burst: 60, Interval: time.Second}

// clients is a match's sockets, from their admission until they are gone.
type clients struct {
	out  *delivery.Outbox
	feed *feed.Feed
	door *seats.Door

	arriving []arrival // Oldest first.
	present  []*Client // In order of arrival.
	// bySlot holds the players' sockets, and the referee's under its slot.
	bySlot   map[wire.Slot]*Client
	removed  []*Client
	catchUps map[string]limit.Bucket // By user id.

	// congested are the players whose backlog was long at the end of the last pass.
	congested []*Client
	// deferring are those with a message that waits for the next pass.
	deferring []*Client
	audience  []*delivery.Recipient // Scratch space.
}

type arrival struct {
	client *Client
	until  time.Duration
}

func newClients(out *delivery.Outbox, f *feed.Feed, door *seats.Door) *clients {
	return &clients{out: out, feed: f, door: door, bySlot: map[wire.Slot]*Client{}, catchUps: map[string]limit.Bucket{}}
}

func (cs *clients) allowCatchUp(userID string, now time.Duration) *wire.Refusal {
	bucket := cs.catchUps[userID]
	if !bucket.Take(catchUpRate, now) {
		return wire.Refuse(wire.RateLimited, "more than %d joins or resyncs in a short time; wait %v", catchUpRate.Burst, catchUpRate.Interval)
	}
	cs.catchUps[userID] = bucket
	return nil
}

// admit keeps a place for a socket until it enters. The seat is nil unless it is a player's.
func (cs *clients) admit(userID string, req request, seat *seats.Seat, now time.Duration) *Client {
	c := &Client{Recipient: delivery.NewRecipient(req.encoding), userID: userID, role: req.role, seat: seat, batches: req.batches}
	req.terms.Delayed = c.isSpectator()
	c.cursor = feed.NewCursor(&c.Recipient, req.terms)
	switch c.role {
	case asPlayer:
		c.slot = seat.Slot()
		seat.Expect()
	case asSpectator:
		cs.door.AddSpectator(userID)
	case asReferee:
		c.slot = judge.RefereeSlot
	}
	cs.arriving = append(cs.arriving, arrival{c, now + seats.HoldTime})
	return c
}

func (cs *clients) endArrival(c *Client) {
	cs.arriving = slices.DeleteFunc(cs.arriving, func(a arrival) bool { return a.client == c })
	if c.isPlayer() {
		c.seat.Arrived()
	}
}

func (cs *clients) enter(c *Client) {
	cs.endArrival(c)
	if !c.isSpectator() {
		cs.bySlot[c.slot] = c
	}
	c.state, cs.present = entered, append(cs.present, c)
	cs.feed.Add(c.cursor)
}

// expire turns away those who were admitted and never came. Nakama reports no leave for them.
func (cs *clients) expire(now time.Duration) {
	for len(cs.arriving) > 0 && cs.arriving[0].until <= now {
		cs.turnAway(cs.arriving[0].client)
	}
	if len(cs.catchUps) > 0 {
		maps.DeleteFunc(cs.catchUps, func(_ string, bucket limit.Bucket) bool { return bucket.IsFull(now) })
	}
}

// of returns a user's socket, or nil.
func (cs *clients) of(userID string) *Client {
	if i := slices.IndexFunc(cs.present, func(c *Client) bool { return c.userID == userID }); i >= 0 {
		return cs.present[i]
	}
	return nil
}

// dismiss tells a client why it must go, and has it disconnected.
func (cs *clients) dismiss(c *Client, op wire.Op, why *wire.Refusal) {
	c.DropBacklog()
	cs.out.Refuse(&c.Recipient, op, why)
	cs.turnAway(c)
}

func (cs *clients) turnAway(c *Client) {
	cs.forget(c)
	cs.removed = append(cs.removed, c)
}

func (cs *clients) forget(c *Client) {
	if c.state == admitted {
		cs.endArrival(c)
	}
	if c.isSpectator() {
		cs.door.RemoveSpectator(c.userID)
	} else if c.state == entered {
		delete(cs.bySlot, c.slot)
	}
	if c.state = gone; c.watcher != nil {
		c.watcher.Close()
	}
	c.DropBacklog()
	cs.present = slices.DeleteFunc(cs.present, func(other *Client) bool { return other == c })
	cs.feed.Remove(c.cursor)
}

func (cs *clients) drainRemoved() []*Client {
	removed := cs.removed
	cs.removed = cs.removed[:0]
	return removed
}

// broadcast sends a message to the clients for whom wanted holds.
func (cs *clients) broadcast(op wire.Op, wanted func(*Client) bool, message proto.Message) {
	cs.audience = cs.audience[:0]
	for _, c := range cs.present {
		if wanted(c) {
			cs.audience = append(cs.audience, &c.Recipient)
		}
	}
	cs.out.Broadcast(op, cs.audience, wire.PayloadOf(message))
}

// Send is the world's outbox. It skips the slots whose players are away.
func (cs *clients) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	cs.audience = cs.audience[:0]
	for _, slot := range to {
		if c := cs.bySlot[slot]; c != nil {
			cs.audience = append(cs.audience, &c.Recipient)
		}
	}
	cs.out.Broadcast(op, cs.audience, payload)
}

// releaseBacklogs begins a pass, and returns those whose backlog has overflowed.
func (cs *clients) releaseBacklogs() (overflowed []*Client) {
	for _, c := range slices.Backward(cs.present) {
		if c.HasOverflowed() {
			overflowed = append(overflowed, c)
		} else if c.HasBacklog() {
			cs.out.Release(&c.Recipient)
		}
	}
	return overflowed
}

func (cs *clients) takeDeferring() (deferring []*Client) {
	deferring, cs.deferring = cs.deferring, nil
	return deferring
}

func (cs *clients) endPass() {
	cs.congested = cs.congested[:0]
	for _, c := range cs.present {
		if c.EndPass(); c.IsCongested() && c.isPlayer() {
			cs.congested = append(cs.congested, c)
		}
	}
}
