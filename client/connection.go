package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

const (
	// keepAliveID marks the client's own pings, whose answers the game does not see.
	keepAliveID = math.MaxUint32
	// silenceChecks is how many checks in a row must find silence. Counting them, and not reading
	// a clock, keeps a client that was itself suspended from blaming the network.
	silenceChecks = 5
)

// connection is one socket's stay in a match.
type connection struct {
	match   *Match
	socket  *socket
	matchID string
	welcome *wire.Welcome
	ticket  *wire.Ticket
	udp     *udp.Client   // Nil if every message takes the socket.
	serving chan struct{} // Closed once messages may be delivered.

	verdict    error                 // The stream's reason to stop, which outranks cause. Guarded by match.receiving.
	cause      atomic.Pointer[error] // The first reason to stop.
	quiet      atomic.Int32          // Checks since the last message.
	delivering atomic.Bool           // A full event queue is not the network's silence.
}

// serve feeds the match's stream until the connection is of no more use, and says why.
func (c *connection) serve() error {
	defer context.AfterFunc(c.match.ctx, func() {
		c.closeUDP() // Its last messages need the socket.
		c.fail(ErrClosed)
	})()
	close(c.serving)
	c.watchSilence()
	for c.cause.Load() == nil {
		envelope, err := c.socket.read()
		switch data := envelope.GetMatchData(); {
		case c.udp != nil && wire.Op(data.GetOpCode()) == wire.OpServerTunnel:
			c.udp.FromSocket(data.Data)
		case data != nil:
			c.deliver(wire.Op(data.OpCode), data.Data)
		case errors.Is(err, ErrMalformed):
			c.match.emit(&Fault{err})
		case err != nil:
			c.fail(fmt.Errorf("%w: %w", ErrDisconnected, err))
		case envelope.GetError() != nil:
			c.match.emit(&Fault{errors.New("nakama: " + envelope.GetError().GetMessage())})
		}
	}
	c.socket.close()
	c.closeUDP()
	c.match.receiving.Lock() // Waits for a delivery that the UDP path had begun.
	defer c.match.receiving.Unlock()
	return cmp.Or(c.verdict, *c.cause.Load())
}

func (c *connection) deliver(op wire.Op, data []byte) {
	c.match.receiving.Lock()
	defer c.match.receiving.Unlock()
	if c.cause.Load() != nil {
		return
	}
	c.delivering.Store(true)
	if err := c.match.stream.receive(op, data); err != nil {
		c.verdict = err
		c.fail(err)
	}
	c.quiet.Store(0)
	c.delivering.Store(false)
}

func (c *connection) fail(cause error) {
	if c.cause.CompareAndSwap(nil, &cause) {
		c.socket.close()
	}
}

// watchSilence pings a quiet match, and gives up on one that stays quiet. It uses timers and not
// a goroutine, since one process may hold thousands of connections.
func (c *connection) watchSilence() {
	silence := c.match.options.Silence
	time.AfterFunc(silence/silenceChecks, func() {
		if c.cause.Load() != nil {
			return
		}
		c.watchSilence()
		if c.delivering.Load() {
			return
		}
		switch quiet := c.quiet.Add(1); {
		case quiet > silenceChecks:
			c.fail(fmt.Errorf("%w: nothing heard for %v", ErrDisconnected, silence))
		case quiet > 1:
			_ = c.send(wire.OpPing, c.match.options.Encoding.Marshal(&wire.Ping{Id: keepAliveID}))
		}
	})
}

func (c *connection) send(op wire.Op, data []byte) error {
	if c.udp != nil {
		return c.sendOnUDP(op, data)
	}
	return c.sendOnSocket(op, data)
}

func (c *connection) sendOnSocket(op wire.Op, data []byte) error {
	message := &rtapi.MatchDataSend{MatchId: c.matchID, OpCode: int64(op), Data: data, Reliable: true}
	err := c.socket.write(&rtapi.Envelope{Message: &rtapi.Envelope_MatchDataSend{MatchDataSend: message}})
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
