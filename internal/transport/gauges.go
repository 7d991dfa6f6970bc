package transport

import (
	"context"
	"time"
)

// PublishGauges counts the sessions on the node's own ports each second, until ctx ends.
func (s *Shared) PublishGauges(ctx context.Context) {
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		var datagrams, browsers, sockets int
		if s.UDP != nil {
			datagrams = s.UDP.Sessions()
		}
		if s.WebTransport != nil {
			browsers = s.WebTransport.Sessions()
		}
		if s.WebSocket != nil {
			sockets = s.WebSocket.Sockets()
		}
		s.Metrics.Gauge("douki_websocket_sessions", sockets)
		s.Metrics.Gauge("douki_udp_sessions", datagrams)
		s.Metrics.Gauge("douki_webtransport_sessions", browsers)
	}
}
