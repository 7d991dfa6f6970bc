package webtransport

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	// ticketPatience is how long a connection has, from its first packet, to show a ticket.
	ticketPatience = 4 * time.Second
	// maxVisitors bounds the connections that have yet to show one, handshakes included.
	maxVisitors = 256
)

var errLobbyFull = errors.New("webtransport: too many connections have no ticket")

// A lobby counts the connections that have shown no ticket.
type lobby struct{ visitors atomic.Int32 }

// A visitor is one connection's place in the lobby.
type visitor struct {
	lobby    *lobby
	deadline time.Time
	conn     *quic.Conn // Nil during the handshake.
	left     atomic.Bool
}

type visitorKey struct{}

func visitorOf(ctx context.Context) *visitor { return ctx.Value(visitorKey{}).(*visitor) }

// enter is called before a handshake, with a context that ends when the connection does.
func (l *lobby) enter(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if l.visitors.Add(1) > maxVisitors {
		l.visitors.Add(-1)
		return nil, errLobbyFull
	}
	v := &visitor{lobby: l, deadline: time.Now().Add(ticketPatience)}
	context.AfterFunc(ctx, func() { v.leave() })
	return context.WithValue(ctx, visitorKey{}, v), nil
}

// isCrowded makes newcomers prove their address first, so that forged ones cannot fill the lobby.
func (l *lobby) isCrowded(net.Addr) bool { return l.visitors.Load() >= maxVisitors/2 }

func (v *visitor) connected(conn *quic.Conn) {
	v.conn = conn
	time.AfterFunc(time.Until(v.deadline), func() {
		if v.leave() {
			hangUp(conn)
		}
	})
}

// admit lets a visitor with a ticket stay. It fails for one who is late, or has been admitted before.
func (v *visitor) admit() bool { return v.leave() }

func (v *visitor) leave() (wasThere bool) {
	if v.left.Swap(true) {
		return false
	}
	v.lobby.visitors.Add(-1)
	return true
}
