package udp

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// ErrClosed is what Send returns once either end has closed the link.
var ErrClosed = errors.New("udp: the link is closed")

// Port is what a client uses of a [net.UDPConn].
type Port interface {
	ReadFromUDPAddrPort([]byte) (int, netip.AddrPort, error)
	WriteToUDPAddrPort([]byte, netip.AddrPort) (int, error)
	Close() error
}

// Client is a player's end of a link. Its methods are safe from any goroutine.
type Client struct {
	conn    Port
	socket  datagram.Socket
	deliver func(op wire.Op, data []byte)
	started time.Time
	closed  atomic.Bool
	tunnel  chan struct{} // Wakes the goroutine that writes to the socket, which may block.

	// Each of these is taken before mu, and keeps calls of one callback in order.
	writing    sync.Mutex
	delivering sync.Mutex
	drained    stream.Batch

	mu    sync.Mutex
	end   *datagram.Endpoint
	out   datagram.Buffer
	timer *time.Timer
}

// Dial starts a link on the socket, and moves it to UDP as soon as that proves to work. The server's
// messages go to deliver, in order and one at a time. It may keep data, and call Send and Close.
//
// An address that does not resolve is treated like one that is blocked, since the server is already
// speaking through the tunnel.
func Dial(t *wire.Ticket, s datagram.Socket, deliver func(op wire.Op, data []byte)) (*Client, error) {
	if t.GetAddress() == "" {
		return nil, errors.New("udp: the ticket has no address, so the server's UDP path is off")
	}
	server, local := resolve(t.Address)
	end, err := datagram.NewClient(t, server)
	if err != nil {
		return nil, fmt.Errorf("udp: %w", err)
	}
	// The socket is not connected, so it follows the machine from one network to the next.
	conn, err := net.ListenUDP("udp", local)
	if err != nil {
		return nil, fmt.Errorf("udp: %w", err)
	}
	return newClient(conn, end, s, deliver), nil
}

// DialSession is Dial for the other end of a [datagram.SessionLink]. With a nil session, the tunnel is all that there is.
func DialSession(session Port, s datagram.Socket, deliver func(op wire.Op, data []byte)) *Client {
	return newClient(session, datagram.NewSessionClient(), s, deliver)
}

func newClient(conn Port, end *datagram.Endpoint, s datagram.Socket, deliver func(op wire.Op, data []byte)) *Client {
	c := &Client{conn: conn, socket: s, deliver: deliver, started: time.Now(), tunnel: make(chan struct{}, 1), end: end}
	c.timer = time.AfterFunc(stream.Never, c.poll)
	c.poll()
	if conn != nil {
		go c.read()
	}
	go c.writeTunnel()
	return c
}

// resolve returns the server's address, and the local one to bind: any, unless loopback will do.
func resolve(address string) (server netip.AddrPort, local *net.UDPAddr) {
	found, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return netip.AddrPort{}, nil
	}
	server = netip.AddrPortFrom(found.AddrPort().Addr().Unmap(), found.AddrPort().Port())
	if found.IP.Equal(net.IPv4(127, 0, 0, 1)) || found.IP.Equal(net.IPv6loopback) {
		local = &net.UDPAddr{IP: found.IP}
	}
	return server, local
}

// Send sends a copy of a message, without waiting. A message that it refuses does the link no harm.
func (c *Client) Send(op wire.Op, data []byte) error {
	if len(data) > datagram.MaxClientMessageBytes {
		return fmt.Errorf("udp: a message of %d bytes is too large; the limit is %d", len(data), datagram.MaxClientMessageBytes)
	}
	err := ErrClosed
	c.step(func(e *datagram.Endpoint, _ time.Duration) {
		switch {
		case e.PeerClosed():
		case e.Err() != nil:
			err = e.Err()
		default:
			err = e.Push(op, data)
		}
	})
	return err
}

// FromSocket takes the payload of an OpServerTunnel message.
func (c *Client) FromSocket(data []byte) {
	c.step(func(e *datagram.Endpoint, now time.Duration) { e.ReceiveTunnel(data, now) })
	c.drain()
}

// Retunnel says that the tunnel has moved to another socket.
func (c *Client) Retunnel() {
	c.step(func(e *datagram.Endpoint, _ time.Duration) { e.Tunnel.Restart() })
}

// IsOver reports whether the server has said its farewell.
func (c *Client) IsOver() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.end.PeerClosed()
}

// OnUDP reports whether messages are travelling by UDP now.
func (c *Client) OnUDP() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.closed.Load() && c.end.IsCarrying(time.Since(c.started))
}

// Close sends by the socket what is unacknowledged, and stops. A delivery that is under way may
// finish later. Closing again does nothing.
func (c *Client) Close() {
	if c.closed.Swap(true) {
		return
	}
	if c.conn != nil {
		_ = c.conn.Close()
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	c.timer.Stop()
	close(c.tunnel)
	c.end.Tunnel.Restart() // What another socket took may be overtaken by the leave.
	farewell := c.end.Farewell()
	c.mu.Unlock()
	for _, m := range farewell {
		c.socket(wire.OpClientTunnel, m)
	}
}

// step applies a change to the endpoint of an open link, and then does what is due.
func (c *Client) step(change func(e *datagram.Endpoint, now time.Duration)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return
	}
	now := time.Since(c.started)
	if change(c.end, now); c.conn != nil {
		c.end.Transmit(&c.out, now)
	}
	for _, d := range c.out.Datagrams {
		_, _ = c.conn.WriteToUDPAddrPort(d.Data, d.Addr) // A refusal is one more way to be blocked.
	}
	c.out.Reset()
	if c.end.TunnelDue(now) {
		signal(c.tunnel)
	}
	c.timer.Reset(c.end.Due(now) - now)
}

func (c *Client) poll() { c.step(func(*datagram.Endpoint, time.Duration) {}) }

func (c *Client) read() {
	buffer := make([]byte, datagram.MaxBytes+1)
	for !c.closed.Load() {
		n, from, err := c.conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			time.Sleep(time.Millisecond) // Some systems report a refused datagram here; do not spin.
			continue
		}
		c.step(func(e *datagram.Endpoint, now time.Duration) { e.Receive(buffer[:n], from, now) })
		c.drain()
	}
}

func (c *Client) drain() {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.mu.Lock()
	c.end.In.Drain(&c.drained)
	c.mu.Unlock()
	for _, m := range c.drained.Messages {
		if !c.closed.Load() {
			c.deliver(m.Op, bytes.Clone(c.drained.Payload(m)))
		}
	}
}

// writeTunnel sends one message for each signal. The step that takes it signals again if more are due.
func (c *Client) writeTunnel() {
	for range c.tunnel {
		var m []byte
		c.writing.Lock()
		c.step(func(e *datagram.Endpoint, now time.Duration) { m = e.NextTunnel(now) })
		if m != nil {
			c.socket(wire.OpClientTunnel, m)
		}
		c.writing.Unlock()
	}
}
