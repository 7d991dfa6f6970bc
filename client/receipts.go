package client

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// maxUnprovenEvents is more than the server takes in the time that a dead link can go unnoticed.
const maxUnprovenEvents = 1024

// Lost is a *wire.ClientEvent, a *wire.Hit or a *wire.Command that Send took, and that went down with its connection.
// It may have arrived all the same if the match has closed, or the seat or the server is a new one.
type Lost struct{ Message proto.Message }

// receipts holds the messages that get no answer, until the answer to a later ping proves that they arrived.
// Nothing else does: what the game reads may have been sent long before.
type receipts struct {
	// These count the client's own, on this connection.
	pings, pongs uint32
	// The rules may change a position or a state afterwards, so these are repeated only if they may have been lost.
	move, state unproven
	events      []unproven
	// eventCount is what Welcome.EventsHeard will be if none is lost.
	eventCount uint32
}

type unproven struct {
	message proto.Message
	pings   uint32 // Those that went before it.
	// isNew lasts until the next check. A message that keeps being superseded needs no proof.
	isNew bool
}

func (r *receipts) sent(message proto.Message) {
	switch m := message.(type) {
	case *wire.Move:
		r.move = unproven{&wire.Move{Seq: m.GetSeq(), X: m.GetX(), Y: m.GetY(), Z: m.GetZ(), Yaw: m.GetYaw()}, r.pings, true}
	case *wire.SetState:
		r.state = unproven{&wire.SetState{State: bytes.Clone(m.GetState())}, r.pings, true}
	case *wire.ClientEvent, *wire.Hit, *wire.Command:
		if command, ok := m.(*wire.Command); ok && command.Seq != nil {
			return // The server counts these in another way.
		}
		r.eventCount++
		r.events = append(r.events[max(0, len(r.events)+1-maxUnprovenEvents):], unproven{message: proto.Clone(m), pings: r.pings})
	}
}

// ping is called at each check, and gives one if it is wanted anyway or something waits for proof.
func (r *receipts) ping(wanted bool) *wire.Ping {
	for _, last := range []*unproven{&r.move, &r.state} {
		wanted, last.isNew = wanted || last.message != nil && !last.isNew, false
	}
	if !wanted && len(r.events) == 0 {
		return nil
	}
	r.pings++
	return &wire.Ping{Id: keepAliveID}
}

func (r *receipts) pong() {
	r.pongs++
	isProven := func(u unproven) bool { return u.pings < r.pongs }
	r.events = slices.DeleteFunc(r.events, isProven)
	for _, last := range []*unproven{&r.move, &r.state} {
		if isProven(*last) {
			*last = unproven{}
		}
	}
}

// restart ends a connection, and gives the events that are not among those that the server has heard.
func (r *receipts) restart(heard uint32) (lost []Lost) {
	missing := min(int(r.eventCount-min(heard, r.eventCount)), len(r.events))
	for _, event := range r.events[len(r.events)-missing:] {
		lost = append(lost, Lost{event.message})
	}
	r.pings, r.pongs, r.move.pings, r.state.pings, r.events, r.eventCount = 0, 0, 0, 0, nil, heard
	return lost
}
