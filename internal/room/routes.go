package room

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// need is what must hold before a message is allowed.
type need int

const (
	needSeat need = 1 << iota
	// needVote is met by a player or the referee.
	needVote
	needStart
	needLockstep
	needWorld

	playing         = needSeat | needStart
	playingLockstep = playing | needLockstep
	playingWorld    = playing | needWorld
	reporting       = needVote | needStart | needLockstep
)

type handler func(*Room, *Client, Message) *wire.Refusal

// routes is every message that a client may send, and the part of the room that takes it.
var routes = map[wire.Op]struct {
	needs  need
	handle handler
}{
	wire.OpPing: {0, (*Room).ping},
	wire.OpQuit: {needSeat, decoded((*Room).quit)},
	wire.OpDraw: {playing, decoded((*Room).draw)},

	wire.OpReady: {needSeat, decoded(func(r *Room, c *Client, _ *wire.Ready) *wire.Refusal { return r.lobby.Ready(c.seat, r.now) })},
	wire.OpPick:  {needSeat, decoded(func(r *Room, c *Client, m *wire.Pick) *wire.Refusal { return r.lobby.Pick(c.seat, m.Data) })},

	wire.OpInput:  {playingLockstep, func(r *Room, c *Client, m Message) *wire.Refusal { return r.turns.input(c, m, r.now) }},
	wire.OpAck:    {needStart | needLockstep, decoded(ack)},
	wire.OpResync: {needStart | needLockstep, toReports((*reports).resync)},

	wire.OpChecksum: {reporting, toReports((*reports).checksum)},
	wire.OpSnapshot: {reporting, toReports((*reports).snapshot)},
	wire.OpResult:   {reporting, toReports((*reports).result)},

	wire.OpMove:        {playingWorld, toScene((*scene).move)},
	wire.OpSteer:       {playingWorld, toScene((*scene).steer)},
	wire.OpClientEvent: {playingWorld, toScene((*scene).event)},
	wire.OpHit:         {playingWorld, toScene((*scene).hit)},
	wire.OpSetState:    {playingWorld, toScene((*scene).setState)},
	wire.OpCommand:     {playing, toScene((*scene).command)},
	wire.OpFollow:      {needWorld, decoded(follow)},
}

// pointer is a message's pointer type.
type pointer[M any] interface {
	*M
	proto.Message
}

// decoded makes a handler of a function that takes its message decoded.
func decoded[M any, P pointer[M]](handle func(*Room, *Client, P) *wire.Refusal) handler {
	return func(r *Room, c *Client, m Message) *wire.Refusal {
		message := P(new(M))
		if refusal := c.decode(m, message); refusal != nil {
			return refusal
		}
		return handle(r, c, message)
	}
}

func toReports[M any, P pointer[M]](handle func(*reports, *Client, P, time.Duration) *wire.Refusal) handler {
	return decoded(func(r *Room, c *Client, m P) *wire.Refusal { return handle(r.reports, c, m, r.now) })
}

func toScene(handle func(*scene, *Client, Message, time.Duration) *wire.Refusal) handler {
	return func(r *Room, c *Client, m Message) *wire.Refusal { return handle(r.scene, c, m, r.now) }
}

// Receive handles a message, or tells its sender why not. It keeps no reference to the data.
func (r *Room) Receive(c *Client, m Message) {
	if c.intake.messages.Take(messageRate, r.now-m.Waited) {
		r.handleDeferred(c) // They came first.
		r.handle(c, m)
		return
	}
	if isLastWord(m.Op) {
		if len(c.intake.deferred) == 0 {
			r.clients.deferring = append(r.clients.deferring, c)
		}
		c.intake.keep(m)
	}
	if r.hears(c, m.Op) {
		r.refuse(c, m.Op, wire.Refuse(wire.RateLimited, "more than %d messages a second; the excess is dropped", wire.MaxMessagesPerSecond))
	}
}

// hears is false once a client has been told why it must go, or is about to get End.
func (r *Room) hears(c *Client, op wire.Op) bool {
	return c.state == entered && (r.phase != ended || op == wire.OpAck)
}

func (r *Room) handleDeferred(c *Client) {
	deferred := c.intake.deferred
	c.intake.deferred = nil
	for _, m := range deferred {
		r.handle(c, m)
	}
}

func (r *Room) handle(c *Client, m Message) {
	if !r.hears(c, m.Op) {
		return
	}
	var refusal *wire.Refusal
	if route, known := routes[m.Op]; !known {
		refusal = wire.Refuse(wire.UnknownOp, "op code %d is not one that a client sends", m.Op)
	} else if refusal = route.needs.check(r, c); refusal == nil {
		refusal = route.handle(r, c, m)
	}
	if refusal != nil {
		r.refuse(c, m.Op, refusal)
	}
	if len(r.scene.rules.Residents.Removals) > 0 {
		r.save()
	}
}

func (r *Room) refuse(c *Client, op wire.Op, refusal *wire.Refusal) {
	switch {
	case refusal.Code == wire.Lagging:
		r.remove(c, op, refusal)
	case refusal.Code != wire.RateLimited || op == wire.OpResync || c.intake.warnings.Take(warningRate, r.now):
		r.out.Refuse(&c.Recipient, op, refusal)
	}
}

func (needs need) check(r *Room, c *Client) *wire.Refusal {
	switch {
	case needs&needLockstep != 0 && r.Config.Lockstep == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no lockstep")
	case needs&needWorld != 0 && r.Config.World == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no world")
	case needs&(needSeat|needVote) != 0 && c.isSpectator():
		return wire.Refuse(wire.NotAllowed, "a spectator only watches")
	case needs&needSeat != 0 && !c.isPlayer():
		return wire.Refuse(wire.NotAllowed, "a referee has no seat")
	case needs&needStart != 0 && !r.announced:
		return wire.Refuse(wire.NotAllowed, "the match has not started")
	}
	return nil
}

func (r *Room) ping(c *Client, m Message) *wire.Refusal {
	var ping wire.Ping
	if refusal := c.decode(m, &ping); refusal != nil {
		return refusal
	}
	pong := &wire.Pong{Id: ping.Id, Turn: uint32(r.feed.Horizon(c.cursor)), HeldMs: uint32(m.Waited.Milliseconds())}
	if c.isPlayer() {
		pong.Tick = r.scene.lastTick()
	}
	r.out.Send(wire.OpPong, &c.Recipient, pong)
	return nil
}

func follow(r *Room, c *Client, m *wire.Follow) *wire.Refusal {
	switch slot := wire.Slot(m.Slot); {
	case !c.isSpectator():
		return wire.Refuse(wire.NotAllowed, "only a spectator chooses whom to follow")
	case !r.Config.ShowsWorld():
		return wire.Refuse(wire.NotAllowed, "spectators see none of this world; world.follow_delay_ms lets them")
	case slot > max(r.table.LastSlot(), wire.Slot(r.Config.MaxPlayers)):
		return wire.Refuse(wire.NotAllowed, "the match has no slot %d", slot)
	default:
		r.scene.follow(c, slot)
	}
	return nil
}

func ack(_ *Room, c *Client, m *wire.Ack) *wire.Refusal {
	c.cursor.Ack(lockstep.Turn(m.Turn))
	return nil
}

// draw puts the number in the next turn or, without lockstep, sends it to everyone at once.
func (r *Room) draw(c *Client, m *wire.Draw) *wire.Refusal {
	drawn, refusal := r.draws.next(c.slot, m)
	switch {
	case drawn == nil:
	case r.turns != nil:
		refusal = r.turns.Draw(drawn)
	case len(r.clients.congested) > 0:
		refusal = congestion()
	default:
		r.clients.broadcast(wire.OpDrawn, everyone, drawn)
	}
	if drawn != nil && refusal == nil {
		r.draws.note(drawn)
	}
	return refusal
}
