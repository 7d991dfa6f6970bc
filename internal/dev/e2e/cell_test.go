package e2e

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
)

// A cell is the network between one phone and the server's API port.
type cell struct {
	address string
	// A connection passes bytes for as long as it is of the present epoch. After that it says nothing, and neither end is told.
	epoch    atomic.Int32
	noSignal atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func newCell(t *testing.T, server *devserver.Server) *cell {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &cell{address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		c.reset()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near, strings.TrimPrefix(server.URL(), "http://"))
		}
	}()
	return c
}

func (c *cell) connect(near net.Conn, server string) {
	epoch := c.epoch.Load()
	if c.noSignal.Load() {
		_ = near.Close()
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		_ = near.Close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conns = append(c.conns, near, far)
	go c.pass(near, far, epoch)
	go c.pass(far, near, epoch)
}

func (c *cell) pass(from, to net.Conn, epoch int32) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		switch isAlive := c.epoch.Load() == epoch; {
		case err != nil && isAlive:
			_ = to.Close()
			return
		case err != nil:
			return
		case isAlive:
			_, _ = to.Write(buffer[:n]) // The other direction learns of a failure.
		}
	}
}

// handOver silences every connection, and lets new ones through.
func (c *cell) handOver() { c.epoch.Add(1) }

// setSignal silences every connection, and says whether new ones can be made.
func (c *cell) setSignal(on bool) {
	if c.noSignal.Store(!on); !on {
		c.handOver()
	}
}

// reset closes every connection at both ends.
func (c *cell) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
}
