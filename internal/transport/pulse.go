package transport

import (
	"time"

	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// pulseInterval is shorter than the 4 to 5 s of quiet after which a client pings Nakama's socket.
const pulseInterval = 3800 * time.Millisecond

// emptyTunnelMessage brings and acknowledges nothing.
var emptyTunnelMessage = stream.TunnelMessage{}.Encode()

// pulse shows those who play by datagrams that Nakama's socket lives. Their own pings would each wake the server, at a third of a world's CPU.
func (t *Sockets) pulse(now time.Time) {
	if now.Sub(t.pulsedAt) < pulseInterval || t.aborted.Load() {
		return
	}
	t.pulsedAt = now
	for _, s := range t.polled {
		if s.line == nil || !s.line.IsOnOwnSocket() {
			t.web.audience = append(t.web.audience, s)
		}
	}
	t.web.flush(wire.OpServerTunnel, emptyTunnelMessage, false)
}
