package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync/atomic"

	"github.com/douki/douki/internal/link"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// keepAliveID marks the client's own pings, whose answers the game does not see.
const keepAliveID = math.MaxUint32

// Traffic counts bytes.
type Traffic struct{ Sent, Received uint64 }

type meter struct{ sent, received atomic.Uint64 }

func (m *meter) Sent(bytes int)     { m.sent.Add(uint64(bytes)) }
func (m *meter) Received(bytes int) { m.received.Add(uint64(bytes)) }

// connection is one socket's stay in a match.
type connection struct {
	match   *Match
	socket  *nakama.Socket
	address string
	matchID string
	welcome *wire.Welcome
	ticket  *wire.Ticket
	link    *link.Link    // Nil if every message takes Nakama's socket as it is.
	serving chan struct{} // Closed once messages may be delivered.

	silence  silence
	handover handover

	verdict error                 // The stream's reason to stop, which outranks cause. Guarded by match.receiving.
	cause   atomic.Pointer[error] // The first reason to stop.
}

// serve feeds the match's stream until the connection is of no more use, and says why.
func (c *connection) serve() error {
	m := c.match
	defer context.AfterFunc(m.ctx, func() {
		c.closeLink() // Its last messages need the socket.
		c.fail(ErrClosed)
	})()
	c.silence.watch(m.options.Silence, c.check, func() {
		c.fail(fmt.Errorf("%w: nothing heard for %v", ErrDisconnected, m.options.Silence))
	})
	defer c.silence.stop()
	close(c.serving)
	for c.cause.Load() == nil {
		envelope, err := c.socket.Read()
		c.handover.socketQuiet.Store(0)
		switch data := envelope.GetMatchData(); {
		case c.link != nil && wire.Op(data.GetOpCode()) == wire.OpServerTunnel:
			c.link.FromSocket(data.Data)
		case data != nil:
			c.deliver(wire.Op(data.OpCode), data.Data)
		case errors.Is(err, ErrMalformed):
			m.emit(&Fault{err})
		case err != nil:
			c.fail(fmt.Errorf("%w: %w", ErrDisconnected, err))
		case envelope.GetError() != nil:
			m.emit(&Fault{errors.New("nakama: " + envelope.GetError().GetMessage())})
		case nakama.IsEviction(envelope):
			c.deliver(wire.OpRefusal, m.options.Encoding.Marshal(evicted()))
		}
	}
	if m.quitting.Load() {
		c.socket.Drain()
	}
	c.socket.Close()
	c.closeLink()
	m.receiving.Lock() // Waits for a delivery that the link had begun.
	defer m.receiving.Unlock()
	return cmp.Or(c.verdict, *c.cause.Load())
}

// check is the connection's chores.
func (c *connection) check(quiet bool) {
	m := c.match
	c.ping(quiet)
	c.watchSocket()
	for _, message := range m.pending.unconfirmed() {
		_ = m.write(message) // It stays pending.
	}
	m.sendCommands()
	_ = m.client.life.persist(m.ctx, func(ctx context.Context, _ bool) error {
		m.client.user.KeepFresh(ctx) // A join would wait behind a renewal that is stuck on the old network.
		return nil
	})
}

func (c *connection) ping(wanted bool) {
	m := c.match
	if ping := m.pending.ping(wanted); ping != nil {
		m.merger.flush(m) // Its answer will be taken as proof of these.
		_ = c.send(wire.OpPing, m.options.Encoding.Marshal(ping))
	}
}

// doubt is for a game that has been away. Phones cut the sockets of such a game without a word.
func (c *connection) doubt() {
	c.silence.doubt()
	c.ping(true)
}

func (c *connection) deliver(op wire.Op, data []byte) {
	c.match.receiving.Lock()
	defer c.match.receiving.Unlock()
	if c.cause.Load() != nil {
		return
	}
	c.silence.excused.Store(true)
	if op == wire.OpServerProbe {
		_ = c.send(wire.OpClientProbe, data) // The reader learns of a broken link.
	} else if err := c.match.stream.receive(op, data); err != nil {
		c.verdict = err
		c.fail(err)
	}
	c.silence.heard(op == wire.OpPong)
	c.silence.excused.Store(false)
}

func (c *connection) fail(cause error) {
	switch {
	case !c.cause.CompareAndSwap(nil, &cause):
	case c.match.quitting.Load():
		c.socket.Goodbye() // The reader closes it, once the server has heard.
	default:
		c.socket.Close()
	}
}

func (c *connection) send(op wire.Op, data []byte) error {
	if c.link == nil {
		return c.sendOnSocket(op, data)
	}
	err := c.link.Send(op, data)
	if errors.Is(err, udp.ErrClosed) {
		return fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	if err == nil && c.link.OnUDP() {
		c.match.traffic.Sent(len(data))
	}
	return err
}

func (c *connection) sendOnSocket(op wire.Op, data []byte) error {
	err := c.socket.Send(c.matchID, op, data)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w: %w", ErrDisconnected, err)
	// The reader finds any other failure itself, after the server's last words.
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		c.fail(err)
	}
	return err
}

func (c *connection) openLink() (err error) {
	tunnel := func(op wire.Op, data []byte) {
		_ = c.sendOnSocket(op, data) // The reader learns of a broken socket.
	}
	beneath := link.Beneath{Nodes: c.match.client.user.Nodes, Address: c.address, Meter: &c.match.traffic, Send: tunnel}
	c.link, err = link.Open(c.ticket, nil, beneath, func(op wire.Op, data []byte) {
		<-c.serving
		if c.link.OnUDP() {
			c.match.traffic.Received(len(data))
		}
		c.deliver(op, data)
	})
	return err
}

func (c *connection) closeLink() {
	if c.link != nil {
		c.link.Close()
	}
}
