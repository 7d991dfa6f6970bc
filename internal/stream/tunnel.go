package stream

import (
	"encoding/binary"
	"time"
)

const (
	flagClosed        = 0x01
	tunnelHeaderBytes = 5
	// promptAckBytes of new data are acknowledged at once, which keeps the sender's window open.
	promptAckBytes = 16 << 10
)

// A TunnelMessage is the payload of OpClientTunnel and OpServerTunnel.
type TunnelMessage struct {
	Closed bool // The sender has gone, and wants no answer.
	Ack    Offset
	Chunk  Chunk
}

// Encode gives the payload.
func (m TunnelMessage) Encode() []byte {
	return m.AppendTo(make([]byte, 0, m.Size()))
}

// Size is the length of the payload.
func (m TunnelMessage) Size() int { return tunnelHeaderBytes + OffsetBytes + len(m.Chunk.Data) }

// AppendTo adds the payload to b.
func (m TunnelMessage) AppendTo(b []byte) []byte {
	var flags byte
	if m.Closed {
		flags = flagClosed
	}
	return m.Chunk.AppendTo(binary.BigEndian.AppendUint32(append(b, flags), uint32(m.Ack)))
}

// ParseTunnelMessage shares b.
func ParseTunnelMessage(b []byte) (TunnelMessage, bool) {
	if len(b) < tunnelHeaderBytes || b[0]&^flagClosed != 0 {
		return TunnelMessage{}, false
	}
	c, ok := ParseChunk(b[tunnelHeaderBytes:])
	return TunnelMessage{b[0] == flagClosed, Offset(binary.BigEndian.Uint32(b[1:])), c}, ok
}

// A Duty is what datagrams cannot do just now, and so falls to the tunnel.
type Duty struct{ Bytes, Acks bool }

// A Tunnel carries a Stream through a WebSocket: Nakama's, or Douki's own.
type Tunnel struct {
	limits *Limits
	out    *Sender
	in     *Receiver

	acked   Offset        // What the last tunnel message acknowledged.
	ackAt   time.Duration // When one is owed just to acknowledge.
	retryAt time.Duration // When what was tunnelled is taken for dropped.
	moved   bool          // To another socket, which has had no message yet.
}

// Restart follows a change of socket. What the last one took may be lost or overtaken, so all that is
// unacknowledged goes again, and so does the acknowledgement.
func (t *Tunnel) Restart() {
	t.out.Rewind(ByTunnel)
	t.retryAt, t.moved = Never, true
}

// Timers are the times at which IsDue may change by itself.
func (t *Tunnel) Timers() (ack, retry time.Duration) { return t.ackAt, t.retryAt }

// IsDue brings the timers up to date, and reports whether Next has a message.
func (t *Tunnel) IsDue(duty Duty, now time.Duration) bool {
	t.watchForDrop(now)
	t.scheduleAck(duty, now)
	return t.sendable(duty) > 0 || now >= t.ackAt || t.moved
}

func (t *Tunnel) watchForDrop(now time.Duration) {
	switch {
	case t.limits.TunnelRetryDelay == 0 || t.out.taken[ByTunnel] == 0:
	case t.retryAt == Never:
		t.retryAt = now + t.limits.TunnelRetryDelay
	case now >= t.retryAt:
		t.retryAt = Never
		t.out.Rewind(ByTunnel)
	}
}

func (t *Tunnel) scheduleAck(duty Duty, now time.Duration) {
	switch owed := uint32(t.in.next - t.acked); {
	case owed == 0 || !duty.Acks:
		t.ackAt = Never
	case owed >= promptAckBytes:
		t.ackAt = now
	default:
		t.ackAt = min(t.ackAt, now+t.limits.TunnelAckDelay)
	}
}

func (t *Tunnel) sendable(duty Duty) int {
	if !duty.Bytes {
		return 0
	}
	return min(t.out.Waiting(ByTunnel), t.limits.TunnelWindowBytes-t.out.taken[ByTunnel], t.limits.MaxTunnelBytes)
}

// Next returns the next message for the socket, or nil.
func (t *Tunnel) Next(duty Duty, now time.Duration) []byte {
	if !t.IsDue(duty, now) {
		return nil
	}
	return t.Take(duty).Encode()
}

// Take is Next for one who has asked IsDue. The message is valid until the stream changes.
func (t *Tunnel) Take(duty Duty) TunnelMessage {
	t.acked, t.ackAt, t.moved = t.in.next, Never, false
	return TunnelMessage{Ack: t.in.next, Chunk: t.out.Take(ByTunnel, t.sendable(duty))}
}

// Farewell returns the last messages for the socket, which hold all that the peer may lack.
func (t *Tunnel) Farewell() (messages [][]byte) {
	for last := false; !last; {
		c := t.out.Take(ByTunnel, t.limits.MaxTunnelBytes)
		last = t.out.Waiting(ByTunnel) == 0
		messages = append(messages, TunnelMessage{last, t.in.next, c}.Encode())
	}
	return messages
}
