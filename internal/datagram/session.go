package datagram

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"runtime/debug"
	"sync"
	"time"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

// SessionLink is the server's end of a link whose datagrams travel in a session, such as WebTransport's,
// that encrypts them and follows addresses by itself. No method waits for the network.
type SessionLink struct {
	socket  Socket
	send    func(datagram []byte)
	alarm   *Alarm
	started time.Time

	mu    sync.Mutex
	end   *Endpoint // Nil once the link has closed or panicked.
	err   error
	out   Buffer
	timer *time.Timer

	drained stream.Batch // Drain's alone.
}

// NewSessionLink starts a link on the socket. Its datagrams go to send, which may keep or drop them,
// and must neither block nor call back. The alarm may be nil.
func NewSessionLink(socket Socket, send func(datagram []byte), alarm *Alarm) *SessionLink {
	l := &SessionLink{socket: socket, send: send, alarm: alarm, started: time.Now(), end: newSessionEndpoint(serverRole)}
	l.timer = time.AfterFunc(never, l.Flush)
	return l
}

// Send queues a copy of a message for Flush. If the queue is full, the link fails.
func (l *SessionLink) Send(op wire.Op, data []byte) {
	l.with(func(e *Endpoint) {
		if l.err == nil {
			l.err = e.Push(op, data)
		}
	})
}

// Flush sends what is queued.
func (l *SessionLink) Flush() { l.step(func(*Endpoint, time.Duration) {}) }

// FromSocket takes the payload of an OpClientTunnel message.
func (l *SessionLink) FromSocket(data []byte) {
	l.step(func(e *Endpoint, now time.Duration) { e.ReceiveTunnel(data, now) })
}

// Retunnel says that the tunnel has moved to another socket.
func (l *SessionLink) Retunnel() { l.step(func(e *Endpoint, _ time.Duration) { e.Tunnel.Restart() }) }

// FromSession takes a datagram.
func (l *SessionLink) FromSession(datagram []byte) {
	l.step(func(e *Endpoint, now time.Duration) {
		before := e.In.Next()
		if e.Receive(datagram, netip.AddrPort{}, now); e.In.Next() != before {
			l.alarm.Ring()
		}
	})
}

// SessionEnded moves the link to the socket at once, until datagrams come from another session.
func (l *SessionLink) SessionEnded() {
	l.step(func(e *Endpoint, _ time.Duration) { e.path.heardUntil, e.path.worksUntil = 0, 0 })
}

// Drain passes the messages that have arrived to take, in order. An error says why the player should be removed.
func (l *SessionLink) Drain(take func(op wire.Op, data []byte, at time.Time)) error {
	l.drained.Messages = l.drained.Messages[:0]
	l.with(func(e *Endpoint) {
		e.In.Drain(&l.drained)
		l.err = cmp.Or(l.err, e.err)
	})
	for _, m := range l.drained.Messages {
		take(m.Op, l.drained.Payload(m), l.started.Add(m.At))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// ReadLink is [Endpoint.ReadLink].
func (l *SessionLink) ReadLink() (link vitals.Link) {
	l.with(func(e *Endpoint) { link = e.ReadLink(vitals.WebTransport, time.Since(l.started)) })
	return link
}

// Close sends by the socket all that is unacknowledged. Closing again does nothing.
func (l *SessionLink) Close() {
	l.with(func(e *Endpoint) {
		l.end = nil
		l.timer.Stop()
		for _, m := range e.Farewell() {
			l.socket(wire.OpServerTunnel, m)
		}
	})
}

// step applies a change to the endpoint, and then does what is due.
func (l *SessionLink) step(change func(e *Endpoint, now time.Duration)) {
	l.with(func(e *Endpoint) {
		now := time.Since(l.started)
		change(e, now)
		e.Transmit(&l.out, now)
		for _, d := range l.out.Datagrams {
			l.send(bytes.Clone(d.Data))
		}
		l.out.Reset()
		for m := e.NextTunnel(now); m != nil; m = e.NextTunnel(now) {
			l.socket(wire.OpServerTunnel, m)
		}
		l.timer.Reset(e.Due(now) - now)
	})
}

// with runs f under the lock if the link is open. A panic in f costs this link alone.
func (l *SessionLink) with(f func(*Endpoint)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			l.end, l.err = nil, fmt.Errorf("datagram: panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if l.end != nil {
		f(l.end)
	}
}
