package websocket

import (
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/prefetch"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

var (
	everything = stream.Duty{Bytes: true, Acks: true}

	errBadTunnelMessage = errors.New("websocket: the client sent a malformed tunnel message")
)

// A Link is the server's end of a stream that is always tunnelled. It is for the match's step, so it has no
// lock and no timer: Drain, which every pass calls, sees to what is due. No method waits for the network.
type Link struct {
	queued bool // For the next Flush.
	ended  bool // One end has said its farewell.
	err    error
	Line   Line
	stream stream.Stream
}

// NewLink starts a link on a Nakama socket, and returns where the client may open Douki's.
func (s *Set) NewLink(nakama datagram.Socket) (*Link, []string) {
	l := new(Link)
	l.stream.Init(datagram.ServerLimits())
	l.Line.Owner = l
	return l, s.initLine(&l.Line, nakama)
}

// Send queues a copy of a message for [Set.Flush]. If the queue is full, the link fails.
func (l *Link) Send(op wire.Op, data []byte) {
	if l.err == nil && !l.stream.Out.Push(op, data) {
		l.err = fmt.Errorf("websocket: the client is more than %d bytes behind", datagram.ServerLimits().MaxQueueBytes)
	}
	l.queue()
}

// Tunnel takes a tunnel message from either socket.
func (l *Link) Tunnel(data []byte, at time.Time) bool {
	switch m, ok := stream.ParseTunnelMessage(data); {
	case l.err != nil:
	case !ok:
		l.err = errBadTunnelMessage
	default:
		l.stream.Acknowledge(m.Ack)
		l.err, l.ended = l.stream.In.Accept(m.Chunk, at.Sub(l.Line.set.started)), l.ended || m.Closed
	}
	return true
}

// Retunnel is for the line.
func (l *Link) Retunnel() {
	l.stream.Tunnel.Restart()
	l.queue()
}

// Drain passes the messages that have arrived to take, in order, each with the time of its arrival.
// The data is valid only during the call. An error says why the player should be removed.
func (l *Link) Drain(take func(op wire.Op, data []byte, at time.Time)) error {
	set := l.Line.set
	if l.stream.In.Unread() > 0 {
		l.stream.In.Drain(&set.batch)
		for _, m := range set.batch.Messages {
			take(m.Op, set.batch.Payload(m), set.started.Add(m.At))
		}
	}
	if l.stream.Tunnel.IsDue(everything, set.now) {
		l.queue()
	}
	return l.err
}

// Prefetch says that Drain is about to be called.
func (l *Link) Prefetch() { prefetch.Value(l) }

// Close follows that of its line, and sends by Nakama's socket all that is unacknowledged.
func (l *Link) Close() {
	if !l.ended {
		for _, m := range l.stream.Tunnel.Farewell() {
			l.Line.nakama(wire.OpServerTunnel, m)
		}
	}
	l.ended, l.stream.Out = true, stream.Sender{} // Its queue may hold megabytes.
}

func (l *Link) queue() {
	if !l.queued {
		l.queued, l.Line.set.unsent = true, append(l.Line.set.unsent, l)
	}
}

// flush leaves a slow reader's bytes in the send queue, which is bounded, until the socket has room.
func (l *Link) flush() {
	l.queued = false
	if l.ended || l.Line.isBehind() || !l.stream.Tunnel.IsDue(everything, l.Line.set.now) {
		return
	}
	if m := l.stream.Tunnel.Take(everything); !l.Line.sendOwn(m) {
		l.Line.nakama(wire.OpServerTunnel, m.Encode())
	}
}
