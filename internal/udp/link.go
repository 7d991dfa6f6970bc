package udp

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

// Link is the server's end of one player's connection. No method waits for the network.
type Link struct {
	due    atomic.Int64 // When the sweeper should call transmit, by the server's clock.
	server *Server
	alarm  *datagram.Alarm
	ticket *wire.Ticket
	socket datagram.Socket
	// These hold the keys of the two directions.
	opening, sealing prefetch.Span

	mu   sync.Mutex
	open bool // Until the link closes or panics.
	err  error
	end  datagram.Endpoint
}

// batches are shared by the links, so that they stay in the cache.
var batches = sync.Pool{New: func() any { return new(stream.Batch) }}

// Ticket is what the client needs to dial. It must reach the socket before the first Send.
func (l *Link) Ticket() *wire.Ticket { return l.ticket }

// Send queues a copy of a message for [Server.Flush]. If the queue is full, the link fails.
func (l *Link) Send(op wire.Op, data []byte) {
	l.with(func(e *datagram.Endpoint) {
		if l.err == nil {
			l.err = e.Push(op, data)
		}
	})
}

// FromSocket takes the payload of an OpClientTunnel message.
func (l *Link) FromSocket(data []byte) {
	l.with(func(e *datagram.Endpoint) {
		e.ReceiveTunnel(data, l.server.now())
		l.schedule(0)
	})
}

// Retunnel says that the tunnel has moved to another socket.
func (l *Link) Retunnel() {
	l.with(func(e *datagram.Endpoint) {
		e.Tunnel.Restart()
		l.schedule(0)
	})
}

// Drain passes the messages that have arrived to take, in order, each with the time of its arrival.
// The data is valid only during the call, which may use any method of the link but Drain.
// An error says why the player should be removed: the queue overflowed, or they broke the protocol.
func (l *Link) Drain(take func(op wire.Op, data []byte, at time.Time)) error {
	batch := batches.Get().(*stream.Batch)
	defer batches.Put(batch)
	batch.Messages = batch.Messages[:0]
	l.with(func(e *datagram.Endpoint) { e.In.Drain(batch) })
	for _, m := range batch.Messages {
		take(m.Op, batch.Payload(m), l.server.started.Add(m.At))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.err, l.end.Err())
}

// ReadLink is [datagram.Endpoint.ReadLink].
func (l *Link) ReadLink() (link vitals.Link) {
	l.with(func(e *datagram.Endpoint) { link = e.ReadLink(vitals.UDP, l.server.now()) })
	return link
}

// Close sends by the socket all that is unacknowledged, and voids the ticket. What has not been
// drained is dropped. Closing again does nothing.
func (l *Link) Close() {
	l.with(func(e *datagram.Endpoint) {
		l.open = false
		for _, m := range e.Farewell() {
			l.socket(wire.OpServerTunnel, m)
		}
	})
	l.mu.Lock()
	l.end = datagram.Endpoint{} // Its send queue may hold megabytes.
	l.mu.Unlock()
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	delete(l.server.links, [datagram.IDBytes]byte(l.ticket.Id))
}

func (l *Link) receive(d port.Datagram, out *datagram.Buffer, now time.Duration) {
	l.with(func(e *datagram.Endpoint) {
		before := e.In.Next()
		if e.Receive(d.Data, d.Addr, now-d.Age) {
			l.transmitLocked(out, now)
		}
		if e.In.Next() != before {
			l.alarm.Ring()
		}
	})
}

func (l *Link) transmit(out *datagram.Buffer, now time.Duration) {
	l.with(func(*datagram.Endpoint) { l.transmitLocked(out, now) })
}

func (l *Link) transmitLocked(out *datagram.Buffer, now time.Duration) {
	l.end.Transmit(out, now)
	for m := l.end.NextTunnel(now); m != nil; m = l.end.NextTunnel(now) {
		l.socket(wire.OpServerTunnel, m)
	}
	l.schedule(l.end.Due(now))
}

func (l *Link) schedule(at time.Duration) {
	l.due.Store(int64(at))
	l.server.sweeper.expect(at)
}

// with runs f under the lock if the link is open. A panic in f costs this link alone.
func (l *Link) with(f func(*datagram.Endpoint)) {
	l.mu.Lock()
	defer func() {
		if cause := recover(); cause != nil {
			l.open, l.err = false, fmt.Errorf("udp: panic: %v\n%s", cause, debug.Stack())
		}
		l.mu.Unlock()
	}()
	if l.open {
		f(&l.end)
	}
}
