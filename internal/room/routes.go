package room

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/turnplay"
	"github.com/douki/douki/internal/worldplay"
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
	wire.OpPing:  {0, ping},
	wire.OpPause: {0, decoded(pause)},
	wire.OpQuit:  {needSeat, decoded(quit)},
	wire.OpDraw:  {playing, decoded(draw)},

	wire.OpReady: {needSeat, decoded(func(r *Room, c *Client, _ *wire.Ready) *wire.Refusal { return r.presence.lobby.Ready(c.Seat, r.now) })},
	wire.OpPick:  {needSeat, decoded(func(r *Room, c *Client, m *wire.Pick) *wire.Refusal { return r.presence.lobby.Pick(c.Seat, m.Data) })},

	wire.OpInput:  {playingLockstep, func(r *Room, c *Client, m Message) *wire.Refusal { return r.turns.Input(c, m, r.now) }},
	wire.OpAck:    {needStart | needLockstep, toTurns((*turnplay.Play).Ack)},
	wire.OpResync: {needStart | needLockstep, toTurns((*turnplay.Play).Resync)},

	wire.OpChecksum: {reporting, toReports((*turnplay.Reports).Checksum)},
	wire.OpSnapshot: {reporting, toReports((*turnplay.Reports).Snapshot)},
	wire.OpResult:   {reporting, toReports((*turnplay.Reports).Result)},

	wire.OpMove:        {playingWorld, toWorld((*worldplay.Play).Move)},
	wire.OpSteer:       {playingWorld, toWorld((*worldplay.Play).Steer)},
	wire.OpClientEvent: {playingWorld, toWorld((*worldplay.Play).Event)},
	wire.OpHit:         {playingWorld, toWorld((*worldplay.Play).Hit)},
	wire.OpSetState:    {playingWorld, toWorld((*worldplay.Play).SetState)},
	wire.OpCommand:     {0, command},
	wire.OpClientProbe: {0, probe},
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
		if refusal := c.Decode(m, message); refusal != nil {
			return refusal
		}
		return handle(r, c, message)
	}
}

func toTurns[M any, P pointer[M]](handle func(*turnplay.Play, *Client, P, time.Duration) *wire.Refusal) handler {
	return decoded(func(r *Room, c *Client, m P) *wire.Refusal { return handle(r.turns, c, m, r.now) })
}

func toReports[M any, P pointer[M]](handle func(*turnplay.Reports, *Client, P, time.Duration) *wire.Refusal) handler {
	return decoded(func(r *Room, c *Client, m P) *wire.Refusal { return handle(r.turns.Reports(), c, m, r.now) })
}

func toWorld(handle func(*worldplay.Play, *Client, Message, time.Duration) *wire.Refusal) handler {
	return func(r *Room, c *Client, m Message) *wire.Refusal { return handle(r.world, c, m, r.now) }
}

// Receive handles a message, or tells its sender why not. It keeps no reference to the data.
func (r *Room) Receive(c *Client, m Message) {
	if c.IsPlayer() && c.State() == clients.Entered && isSentOnce(c, m) {
		c.Seat.Events++ // One that is refused counts too, since its sender hears of that.
	}
	if r.clients.Allow(c, m, r.now) {
		r.handleDeferred(c) // They came first.
		r.handle(c, m)
	} else if r.presence.hears(c, m.Op) {
		r.presence.refuse(c, m.Op, wire.Refuse(wire.RateLimited, "more than %d messages a second; the excess is dropped", wire.MaxMessagesPerSecond))
	}
}

// isSentOnce reports whether a client would tell its game of the message's loss, rather than send it again.
func isSentOnce(c *Client, m Message) bool {
	if m.Op == wire.OpCommand && c.Terms.Commands != "" {
		var command wire.Command
		return c.Decode(m, &command) != nil || command.Seq == nil
	}
	return m.Op == wire.OpClientEvent || m.Op == wire.OpHit
}

func (r *Room) handleDeferred(c *Client) {
	for _, m := range c.TakeDeferred() {
		r.handle(c, m)
	}
}

func (r *Room) handle(c *Client, m Message) {
	if !r.presence.hears(c, m.Op) {
		return
	}
	var refusal *wire.Refusal
	if route, known := routes[m.Op]; !known {
		refusal = wire.Refuse(wire.UnknownOp, "op code %d is not one that a client sends", m.Op)
	} else if refusal = route.needs.check(r, c); refusal == nil {
		refusal = route.handle(r, c, m)
	}
	if refusal != nil {
		r.presence.refuse(c, m.Op, refusal)
	}
	if r.passage.HasRemovals() {
		r.save()
	}
}

func (needs need) check(r *Room, c *Client) *wire.Refusal {
	switch {
	case needs&needLockstep != 0 && r.Config.Lockstep == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no lockstep")
	case needs&needWorld != 0 && r.Config.World == nil:
		return wire.Refuse(wire.NotAllowed, "this match has no world")
	case needs&(needSeat|needVote) != 0 && c.IsSpectator():
		return wire.Refuse(wire.NotAllowed, "a spectator only watches")
	case needs&needSeat != 0 && !c.IsPlayer():
		return wire.Refuse(wire.NotAllowed, "a referee has no seat")
	case needs&needStart != 0 && !r.announced:
		return wire.Refuse(wire.NotAllowed, "the match has not started")
	}
	return nil
}

func ping(r *Room, c *Client, m Message) *wire.Refusal {
	var ping wire.Ping
	if refusal := c.Decode(m, &ping); refusal != nil {
		return refusal
	}
	pong := &wire.Pong{Id: ping.Id, Turn: r.turns.Horizon(c), HeldMs: uint32(m.Waited.Milliseconds())}
	if c.IsPlayer() {
		pong.Tick = r.world.LastTick()
	}
	r.clients.Tell(c, wire.OpPong, pong)
	return nil
}

// command leaves it to the desk to say that a client is not playing, since one may wait for a Reply.
func command(r *Room, c *Client, m Message) *wire.Refusal {
	return r.commands.Take(c, m, playing.check(r, c), r.announced, r.now)
}

// pause changes nothing else: the player keeps their vote, and their entity can be hit.
func pause(r *Room, c *Client, m *wire.Pause) *wire.Refusal {
	if c.Paused = m.Paused; c.IsPlayer() {
		r.turns.NotePause(c)
		r.world.NotePause(c)
	}
	return nil
}

func quit(r *Room, c *Client, _ *wire.Quit) *wire.Refusal {
	r.clients.TurnAway(c)
	r.presence.quit(c)
	return nil
}

func follow(r *Room, c *Client, m *wire.Follow) *wire.Refusal {
	switch slot := wire.Slot(m.Slot); {
	case !c.IsSpectator():
		return wire.Refuse(wire.NotAllowed, "only a spectator chooses whom to follow")
	case !r.Config.ShowsWorld():
		return wire.Refuse(wire.NotAllowed, "spectators see none of this world; world.follow_delay_ms lets them")
	case slot > max(r.presence.table.LastSlot(), wire.Slot(r.Config.MaxPlayers)):
		return wire.Refuse(wire.NotAllowed, "the match has no slot %d", slot)
	default:
		r.world.Follow(c, slot)
	}
	return nil
}

// draw puts the number in the next turn or, without lockstep, sends it to everyone at once.
func draw(r *Room, c *Client, m *wire.Draw) *wire.Refusal {
	drawn, refusal := r.draws.next(c.Slot, m)
	switch {
	case drawn == nil:
	case r.turns.HasTurns():
		refusal = r.turns.Draw(drawn)
	case len(r.clients.Congested()) > 0:
		refusal = clients.Congestion()
	default:
		r.clients.Broadcast(wire.OpDrawn, clients.Everyone, drawn)
	}
	if drawn != nil && refusal == nil {
		r.draws.note(drawn)
	}
	return refusal
}
