package store

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
)

// link is a relay between one node and the test's PostgreSQL that can be made to fail.
type link struct {
	down        atomic.Bool // Connections break at their next use.
	loseAnswers atomic.Bool // Statements arrive, but the connection breaks in place of the answer.
}

// behindLink returns the same schema, reached through a link.
func (d *database) behindLink() (*database, *link) {
	address, err := url.Parse(d.url)
	must(d.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(d.t, err)
	server, l := address.Host, new(link)
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { l.relay(client, server) })
		}
	})
	d.t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	address.Host = listener.Addr().String()
	return connect(d.t, address.String()), l
}

func (l *link) relay(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	pump := func(to, from net.Conn, broken *atomic.Bool) {
		_, _ = io.Copy(breakable{to, broken}, from)
		_, _ = to.Close(), from.Close()
	}
	go pump(server, client, &l.down)
	pump(client, server, &l.loseAnswers)
}

type breakable struct {
	to     io.Writer
	broken *atomic.Bool
}

func (b breakable) Write(data []byte) (int, error) {
	if b.broken.Load() {
		return 0, net.ErrClosed
	}
	return b.to.Write(data)
}
