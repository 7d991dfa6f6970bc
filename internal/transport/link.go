package transport

import (
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

// Link carries one player's messages, reliably and in order. Every player starts on Nakama's socket, which stays
// open beneath any other link. No method waits for the network.
type Link interface {
	// Send queues a message. The links of one kind are flushed together, which is where their speed comes from.
	Send(op wire.Op, data []byte)
	// Tunnel takes a tunnel message from either socket, and reports whether this link has a tunnel.
	Tunnel(data []byte, at time.Time) bool
	// Retunnel says that the tunnel has moved to the other socket.
	Retunnel()
	// Drain passes on what has arrived outside Nakama's queue. An error means that the link has failed for good.
	Drain(take func(op wire.Op, data []byte, at time.Time)) error
	// Prefetch says that Drain is about to be called.
	Prefetch()
	// ReadLink is called once in a [vitals.Period].
	ReadLink() vitals.Link
	Close()
}

// webSockets sends one message to many sockets with one call of Nakama's.
type webSockets struct {
	dispatcher runtime.MatchDispatcher
	audience   []runtime.Presence // Of the message that is being sent.
}

type webSocket struct {
	presence runtime.Presence
	all      *webSockets
}

func (w *webSocket) Send(wire.Op, []byte)                         { w.all.audience = append(w.all.audience, w.presence) }
func (w *webSocket) Tunnel([]byte, time.Time) bool                { return false }
func (w *webSocket) Retunnel()                                    {}
func (w *webSocket) Drain(func(wire.Op, []byte, time.Time)) error { return nil }
func (w *webSocket) Prefetch()                                    {}
func (w *webSocket) ReadLink() vitals.Link                        { return vitals.Link{Path: vitals.Nakama} }
func (w *webSocket) Close()                                       {}

// flush must follow each message.
func (w *webSockets) flush(op wire.Op, data []byte, toEveryone bool) {
	switch {
	case len(w.audience) == 0: // Nakama reads a nil list as "everyone", so an empty audience must not reach it.
	case toEveryone:
		w.broadcast(op, data, nil) // This saves Nakama parsing and looking up each session id.
	default:
		w.broadcast(op, data, w.audience)
	}
	w.audience = w.audience[:0]
}

// only returns a function that sends to one socket at once. Any goroutine may call it.
func (w *webSockets) only(presence runtime.Presence) func(wire.Op, []byte) {
	alone := []runtime.Presence{presence}
	return func(op wire.Op, data []byte) { w.broadcast(op, data, alone) }
}

// The dispatcher fails only once the match has stopped, when there is nobody left to tell.

func (w *webSockets) broadcast(op wire.Op, data []byte, audience []runtime.Presence) {
	_ = w.dispatcher.BroadcastMessage(int64(op), data, audience, nil, true)
}

func (w *webSockets) kick(presence runtime.Presence) {
	_ = w.dispatcher.MatchKick([]runtime.Presence{presence})
}

// urgentFor is how long a strict turn can be overdue before a few milliseconds more no longer matter.
const urgentFor = time.Second

// udpLinks sends all of a step's packets together, which saves system calls.
type udpLinks struct {
	server  *udp.Server
	unsent  []*udp.Link
	flushes int
	links   int // That are open.
	// overdueSince is zero unless a strict turn is waiting for inputs.
	overdueSince time.Time
}

type udpLink struct {
	link *udp.Link
	all  *udpLinks
	// flushedBy is the number of the flush that sends what it queued last.
	flushedBy int
}

func asksFor(link string, metadata map[string]string) bool {
	return strings.EqualFold(strings.TrimSpace(metadata[link]), "true")
}

func (u *udpLinks) open(cipher datagram.Cipher, tunnel datagram.Socket, alarm *datagram.Alarm) (Link, *wire.Ticket) {
	u.links++
	link := u.server.NewLink(cipher, tunnel, alarm)
	return &udpLink{link: link, all: u}, link.Ticket()
}

func (u *udpLinks) poll() {
	if u.links > 0 {
		u.server.Poll()
	}
}

// isUrgent follows each step of a strict match, and says whether the whole node should read datagrams sooner for it.
func (u *udpLinks) isUrgent(overdue bool, now time.Time) bool {
	if !overdue {
		u.overdueSince = time.Time{}
	} else if u.overdueSince.IsZero() {
		u.overdueSince = now
	}
	return overdue && u.links > 0 && now.Sub(u.overdueSince) < urgentFor
}

func (u *udpLinks) flush(atOnce bool) {
	switch {
	case len(u.unsent) == 0:
		return
	case atOnce:
		u.server.Flush(u.unsent)
	default:
		u.server.FlushSoon(u.unsent)
	}
	clear(u.unsent)
	u.unsent = u.unsent[:0]
	u.flushes++
}

func (l *udpLink) Send(op wire.Op, data []byte) {
	l.link.Send(op, data)
	if next := l.all.flushes + 1; l.flushedBy != next {
		l.flushedBy, l.all.unsent = next, append(l.all.unsent, l.link)
	}
}

func (l *udpLink) Retunnel() { l.link.Retunnel() }

func (l *udpLink) Tunnel(data []byte, _ time.Time) bool {
	l.link.FromSocket(data)
	return true
}

func (l *udpLink) Drain(take func(wire.Op, []byte, time.Time)) error {
	return l.link.Drain(take)
}

func (l *udpLink) Prefetch() { prefetch.Value(l.link) }

func (l *udpLink) ReadLink() vitals.Link { return l.link.ReadLink() }

func (l *udpLink) Close() {
	l.link.Close()
	l.all.links--
}
