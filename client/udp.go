package client

import (
	"errors"
	"fmt"

	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

// OnUDP reports whether messages are travelling by UDP now.
func (m *Match) OnUDP() bool {
	conn := m.conn.Load()
	return conn != nil && conn.udp != nil && conn.udp.OnUDP()
}

func (c *connection) openUDP() (err error) {
	tunnel := func(op wire.Op, data []byte) {
		_ = c.sendOnSocket(op, data) // The reader learns of a broken socket.
	}
	c.udp, err = udp.Dial(c.ticket, tunnel, func(op wire.Op, data []byte) {
		<-c.serving
		if c.udp.OnUDP() {
			c.match.traffic.received.Add(uint64(len(data)))
		}
		c.deliver(op, data)
	})
	return err
}

func (c *connection) sendOnUDP(op wire.Op, data []byte) error {
	err := c.udp.Send(op, data)
	if errors.Is(err, udp.ErrClosed) {
		return fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	if err == nil && c.udp.OnUDP() {
		c.match.traffic.sent.Add(uint64(len(data)))
	}
	return err
}

func (c *connection) closeUDP() {
	if c.udp != nil {
		c.udp.Close()
	}
}
