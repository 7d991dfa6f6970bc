package udp

import "time"

// tunnelState is what an endpoint remembers of the socket.
type tunnelState struct {
	acked   offset        // What the last tunnel message acknowledged.
	ackAt   time.Duration // When one is owed just to acknowledge.
	retryAt time.Duration // When what was tunnelled is taken for dropped.
}

// tunnelDue brings the tunnel's timers up to date, and reports whether nextTunnel has a message.
func (e *endpoint) tunnelDue(now time.Duration) bool {
	if e.peerClosed {
		return false
	}
	e.watchForDrop(now)
	e.scheduleTunnelAck(now)
	return e.tunnelBytes(now) > 0 || now >= e.tunnel.ackAt
}

func (e *endpoint) watchForDrop(now time.Duration) {
	switch {
	case e.role.tunnelRetryDelay == 0 || e.backlog.taken[bySocket] == 0:
	case e.tunnel.retryAt == never:
		e.tunnel.retryAt = now + e.role.tunnelRetryDelay
	case now >= e.tunnel.retryAt:
		e.tunnel.retryAt = never
		e.backlog.rewind(bySocket)
	}
}

func (e *endpoint) scheduleTunnelAck(now time.Duration) {
	switch owed := uint32(e.inbox.next - e.tunnel.acked); {
	case owed == 0 || e.path.works(now):
		e.tunnel.ackAt = never
	case owed >= promptTunnelAckBytes:
		e.tunnel.ackAt = now
	default:
		e.tunnel.ackAt = min(e.tunnel.ackAt, now+e.role.tunnelAckDelay)
	}
}

// tunnelBytes is how much of the backlog belongs in the next tunnel message.
func (e *endpoint) tunnelBytes(now time.Duration) int {
	if e.carrier(now) != bySocket {
		return 0
	}
	window := e.role.tunnelWindowBytes - e.backlog.taken[bySocket]
	return min(e.backlog.waiting(bySocket), window, e.role.maxTunnelBytes)
}

// nextTunnel returns the next message for the socket, or nil.
func (e *endpoint) nextTunnel(now time.Duration) []byte {
	if !e.tunnelDue(now) {
		return nil
	}
	e.tunnel.acked, e.tunnel.ackAt = e.inbox.next, never
	return tunnelMessage{ack: e.inbox.next, chunk: e.backlog.take(bySocket, e.tunnelBytes(now))}.encode()
}

// farewell returns an endpoint's last messages for the socket, which hold all that the peer may lack.
// A client that has nothing to add says nothing: Nakama hangs up on one who writes to a match it has left.
func (e *endpoint) farewell() [][]byte {
	if e.peerClosed || !e.role.server && e.backlog.waiting(bySocket) == 0 {
		return nil
	}
	var messages [][]byte
	for last := false; !last; {
		c := e.backlog.take(bySocket, e.role.maxTunnelBytes)
		last = e.backlog.waiting(bySocket) == 0
		messages = append(messages, tunnelMessage{last, e.inbox.next, c}.encode())
	}
	return messages
}
