// Package link is a Go player's end of all that a ticket offers: one stream, which travels by UDP if it can,
// otherwise by Douki's socket, and otherwise by Nakama's.
package link

import (
	"context"
	"encoding/binary"
	"strings"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

const (
	// A socket is given up when it has brought nothing for stallChecks checks since bytes were sent on it.
	// Counting them, and not reading a clock, keeps a client that was itself suspended from blaming the network.
	checkInterval, stallChecks = 500 * time.Millisecond, 4
	// datagramsHeadStart is how long they must have failed, from the start or lately, for a socket to be opened.
	datagramsHeadStart = time.Second
	// The pause after a round of attempts doubles from the first to the longest, until a socket lasts for steadyAfter.
	firstPause, longestPause, steadyAfter = time.Second, time.Minute, 10 * time.Second
)

// Beneath is the Nakama socket that a link starts on, and falls back to.
type Beneath struct {
	Nodes   *nakama.Nodes
	Address string
	Meter   nakama.Meter
	Send    datagram.Socket
}

// Link is safe for concurrent use.
type Link struct {
	*udp.Client
	beneath Beneath
	cancel  context.CancelFunc
	started time.Time

	socket atomic.Pointer[nakama.Socket] // Nil while the tunnel is on Nakama's.
	// unanswered is 0 while the socket owes nothing, and otherwise 1 more than the checks that it has owed for.
	unanswered atomic.Int32
	// excused is set while the reader waits for the game, which is not the network's silence.
	excused atomic.Bool
	// waited is set once a socket is no longer the first thing tried.
	waited atomic.Bool
	closed atomic.Bool
}

// IsOffered reports whether a ticket, which may be nil, begins a stream.
func IsOffered(t *wire.Ticket) bool { return t.GetAddress() != "" || len(t.GetSockets()) > 0 }

// Open starts a link without waiting for the network. The session is nil except for WebTransport.
// The server's messages go to deliver, in order and one at a time. It may keep data, and call Send and Close.
func Open(t *wire.Ticket, session udp.Port, beneath Beneath, deliver func(op wire.Op, data []byte)) (_ *Link, err error) {
	l := &Link{beneath: beneath, started: time.Now()}
	if session == nil && t.Address != "" {
		if l.Client, err = udp.Dial(t, l.tunnel, deliver); err != nil {
			return nil, err
		}
	} else {
		l.Client = udp.DialSession(session, l.tunnel, deliver)
	}
	ctx, cancel := context.WithCancel(context.Background())
	if l.cancel = cancel; len(t.Sockets) > 0 {
		go l.keepOpen(ctx, t.Sockets, session != nil || t.Address != "")
	}
	return l, nil
}

// OnSocket reports whether the tunnel is on Douki's socket now.
func (l *Link) OnSocket() bool { return l.socket.Load() != nil }

// VouchesForNakama reports whether play is on a socket that was opened along with Nakama's. While that one lives,
// the network has not changed, so Nakama's needs no pings, which cost the server as much as a tenth of the play.
func (l *Link) VouchesForNakama() bool { return l.OnSocket() && !l.waited.Load() }

// Close sends by Nakama's socket what is unacknowledged, and stops. Closing again does nothing.
func (l *Link) Close() {
	l.closed.Store(true)
	l.cancel()
	if s := l.socket.Swap(nil); s != nil {
		s.Cut()
	}
	l.Client.Close()
}

func (l *Link) tunnel(op wire.Op, data []byte) {
	s := l.socket.Load()
	if s == nil || l.closed.Load() {
		l.beneath.Send(op, data)
		return
	}
	if m, _ := stream.ParseTunnelMessage(data); len(m.Chunk.Data) > 0 {
		l.unanswered.CompareAndSwap(0, 1)
	}
	var clock [2]byte
	binary.BigEndian.PutUint16(clock[:], uint16(time.Since(l.started).Milliseconds()))
	if s.WriteBytes(clock[:], data) != nil {
		s.Cut()
	}
}

// keepOpen opens one socket after another, whenever there are no datagrams to do better.
func (l *Link) keepOpen(ctx context.Context, urls []string, hasDatagrams bool) {
	l.waited.Store(hasDatagrams)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		for wait := hasDatagrams; wait; wait = l.OnUDP() {
			if !sleep(ctx, datagramsHeadStart) {
				return
			}
		}
		if s := l.openAny(ctx, urls); s != nil {
			began := time.Now()
			if l.carry(ctx, s); time.Since(began) >= steadyAfter {
				pause = firstPause
			}
		}
		if l.waited.Store(true); !sleep(ctx, pause) {
			return
		}
	}
}

func (l *Link) openAny(ctx context.Context, urls []string) *nakama.Socket {
	for _, url := range urls {
		if strings.HasPrefix(url, "/") {
			url = nakama.SocketURL(l.beneath.Address, url)
		}
		if strings.HasPrefix(l.beneath.Address, "https:") && !strings.HasPrefix(url, "wss:") {
			continue // Play is as private as Nakama's socket, on every path.
		}
		if s, err := l.beneath.Nodes.Open(ctx, url, nil, l.beneath.Meter); err == nil {
			return s
		}
	}
	return nil
}

// carry has the tunnel on a socket until that fails.
func (l *Link) carry(ctx context.Context, s *nakama.Socket) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	l.unanswered.Store(1) // The server answers the first message, whatever it holds.
	go l.watch(watching, s)
	l.socket.Store(s)
	l.Retunnel()
	for data, err := s.ReadBytes(); err == nil; data, err = s.ReadBytes() {
		l.excused.Store(true)
		l.unanswered.Store(0)
		l.FromSocket(data)
		l.excused.Store(false)
	}
	if l.socket.Store(nil); ctx.Err() == nil && !l.IsOver() {
		l.beneath.Send(wire.OpHangUp, nil)
		l.Retunnel()
	}
}

func (l *Link) watch(ctx context.Context, s *nakama.Socket) {
	defer s.Cut()
	for sleep(ctx, checkInterval) {
		owed := l.unanswered.Load()
		if owed > 0 && !l.excused.Load() && l.unanswered.CompareAndSwap(owed, owed+1) && owed == stallChecks {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
