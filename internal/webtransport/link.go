package webtransport

import (
	"context"
	"crypto/sha256"
	"sync"

	wt "github.com/quic-go/webtransport-go"

	"github.com/douki/douki/internal/datagram"
)

// outboxDatagrams may wait for QUIC's congestion control. More are dropped, as if lost.
const outboxDatagrams = 8

// Link is the server's end of one player's connection. It outlasts its sessions, of which it has one at most.
type Link struct {
	*datagram.SessionLink
	server *Server
	key    [sha256.Size]byte
	outbox chan []byte

	mu         sync.Mutex
	closed     bool
	endSession context.CancelFunc
}

func newLink(s *Server, key [sha256.Size]byte, socket datagram.Socket, alarm *datagram.Alarm) *Link {
	l := &Link{server: s, key: key, outbox: make(chan []byte, outboxDatagrams), endSession: func() {}}
	l.SessionLink = datagram.NewSessionLink(socket, func(datagram []byte) {
		select {
		case l.outbox <- datagram:
		default:
		}
	}, alarm)
	return l
}

// Close sends by the socket all that is unacknowledged, voids the ticket and ends the session.
func (l *Link) Close() {
	l.SessionLink.Close()
	l.server.forget(l)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.endSession()
}

// carry moves the link's datagrams until the session ends, another takes its place, or the link closes.
func (l *Link) carry(session *wt.Session) {
	ctx, end := context.WithCancel(session.Context())
	defer end()
	if !l.adopt(end) {
		return
	}
	defer l.SessionEnded()
	go l.write(ctx, session)
	for ctx.Err() == nil {
		datagram, err := session.ReceiveDatagram(ctx)
		if err != nil {
			return
		}
		l.FromSession(datagram)
	}
}

func (l *Link) adopt(endSession context.CancelFunc) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession()
	l.endSession = endSession
	return !l.closed
}

// write has a goroutine of its own, because SendDatagram waits while QUIC's queue is full.
func (l *Link) write(ctx context.Context, session *wt.Session) {
	for {
		select {
		case <-ctx.Done():
			return
		case datagram := <-l.outbox:
			_ = session.SendDatagram(datagram) // One that is refused is as good as lost on the way.
		}
	}
}
