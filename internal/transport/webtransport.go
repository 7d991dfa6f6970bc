package transport

import (
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/webtransport"
	"github.com/douki/douki/wire"
)

// browserLinks puts all of a step's messages for one browser into one datagram.
type browserLinks struct {
	server *webtransport.Server
	unsent []*browserLink
}

type browserLink struct {
	*webtransport.Link
	all    *browserLinks
	queued bool
}

func (b *browserLinks) open(tunnel datagram.Socket, alarm *datagram.Alarm) (Link, *wire.Ticket) {
	link, ticket := b.server.Open(tunnel, alarm)
	return &browserLink{Link: link, all: b}, ticket
}

func (b *browserLinks) flush() {
	for _, l := range b.unsent {
		l.queued = false
		l.Flush()
	}
	clear(b.unsent)
	b.unsent = b.unsent[:0]
}

func (l *browserLink) Send(op wire.Op, data []byte) {
	l.Link.Send(op, data)
	if !l.queued {
		l.queued, l.all.unsent = true, append(l.all.unsent, l)
	}
}

func (l *browserLink) Prefetch() {}

func (l *browserLink) Tunnel(data []byte, _ time.Time) bool {
	l.FromSocket(data)
	return true
}
