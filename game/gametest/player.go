package gametest

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// Player is one client of a Match. What it sends is handled at once, under the usual limits.
type Player struct {
	Slot   wire.Slot
	Entity wire.EntityID // 0 without a world.
	// RoundTrip is what the match measures of this player's link, which sets how far their shots are rewound. Their messages still arrive at once.
	RoundTrip time.Duration
	// Silent is for a link that has died without closing. The match stops such a player within five seconds.
	Silent bool

	match    *Match
	client   *room.Client
	lastID   uint32
	unpacker wire.Unpacker
	received []proto.Message
	probes   []probe
}

// Send sends any message of the protocol.
func (p *Player) Send(op wire.Op, message proto.Message) {
	p.match.room.Receive(p.client, room.Message{Op: op, Data: wire.Protobuf.Marshal(message)})
	p.match.deliver()
}

// Move sends a position, under client authority.
func (p *Player) Move(x, y int32) { p.Send(wire.OpMove, &wire.Move{Seq: p.nextID(), X: x, Y: y}) }

// Steer sends a direction, under server authority.
func (p *Player) Steer(dx, dy int32) {
	p.Send(wire.OpSteer, &wire.Steer{Seq: p.nextID(), Dx: dx, Dy: dy})
}

// Event sends the game's own bytes to those nearby.
func (p *Player) Event(data []byte) { p.Send(wire.OpClientEvent, &wire.ClientEvent{Data: data}) }

// Hit claims a hit as of the last tick. The aim matters only under the `server` rule.
func (p *Player) Hit(other wire.EntityID, dx, dy int32) {
	p.Send(wire.OpHit, &wire.Hit{Id: p.nextID(), Other: uint32(other), Tick: p.match.Game.Tick, Dx: dx, Dy: dy})
}

// Command sends the game's own bytes to the rules, and gives their reply. It is nil if the command was refused.
func (p *Player) Command(data []byte) *wire.Reply {
	id := p.nextID()
	p.Send(wire.OpCommand, &wire.Command{Id: id, Data: data})
	if replies := Received[*wire.Reply](p); len(replies) > 0 && replies[len(replies)-1].Id == id {
		return replies[len(replies)-1]
	}
	return nil
}

// Follow asks, as a spectator, for a player's view.
func (p *Player) Follow(slot wire.Slot) { p.Send(wire.OpFollow, &wire.Follow{Slot: uint32(slot)}) }

// Sees reports whether an entity is in the view that this client has been sent.
func (p *Player) Sees(id wire.EntityID) (seen bool) {
	for _, update := range Received[*wire.World](p) {
		seen = seen && !slices.Contains(update.Left, uint32(id)) ||
			slices.ContainsFunc(update.Entered, func(e *wire.Entity) bool { return e.Id == uint32(id) })
	}
	return seen
}

// Input sends lockstep ops for a turn.
func (p *Player) Input(turn uint32, ops ...[]byte) {
	p.Send(wire.OpInput, &wire.Input{Turn: turn, Ops: ops})
}

// Leave closes the player's socket.
func (p *Player) Leave() {
	p.match.room.Leave(p.client)
	p.match.deliver()
}

// Received lists the messages of one type, such as *wire.Event, that a player has had so far.
// A *wire.World comes unpacked.
func Received[M proto.Message](p *Player) []M {
	var list []M
	for _, message := range p.received {
		if wanted, ok := message.(M); ok {
			list = append(list, wanted)
		}
	}
	return list
}

// probe is one that has yet to be sent back.
type probe struct {
	data   []byte
	sentAt time.Duration
}

func (p *Player) answerProbes() {
	for ; !p.Silent && len(p.probes) > 0 && p.probes[0].sentAt+p.RoundTrip <= p.match.now; p.probes = p.probes[1:] {
		waited := min(p.match.now-p.probes[0].sentAt-p.RoundTrip, time.Second/time.Duration(p.match.room.Config.TickRate))
		p.match.room.Receive(p.client, room.Message{Op: wire.OpClientProbe, Data: p.probes[0].data, Waited: waited})
	}
}

func (p *Player) nextID() uint32 {
	p.lastID++
	return p.lastID
}

func (p *Player) receive(sent delivery.Message) {
	message, err := sent.Decode()
	switch message := message.(type) {
	case *wire.Probe:
		p.probes = append(p.probes, probe{sent.Data, p.match.now})
		return
	case *wire.Welcome:
		p.Slot, p.Entity = wire.Slot(message.Slot), wire.EntityID(message.Entity)
		p.unpacker.Own = message.Entity
	case *wire.World:
		err = message.Unpack(&p.unpacker)
	}
	if err != nil {
		panic(fmt.Sprintf("gametest: the match sent a bad message: %v", err))
	}
	p.received = append(p.received, message)
}
