package room

import (
	"bytes"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/limit"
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
	messageRate = limit.Rate{Burst: wire.MaxMessagesPerSecond, Interval: time.Second / wire.MaxMessagesPerSecond}
	warningRate = limit.Rate{Burst: 1, Interval: time.Second}
)

// intake is what one client has been sending.
type intake struct {
	messages, warnings limit.Bucket
	// deferred holds at most one message of each kind that came past the rate, in order of arrival.
	deferred []Message
}

// isLastWord is true of the messages that say where a player ends up. Past the rate one of each waits for the
// next pass, and is not dropped.
func isLastWord(op wire.Op) bool {
	switch op {
	case wire.OpMove, wire.OpSteer, wire.OpSetState, wire.OpAck, wire.OpReady, wire.OpPick, wire.OpResult, wire.OpQuit, wire.OpFollow:
		return true
	}
	return false
}

// keep defers a message in place of an older one of its kind. Of results, the first stands.
func (i *intake) keep(m Message) {
	sameKind := func(old Message) bool { return old.Op == m.Op }
	if m.Op != wire.OpResult || !slices.ContainsFunc(i.deferred, sameKind) {
		i.deferred = append(slices.DeleteFunc(i.deferred, sameKind), Message{Op: m.Op, Data: bytes.Clone(m.Data)})
	}
}

func (c *Client) decode(m Message, into proto.Message) *wire.Refusal {
	if err := c.Encoding().Unmarshal(m.Data, into); err != nil {
		return wire.Refuse(wire.Malformed, "not a %s in %s: %v", into.ProtoReflect().Descriptor().Name(), c.Encoding(), err)
	}
	return nil
}

// scanInput decodes a protobuf Input whose ops then point into data. It reports false for anything
// out of the ordinary, which the generated decoder then judges.
func scanInput(data []byte, input *wire.Input) bool {
	const turnTag, opTag, exactTag = 1<<3 | byte(protowire.VarintType), 2<<3 | byte(protowire.BytesType), 4<<3 | byte(protowire.VarintType)
	input.Turn, input.Ops, input.Idle, input.Exact = 0, input.Ops[:0], false, false
	for len(data) > 0 {
		size := -1
		switch data[0] {
		case turnTag:
			var turn uint64
			turn, size = protowire.ConsumeVarint(data[1:])
			input.Turn = uint32(turn)
		case exactTag:
			var exact uint64
			exact, size = protowire.ConsumeVarint(data[1:])
			input.Exact = exact != 0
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
