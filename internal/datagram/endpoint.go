package datagram

import (
	"crypto/cipher"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

var (
	errBadSegment       = errors.New("datagram: the peer sent a malformed KCP segment")
	errBadTunnelMessage = errors.New("datagram: the peer sent a malformed tunnel message")
)

// An Endpoint is one end of a link, as a state machine. Messages, datagrams and tunnel messages go
// in and change its state; Transmit and NextTunnel then say what to send, and Due when to ask again.
type Endpoint struct {
	role   *role
	sealer sealer
	opener opener
	path   path

	bulk bulk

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
func newEndpoint(r *role, t *wire.Ticket, peer netip.AddrPort) (*Endpoint, error) {
	e := &Endpoint{path: path{peer: peer}}
	return e, e.initSealed(r, t)
}

// NewClient makes the player's end of a ticket's link.
func NewClient(t *wire.Ticket, server netip.AddrPort) (*Endpoint, error) {
	return newEndpoint(&clientRole, t, server)
}

// InitServer makes e the server's end of a ticket's link, in place, so that it shares its owner's cache lines.
func (e *Endpoint) InitServer(t *wire.Ticket) error { return e.initSealed(&serverRole, t) }

// NewSessionClient makes the player's end of a [SessionLink].
func NewSessionClient() *Endpoint { return newSessionEndpoint(clientRole) }

// newSessionEndpoint makes an end whose datagrams are only a number and a packet.
func newSessionEndpoint(r role) *Endpoint {
	r.inSession = true
	e := new(Endpoint)
	e.init(&r, direction{}, direction{})
	return e
}

func (e *Endpoint) initSealed(r *role, t *wire.Ticket) error {
	out, err := newDirection(t, r.server)
	if err != nil {
		return err
	}
	in, err := newDirection(t, !r.server)
	e.init(r, out, in)
	return err
}

func (e *Endpoint) init(r *role, out, in direction) {
	e.role, e.sealer.direction, e.opener.direction, e.stallAt = r, out, in, never
	e.Init(&r.Limits)
}

// Keys gives the ciphers of the two directions, for their owner to prefetch.
func (e *Endpoint) Keys() (opening, sealing cipher.AEAD) { return e.opener.aead, e.sealer.aead }

// Push queues a copy of a message, unless the peer is too far behind.
func (e *Endpoint) Push(op wire.Op, data []byte) error {
	if !e.Out.Push(op, data) {
		return fmt.Errorf("datagram: the other end is more than %d bytes behind", e.role.MaxQueueBytes)
	}
	return nil
}

// Err says how the peer broke the protocol, if it has.
func (e *Endpoint) Err() error { return e.err }

// PeerClosed reports whether the peer has said its farewell.
func (e *Endpoint) PeerClosed() bool { return e.peerClosed }

// ReadLink says whether the path that is named carries the messages, and what became of the peer's datagrams since the last call.
func (e *Endpoint) ReadLink(path vitals.Path, now time.Duration) vitals.Link {
	o := &e.opener
	link := vitals.Link{Path: vitals.Nakama, Sent: int(o.highest - o.countedTo), Arrived: int(o.arrived)}
	if o.arrived, o.countedTo = 0, o.highest; e.IsCarrying(now) {
		link.Path = path
	}
	return link
}

// Receive takes a datagram, which it overwrites, and reports whether it was the peer's and new.
func (e *Endpoint) Receive(datagram []byte, from netip.AddrPort, now time.Duration) bool {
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
		if !e.bulk.started().input(p.content, func(c stream.Chunk) { e.accept(c, now) }) {
			e.err = errBadSegment
		}
	}
	return true
}

func (e *Endpoint) admit(now time.Duration) bool {
	if now >= e.countUntil {
		e.countUntil, e.count = now+time.Second, 0
	}
	e.count++
	return e.count <= e.role.maxDatagramsPerSecond
}

// followClient tracks the client's address. A straggler from an old address does not move it back.
func (e *Endpoint) followClient(p packet, from netip.AddrPort, newest bool, now time.Duration) {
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
func (e *Endpoint) followServer(p packet, now time.Duration) {
	if p.kind == kindChallenge {
		e.path.token, e.path.tokenOwed = [tokenBytes]byte(p.content), true
	} else {
		e.path.hear(p, now)
	}
}

// ReceiveTunnel takes the payload of a tunnel message.
func (e *Endpoint) ReceiveTunnel(data []byte, now time.Duration) {
	m, ok := stream.ParseTunnelMessage(data)
	if !ok {
		e.err = errBadTunnelMessage
		return
	}
	e.acknowledged(m.Ack)
	e.accept(m.Chunk, now)
	e.peerClosed = e.peerClosed || m.Closed
}

func (e *Endpoint) acknowledged(ack stream.Offset) {
	if e.Acknowledge(ack) {
		e.stallAt = never
	}
}

// accept owes an acknowledgement even for bytes that are not new, since the last may have been lost.
func (e *Endpoint) accept(c stream.Chunk, now time.Duration) {
	if e.err != nil || len(c.Data) == 0 {
		return
	}
	e.err = e.In.Accept(c, now)
	e.speakAt = min(e.speakAt, now+ackDelay)
	if e.In.Next().Minus(e.acked) >= promptAckBytes {
		e.speakAt = now
	}
}
