package room

import (
	"cmp"
	"slices"

	"github.com/douki/douki/wire"
)

const (
	// defaultSocketQueue, in messages, is Nakama's.
	defaultSocketQueue = 64
	// congestedBacklog, in messages, has every player's events, hits and draws refused. It is more
	// than a client can bring on itself with one burst.
	congestedBacklog = 2 * wire.MaxMessagesPerSecond
	// maxBacklog, in messages, removes a client with `lagging`.
	maxBacklog = 4096
)

// backlog holds what did not fit in one client's share of a pass.
type backlog struct {
	sent int
	held []Message
}

// pacedPerPass leaves room for turns in a socket's queue, whose overflow closes the socket.
func (r *Room) pacedPerPass() int {
	return max(1, cmp.Or(r.host.SocketQueue, defaultSocketQueue)*3/4)
}

// isPaced is false for the messages that are few by construction, so that turns never wait behind a burst.
func isPaced(op wire.Op) bool {
	switch op {
	case wire.OpWelcome, wire.OpStart, wire.OpTurns, wire.OpServerSnapshot, wire.OpSnapshotWanted, wire.OpEnd:
		return false
	}
	return true
}

// admits reports whether a message may go out now. If not, it is kept for a later pass.
func (b *backlog) admits(op wire.Op, data []byte, perPass int) bool {
	switch {
	case !isPaced(op):
	case len(b.held) > 0 || b.sent >= perPass:
		if len(b.held) <= maxBacklog { // One more has the client removed before it gets any of them.
			b.held = append(b.held, Message{Op: op, Data: data})
		}
		return false
	default:
		b.sent++
	}
	return true
}

func (r *Room) releaseBacklogs() {
	for i := len(r.clients) - 1; i >= 0; i-- {
		c := r.clients[i]
		held := c.backlog.held
		if len(held) > maxBacklog {
			r.remove(c, 0, wire.Refuse(wire.Lagging, "more than %d messages wait for this socket; join again", maxBacklog))
			continue
		}
		count := min(len(held), r.pacedPerPass()-c.backlog.sent)
		c.backlog.held = nil
		for _, m := range held[:count] {
			r.emit(m.Op, []*Client{c}, c.encoding, m.Data)
		}
		if count < len(held) {
			c.backlog.held = slices.Delete(held, 0, count)
		}
	}
}

func (r *Room) endPass() {
	r.congested = false
	for _, c := range r.clients {
		c.backlog.sent = 0
		r.congested = r.congested || len(c.backlog.held) > congestedBacklog
	}
}
