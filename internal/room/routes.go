package room

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// need is what must hold before a message is allowed.
type need int

const (
	needSeat need = 1 << iota
	needStart
	needLockstep
	needWorld

	playing         = needSeat | needStart
	playingLockstep = playing | needLockstep
	playingWorld    = playing | needWorld
)

type handler func(*Room, *Client, Message) *wire.Refusal

// routes is every message that a client may send.
var routes = map[wire.Op]struct {
	needs  need
	handle handler
}{
	wire.OpPing:   {0, (*Room).ping},
	wire.OpReady:  {needSeat, decoded((*Room).ready)},
	wire.OpDraw:   {playing, decoded((*Room).draw)},
	wire.OpAck:    {needStart | needLockstep, decoded((*Room).ack)},
	wire.OpResync: {needStart | needLockstep, decoded((*Room).resync)},

	wire.OpInput:    {playingLockstep, (*Room).input},
	wire.OpChecksum: {playingLockstep, decoded((*Room).checksum)},
	wire.OpSnapshot: {playingLockstep, decoded((*Room).snapshot)},
	wire.OpResult:   {playingLockstep, decoded((*Room).result)},

	wire.OpMove:        {playingWorld, (*Room).move},
	wire.OpSteer:       {playingWorld, (*Room).steer},
	wire.OpClientEvent: {playingWorld, decoded((*Room).event)},
	wire.OpHit:         {playingWorld, (*Room).hit},
	wire.OpSetState:    {playingWorld, decoded((*Room).setState)},
}

// decoded makes a handler of a function that takes its message decoded.
func decoded[M any, P interface {
	*M
	proto.Message
}](handle func(*Room, *Client, P) *wire.Refusal) handler {
	return func(r *Room, c *Client, m Message) *wire.Refusal {
		message := P(new(M))
		if refusal := c.decode(m, message); refusal != nil {
			return refusal
		}
		return handle(r, c, message)
	}
}

// inbox holds the messages that every player sends every tick, so that decoding them allocates nothing.
type inbox struct {
	input wire.Input
	move  wire.Move
	steer wire.Steer
}

// scanInput decodes a protobuf Input whose ops then point into data. It reports false for anything
// out of the ordinary, which the generated decoder then judges.
func scanInput(data []byte, input *wire.Input) bool {
	const turnTag, opTag = 1<<3 | byte(protowire.VarintType), 2<<3 | byte(protowire.BytesType)
	input.Turn, input.Ops = 0, input.Ops[:0]
	for len(data) > 0 {
		size := -1
		switch data[0] {
		case turnTag:
			var turn uint64
			turn, size = protowire.ConsumeVarint(data[1:])
			input.Turn = uint32(turn)
		case opTag:
			var op []byte
			op, size = protowire.ConsumeBytes(data[1:])
			input.Ops = append(input.Ops, op)
		}
		if size < 0 {
			return false
		}
		data = data[1+size:]
	}
	return true
}
