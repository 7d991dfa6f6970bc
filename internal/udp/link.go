package udp

import (
	"cmp"
	"fmt"
	"net/netip"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// Link is the server's end of one player's connection. No method waits for the network.
type Link struct {
	server *Server
	ticket *wire.Ticket
	socket Socket
	due    atomic.Int64 // When the sweeper should call transmit, by the server's clock.

	mu  sync.Mutex
	end *endpoint // Nil once the link has closed or panicked.
	err error

	drained stream.Batch // Drain's alone.
}

// Ticket is what the client needs to dial. It must reach the socket before the first Send.
func (l *Link) Ticket() *wire.Ticket { return l.ticket }

// Send queues a copy of a message for [Server.Flush]. If the queue is full, the link fails.
func (l *Link) Send(op wire.Op, data []byte) {
	l.with(func(e *endpoint) {
		if l.err == nil && !e.Out.Push(op, data) {
			l.err = fmt.Errorf("udp: the player is more than %d bytes behind", serverRole.MaxQueueBytes)
		}
	})
}

// FromSocket takes the payload of an OpClientTunnel message.
func (l *Link) FromSocket(data []byte) {
	l.with(func(e *endpoint) {
		e.receiveTunnel(data, l.server.now())
		l.due.Store(0)
	})
}

// Drain passes the messages that have arrived to take, in order, each with the time of its arrival.
// The data is valid only during the call, which may use any method of the link but Drain.
// Only one goroutine may drain a link.
func (l *Link) Drain(take func(op wire.Op, data []byte, at time.Time)) {
	l.drained.Messages = l.drained.Messages[:0]
	l.with(func(e *endpoint) { e.In.Drain(&l.drained) })
	for _, m := range l.drained.Messages {
		take(m.Op, l.drained.Payload(m), l.server.started.Add(m.At))
	}
}

// Err says why the player should be removed: the queue overflowed, or they broke the protocol.
func (l *Link) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.end == nil {
		return l.err
	}
	return cmp.Or(l.err, l.end.err)
}

// Close sends by the socket all that is unacknowledged, and voids the ticket. What has not been
// drained is dropped. Closing again does nothing.
func (l *Link) Close() {
	l.with(func(e *endpoint) {
		l.end, l.err = nil, cmp.Or(l.err, e.err)
		for _, m := range e.farewell() {
			l.socket(wire.OpServerTunnel, m)
		}
	})
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	delete(l.server.links, [idBytes]byte(l.ticket.Id))
}

func (l *Link) receive(data []byte, from netip.AddrPort, out *sendBuffer) {
	l.with(func(e *endpoint) {
		if now := l.server.now(); e.receive(data, from, now) {
			l.transmitLocked(out, now)
		}
	})
}

func (l *Link) transmit(out *sendBuffer) {
	l.with(func(*endpoint) { l.transmitLocked(out, l.server.now()) })
}

func (l *Link) transmitLocked(out *sendBuffer, now time.Duration) {
	l.end.transmit(out, now)
	for m := l.end.nextTunnel(now); m != nil; m = l.end.nextTunnel(now) {
		l.socket(wire.OpServerTunnel, m)
	}
	l.due.Store(int64(l.end.due(now)))
}

// with runs f under the lock if the link is open. A panic in f costs this link alone.
func (l *Link) with(f func(*endpoint)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			l.end, l.err = nil, fmt.Errorf("udp: panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if l.end != nil {
		f(l.end)
	}
}
