package client

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/heroiclabs/nakama-common/rtapi"
)

// While another link carries the play, Nakama's socket can die unnoticed, and Nakama drops the player 10 to 25 s later.
// So a socket is pinged after the first number of quiet checks, and replaced after the second.
const socketPingChecks, socketDeadChecks = 5, 8

var errMoved = fmt.Errorf("%w: the network has changed", ErrDisconnected)

// handover is a connection's search for the next, while it still serves. The server lets the next take the seat over unseen.
type handover struct {
	socketQuiet atomic.Int32

	begun     sync.Once
	cancel    context.CancelFunc
	next      chan *connection // Gives nil if the join failed.
	succeeded atomic.Bool
}

func (c *connection) watchSocket() {
	switch quiet := &c.handover.socketQuiet; {
	case c.silence.excused.Load() || c.match.options.NoReconnect || c.link != nil && c.link.VouchesForNakama():
		quiet.Store(0)
	case quiet.Add(1) == socketPingChecks:
		_ = c.socket.Write(&rtapi.Envelope{Cid: "2", Message: &rtapi.Envelope_Ping{Ping: new(rtapi.Ping)}})
	case quiet.Load() >= socketDeadChecks:
		c.replace()
	}
}

// replace joins again, and ends this connection when that has worked or failed.
func (c *connection) replace() {
	m, h := c.match, &c.handover
	if m.options.NoReconnect {
		return
	}
	h.begun.Do(func() {
		var ctx context.Context
		ctx, h.cancel = context.WithCancel(m.ctx)
		h.next = make(chan *connection, 1)
		go func() {
			next, err := m.connectAwake(ctx, c.matchID)
			if err != nil {
				next = nil
			}
			h.succeeded.Store(err == nil)
			h.next <- next
			c.fail(errMoved)
		}()
	})
}

// successor waits for the outcome of a handover, if one has begun. One that is not wanted is given up.
func (h *handover) successor(wanted bool) *connection {
	if h.begun.Do(func() {}); h.next == nil {
		return nil
	}
	defer h.cancel()
	if wanted {
		return <-h.next
	}
	h.cancel()
	if next := <-h.next; next != nil {
		next.fail(ErrClosed)
		_ = next.serve() // It only closes.
	}
	return nil
}
