package websocket

import (
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

const (
	// A socket that sends more frames than this is closed, which leaves its player to the limits of Nakama's.
	maxFramesPerSecond = 1000
	// Each change of socket sends the whole send queue again, so a ticket may open only so many.
	openingInterval, openingBurst = 5 * time.Second, 6
	// maxBacklogBytes is what a socket may leave unread. It holds a whole send queue, with its headers.
	maxBacklogBytes = 9 << 20
	// lingerFor keeps a socket open after its line has closed, so that the client hears why before it finds it gone.
	lingerFor = time.Second
)

// Owner is the link whose tunnel a Line carries.
type Owner interface {
	// Tunnel takes a tunnel message, and may not keep it.
	Tunnel(data []byte, at time.Time) bool
	// Retunnel says that the tunnel has moved to another socket.
	Retunnel()
}

// A Line is the way that one player's tunnel takes: Douki's socket from its first message until it closes, and otherwise Nakama's.
// Any goroutine may call Send. The rest is for the match's step.
type Line struct {
	mu      sync.Mutex // Held to change socket and chosen, and to use backlog.
	socket  *socket
	chosen  bool   // The client has spoken on the socket.
	backlog []byte // What the kernel had no room for.

	// Owner must be set before the next Poll.
	Owner    Owner
	set      *Set
	nakama   datagram.Socket
	key      [sha256.Size]byte
	openings *rate.Limiter
	closed   bool // Guarded by the set's lock.
}

// Send is a [datagram.Socket] for the owner's tunnel messages.
func (l *Line) Send(_ wire.Op, data []byte) {
	if m, ok := stream.ParseTunnelMessage(data); !ok || !l.sendOwn(m) {
		l.nakama(wire.OpServerTunnel, data)
	}
}

// sendOwn reports false if the tunnel is on Nakama's socket.
func (l *Line) sendOwn(m stream.TunnelMessage) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chosen {
		work := scratches.Get().(*scratch)
		work.out = appendFrames(work.out[:0], m)
		l.write(work.out)
		scratches.Put(work)
	}
	return l.chosen
}

// write needs the lock. A socket that fails is shut down, and the next Poll finds it so.
func (l *Line) write(frames []byte) {
	if len(l.backlog) == 0 {
		if frames = frames[l.socket.write(frames):]; len(frames) == 0 {
			return
		}
		l.set.poller.watchWrites(l.socket, true)
	}
	if l.backlog = append(l.backlog, frames...); len(l.backlog) > maxBacklogBytes {
		l.socket.shutDown()
		l.backlog = nil
	}
}

func (l *Line) writeBacklog() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.backlog = l.backlog[l.socket.write(l.backlog):]; len(l.backlog) == 0 {
		l.backlog = nil
		l.set.poller.watchWrites(l.socket, false)
	}
}

// IsOnOwnSocket reports whether the tunnel takes Douki's socket now.
func (l *Line) IsOnOwnSocket() bool { return l.chosen }

func (l *Line) isBehind() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.backlog) > 0
}

// read gives the owner what one read brings. It reports false if the socket is of no more use.
func (l *Line) read(work *scratch, now time.Time) bool {
	s, h := l.socket, &work.harvest
	kept := copy(work.in[:], s.rest)
	size, at, open := s.read(work.in[kept:], now)
	err := s.cut(work.in[:kept+size], h)
	if !s.allows(max(1, h.frames), now) {
		return false
	}
	if h.pinged {
		l.mu.Lock()
		l.write(append(appendHeader(work.out[:0], opPong, len(h.ping)), h.ping...))
		l.mu.Unlock()
	}
	return l.deliver(h.messages, at) && open && err == nil
}

// deliver takes the time at which the last message arrived. The kernel keeps no other, so the client's clock
// dates those before it, though never to before the last Poll.
func (l *Line) deliver(messages [][]byte, at time.Time) bool {
	for _, m := range messages {
		if len(m) < ClockBytes {
			return false
		}
	}
	if len(messages) > 0 && !l.chosen {
		l.mu.Lock()
		l.chosen = true
		l.mu.Unlock()
		l.Owner.Retunnel()
	}
	for _, m := range messages {
		sentAt := at
		if ms := binary.BigEndian.Uint16(messages[len(messages)-1]) - binary.BigEndian.Uint16(m); ms > 0 {
			sentAt = at.Add(-min(time.Duration(ms)*time.Millisecond, max(0, at.Sub(l.set.polledAt))))
		}
		l.Owner.Tunnel(m[ClockBytes:], sentAt)
	}
	return true
}

// HangUp closes Douki's socket, if one is open, and returns the tunnel to Nakama's.
func (l *Line) HangUp() {
	if s := l.release(); s != nil {
		s.close()
	}
}

// Close voids the ticket. The owner's last messages then take Nakama's socket, and so arrive before a kick.
func (l *Line) Close() {
	l.set.server.void(l)
	l.set.turnAway(l)
	if s := l.release(); s != nil {
		time.AfterFunc(lingerFor, s.close)
	}
}

func (l *Line) release() *socket {
	l.mu.Lock()
	s, chosen := l.socket, l.chosen
	l.socket, l.chosen, l.backlog = nil, false, nil
	l.mu.Unlock()
	if s != nil {
		l.set.remove(s)
	}
	if chosen {
		l.Owner.Retunnel()
	}
	return s
}

// A socket is one connection. Its descriptor is unknown to Go's poller, and only the match's step closes it.
type socket struct {
	descriptor
	cutter
	slot       int32 // In its set.
	count      int   // Of frames, in the second that ends at countUntil.
	countUntil time.Time
}

func (s *socket) allows(frames int, now time.Time) bool {
	if !now.Before(s.countUntil) {
		s.countUntil, s.count = now.Add(time.Second), 0
	}
	s.count += frames
	return s.count <= maxFramesPerSecond
}
