package clients

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// catchUpRate bounds one user's joins and resyncs, each of which may cost a whole catch-up.
var catchUpRate = limit.Rate{Burst: 60, Interval: time.Second}

// Set is one match's clients.
type Set struct {
	// Out addresses what they are sent.
	Out *delivery.Outbox
	// Users are the limits that they have beyond this match.
	Users limit.Users
	door  *seats.Door

	arriving []arrival // Oldest first.
	present  []*Client // In order of arrival.
	// bySlot holds the players' sockets, and the referee's under its slot.
	bySlot   map[wire.Slot]*Client
	removed  []*Client
	catchUps map[string]limit.Bucket // By user id.
	onLeave  []func(*Client)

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

// NewSet makes an empty one, whose spectators the door counts.
func NewSet(out *delivery.Outbox, door *seats.Door) *Set {
	return &Set{Out: out, Users: limit.Unlimited{}, door: door, bySlot: map[wire.Slot]*Client{}, catchUps: map[string]limit.Bucket{}}
}

// OnLeave lets a part of the room drop what it keeps for a client, however the client goes.
func (s *Set) OnLeave(drop func(*Client)) { s.onLeave = append(s.onLeave, drop) }

// AllowCatchUp charges a user for a join or a resync. One that is behind needs their budget of bytes too.
func (s *Set) AllowCatchUp(userID string, behind bool, now time.Duration) *wire.Refusal {
	if behind {
		if refusal := s.Users.CheckCatchUp(userID); refusal != nil {
			return refusal
		}
	}
	bucket := s.catchUps[userID]
	if !bucket.Take(catchUpRate, now) {
		return wire.Refuse(wire.RateLimited, "more than %d joins or resyncs in a short time; wait %v", catchUpRate.Burst, catchUpRate.Interval)
	}
	s.catchUps[userID] = bucket
	return nil
}

// Admit keeps a place for a socket until it enters. The seat is nil unless it is a player's.
func (s *Set) Admit(userID string, terms Terms, seat *seats.Seat, now time.Duration) *Client {
	c := &Client{Recipient: delivery.NewRecipient(terms.Encoding, terms.FrameKB), UserID: userID, Terms: terms, Seat: seat}
	switch terms.Role {
	case Player:
		c.Slot = seat.Slot()
		seat.Expect()
	case Spectator:
		s.door.AddSpectator(userID)
	case Referee:
		c.Slot = RefereeSlot
	}
	s.arriving = append(s.arriving, arrival{c, now + seats.HoldTime})
	return c
}

func (s *Set) endArrival(c *Client) {
	s.arriving = slices.DeleteFunc(s.arriving, func(a arrival) bool { return a.client == c })
	if c.IsPlayer() {
		c.Seat.Arrived()
	}
}

// Enter makes an admitted client present.
func (s *Set) Enter(c *Client) {
	s.endArrival(c)
	if !c.IsSpectator() {
		s.bySlot[c.Slot] = c
	}
	c.state, s.present = Entered, append(s.present, c)
}

// Expire turns away those who were admitted and never came. Nakama reports no leave for them.
func (s *Set) Expire(now time.Duration) {
	for len(s.arriving) > 0 && s.arriving[0].until <= now {
		s.TurnAway(s.arriving[0].client)
	}
	if len(s.catchUps) > 0 {
		maps.DeleteFunc(s.catchUps, func(_ string, bucket limit.Bucket) bool { return bucket.IsFull(now) })
	}
}

// Present lists those who have entered, in that order. The list must not be changed.
func (s *Set) Present() []*Client { return s.present }

// All copies the list of those who have entered, and adds those who are about to.
func (s *Set) All() []*Client {
	all := slices.Clone(s.present)
	for _, a := range s.arriving {
		all = append(all, a.client)
	}
	return all
}

// At returns the socket of a slot, or nil.
func (s *Set) At(slot wire.Slot) *Client { return s.bySlot[slot] }

// Of returns a user's socket, or nil.
func (s *Set) Of(userID string) *Client {
	if i := slices.IndexFunc(s.present, func(c *Client) bool { return c.UserID == userID }); i >= 0 {
		return s.present[i]
	}
	return nil
}

// Dismiss tells a client why it must go, and has it disconnected.
func (s *Set) Dismiss(c *Client, op wire.Op, why *wire.Refusal) {
	c.DropBacklog()
	s.Out.Refuse(&c.Recipient, op, why)
	s.TurnAway(c)
}

// TurnAway has it disconnected without a word.
func (s *Set) TurnAway(c *Client) {
	s.Forget(c)
	s.removed = append(s.removed, c)
}

// Forget is for a client whose socket has closed, or will by itself.
func (s *Set) Forget(c *Client) { s.leave(c, Gone) }

// Depart takes a traveller out of the match, and keeps their socket.
func (s *Set) Depart(c *Client) { s.leave(c, Travelling) }

func (s *Set) leave(c *Client, next State) {
	if c.state == Admitted {
		s.endArrival(c)
	}
	if c.IsSpectator() {
		s.door.RemoveSpectator(c.UserID)
	} else if c.state == Entered {
		delete(s.bySlot, c.Slot)
	}
	c.state = next
	c.DropBacklog()
	s.present = slices.DeleteFunc(s.present, func(other *Client) bool { return other == c })
	for _, drop := range s.onLeave {
		drop(c)
	}
}

// DrainRemoved gives the clients to disconnect. The list is reused.
func (s *Set) DrainRemoved() []*Client {
	removed := s.removed
	s.removed = s.removed[:0]
	return removed
}

// Tell sends a message to one client.
func (s *Set) Tell(c *Client, op wire.Op, message proto.Message) {
	s.Out.Send(op, &c.Recipient, message)
}

// Broadcast sends a message to the clients for whom wanted holds.
func (s *Set) Broadcast(op wire.Op, wanted func(*Client) bool, message proto.Message) {
	s.audience = s.audience[:0]
	for _, c := range s.present {
		if wanted(c) {
			s.audience = append(s.audience, &c.Recipient)
		}
	}
	s.Out.Broadcast(op, s.audience, wire.PayloadOf(message))
}

// Send is the world's outbox. It skips the slots whose players are away.
func (s *Set) Send(op wire.Op, to []wire.Slot, payload wire.Payload) {
	s.audience = s.audience[:0]
	for _, slot := range to {
		if c := s.bySlot[slot]; c != nil {
			s.audience = append(s.audience, &c.Recipient)
		}
	}
	s.Out.Broadcast(op, s.audience, payload)
}

// BeginPass sends what backlogs hold, and returns the clients whose backlog has overflowed.
func (s *Set) BeginPass() (overflowed []*Client) {
	for _, c := range slices.Backward(s.present) {
		if c.HasOverflowed() {
			overflowed = append(overflowed, c)
		} else if c.HasBacklog() {
			s.Out.Release(&c.Recipient)
		}
	}
	return overflowed
}

// EndPass gives each client a new share of its socket's queue.
func (s *Set) EndPass() {
	s.congested = s.congested[:0]
	for _, c := range s.present {
		if c.EndPass(); c.IsCongested() && c.IsPlayer() {
			s.congested = append(s.congested, c)
		}
	}
}

// Congested lists the players to whose backlog nobody should add.
func (s *Set) Congested() []*Client { return s.congested }

// Congestion is the refusal of a message that would reach one of them.
func Congestion() *wire.Refusal {
	return wire.Refuse(wire.RateLimited, "over %d messages wait for a player who would get this one; it is dropped", delivery.CongestedBacklog)
}
