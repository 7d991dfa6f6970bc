package room

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// Message is one payload from a client.
type Message struct {
	Op   wire.Op
	Data []byte
	// Waited is how long ago it reached the server.
	Waited time.Duration
}

var (
	messageLimit = limit{burst: wire.MaxMessagesPerSecond, interval: time.Second / wire.MaxMessagesPerSecond}
	warningLimit = limit{burst: 1, interval: time.Second}
)

// intake is how much one client has been sending.
type intake struct{ messages, warnings allowance }

// Receive handles a message, or tells its sender why not. It keeps no reference to the data.
func (r *Room) Receive(c *Client, m Message) {
	if c.state != entered || r.phase == ended && m.Op != wire.OpAck {
		return // Its sender has been told why, or is about to get End.
	}
	switch {
	case !c.intake.messages.take(messageLimit, r.now-m.Waited):
		r.warn(c, m.Op, "more than %d messages a second; the excess is dropped", wire.MaxMessagesPerSecond)
	case r.congested && r.isRelayed(m.Op):
		r.warn(c, m.Op, "over %d messages wait for some player; events, hits and draws are dropped meanwhile", congestedBacklog)
	default:
		r.handle(c, m)
	}
}

func (r *Room) warn(c *Client, op wire.Op, format string, limit int) {
	if c.intake.warnings.take(warningLimit, r.now) {
		r.refuse(c, op, wire.Refuse(wire.RateLimited, format, limit))
	}
}

func (r *Room) handle(c *Client, m Message) {
	refusal := r.route(c, m)
	switch {
	case refusal == nil:
	case refusal.Code == wire.Lagging:
		r.remove(c, m.Op, refusal)
	default:
		r.refuse(c, m.Op, refusal)
	}
}

// isRelayed reports whether a message makes the server send one to other players.
func (r *Room) isRelayed(op wire.Op) bool {
	return op == wire.OpClientEvent || op == wire.OpHit || op == wire.OpDraw && r.turns == nil
}

func (r *Room) route(c *Client, m Message) *wire.Refusal {
	route, known := routes[m.Op]
	if !known {
		return wire.Refuse(wire.UnknownOp, "op code %d is not one that a client sends", m.Op)
	}
	if refusal := r.check(c, route.needs); refusal != nil {
		return refusal
	}
	return route.handle(r, c, m)
}

func (r *Room) check(c *Client, needs need) *wire.Refusal {
	switch {
	case needs&needLockstep != 0 && r.Config.Lockstep == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no lockstep")
	case needs&needWorld != 0 && r.Config.World == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no world")
	case needs&needSeat != 0 && c.isSpectator():
		return wire.Refuse(wire.NotAllowed, "a spectator only watches")
	case needs&needStart != 0 && !r.announced:
		return wire.Refuse(wire.NotAllowed, "the match has not started")
	}
	return nil
}

func (c *Client) decode(m Message, into proto.Message) *wire.Refusal {
	if err := c.encoding.Unmarshal(m.Data, into); err != nil {
		return wire.Refuse(wire.Malformed, "not a %s in %s: %v", into.ProtoReflect().Descriptor().Name(), c.encoding, err)
	}
	return nil
}

func (r *Room) ping(c *Client, m Message) *wire.Refusal {
	var ping wire.Ping
	if refusal := c.decode(m, &ping); refusal != nil {
		return refusal
	}
	pong := &wire.Pong{Id: ping.Id, Turn: uint32(r.horizon(c)), HeldMs: uint32(m.Waited.Milliseconds())}
	if r.world != nil && c.isPlayer() {
		pong.Tick = r.world.LastTick()
	}
	r.send(wire.OpPong, c, wire.PayloadOf(pong))
	return nil
}
