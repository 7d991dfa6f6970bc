package udp

import (
	"errors"
	"net/netip"
	"time"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

var (
	errBadSegment       = errors.New("udp: the peer sent a malformed KCP segment")
	errBadTunnelMessage = errors.New("udp: the peer sent a malformed tunnel message")
)

// An endpoint is one end of a link, as a state machine. Messages, datagrams and tunnel messages go
// in and change its state; transmit and nextTunnel then say what to send, and due when to ask again.
type endpoint struct {
	role   *role
	sealer sealer
	opener opener
	path   path

	bulk *bulk // Nil until either end needs KCP.

	speakAt    time.Duration // When a datagram is owed, as an acknowledgement or a keepalive.
	repeatAt   time.Duration // When the send queue goes out again.
	stallAt    time.Duration // When UDP has taken too long to move the send queue.
	avoidUntil time.Duration // The end of the penalty for that.
	penalty    time.Duration // Its length; 0 before the first stall.
	acked      stream.Offset // What the last datagram acknowledged.

	countUntil time.Duration // The end of the second in which count datagrams have arrived.
	count      int

	peerClosed bool
	err        error // The peer broke the protocol, and is no longer listened to.

	stream.Stream
}

// newEndpoint makes one end of a ticket's link. Only a client starts with its peer's address.
func newEndpoint(r *role, t *wire.Ticket, peer netip.AddrPort) (*endpoint, error) {
	e := &endpoint{path: path{peer: peer}}
	return e, e.initSealed(r, t)
}

func (e *endpoint) initSealed(r *role, t *wire.Ticket) error {
	out, err := newDirection(t, r.server)
	if err != nil {
		return err
	}
	in, err := newDirection(t, !r.server)
	e.init(r, out, in)
	return err
}

func (e *endpoint) init(r *role, out, in direction) {
	e.role, e.sealer.direction, e.opener.direction, e.stallAt = r, out, in, never
	e.Init(&r.Limits)
}

// receive takes a datagram, which it overwrites, and reports whether it was the peer's and new.
func (e *endpoint) receive(datagram []byte, from netip.AddrPort, now time.Duration) bool {
	if e.peerClosed || e.err != nil {
		return false // Or replies that are never sent would pile up.
	}
	highest := e.opener.highest
	p, ok := e.opener.open(datagram)
	if !ok || e.role.inSession && p.kind > kindChunk || !e.admit(now) {
		return false
	}
	if e.opener.highest-highest > 1 {
		e.path.noteGap(now)
	}
	switch {
	case e.role.inSession:
		e.path.hear(p, now)
	case e.role.server:
		e.followClient(p, from, e.opener.highest > highest, now)
	default:
		e.followServer(p, now)
	}
	e.acknowledged(p.ack)
	switch p.kind {
	case kindChunk:
		c, _ := stream.ParseChunk(p.content)
		e.accept(c, now)
	case kindKCP:
		if !e.needBulk().input(p.content, func(c stream.Chunk) { e.accept(c, now) }) {
			e.err = errBadSegment
		}
	}
	return true
}

func (e *endpoint) admit(now time.Duration) bool {
	if now >= e.countUntil {
		e.countUntil, e.count = now+time.Second, 0
	}
	e.count++
	return e.count <= e.role.maxDatagramsPerSecond
}

// followClient tracks the client's address. A straggler from an old address does not move it back.
func (e *endpoint) followClient(p packet, from netip.AddrPort, newest bool, now time.Duration) {
	if e.path.prove(p, from) {
		e.speakAt = now
	}
	if from == e.path.peer {
		e.path.hear(p, now)
	} else if newest {
		e.path.challenge(from)
	}
}

// followServer pays no heed to addresses: a server with several may answer from any of them.
func (e *endpoint) followServer(p packet, now time.Duration) {
	if p.kind == kindChallenge {
		e.path.token, e.path.tokenOwed = [tokenBytes]byte(p.content), true
	} else {
		e.path.hear(p, now)
	}
}

// receiveTunnel takes the payload of a tunnel message.
func (e *endpoint) receiveTunnel(data []byte, now time.Duration) {
	m, ok := stream.ParseTunnelMessage(data)
	if !ok {
		e.err = errBadTunnelMessage
		return
	}
	e.acknowledged(m.Ack)
	e.accept(m.Chunk, now)
	e.peerClosed = e.peerClosed || m.Closed
}

func (e *endpoint) acknowledged(ack stream.Offset) {
	if e.Acknowledge(ack) {
		e.stallAt = never
	}
}

// accept owes an acknowledgement even for bytes that are not new, since the last may have been lost.
func (e *endpoint) accept(c stream.Chunk, now time.Duration) {
	if e.err != nil || len(c.Data) == 0 {
		return
	}
	e.err = e.In.Accept(c, now)
	e.speakAt = min(e.speakAt, now+ackDelay)
	if e.In.Next().Minus(e.acked) >= promptAckBytes {
		e.speakAt = now
	}
}

func (e *endpoint) needBulk() *bulk {
	if e.bulk == nil {
		e.bulk = newBulk()
	}
	return e.bulk
}
