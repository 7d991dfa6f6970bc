package room

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// prototypes is every message that a room sends.
var prototypes = map[wire.Op]proto.Message{
	wire.OpWelcome: &wire.Welcome{}, wire.OpStart: &wire.Start{}, wire.OpTurns: &wire.Turns{},
	wire.OpDesync: &wire.Desync{}, wire.OpServerSnapshot: &wire.Snapshot{}, wire.OpDrawn: &wire.Drawn{},
	wire.OpEnd: &wire.End{}, wire.OpRoster: &wire.Roster{}, wire.OpSnapshotWanted: &wire.SnapshotWanted{},
	wire.OpWorld: &wire.World{}, wire.OpCorrection: &wire.Correction{}, wire.OpEvent: &wire.Event{},
	wire.OpVerdict: &wire.Verdict{}, wire.OpPong: &wire.Pong{}, wire.OpRefusal: &wire.Refusal{},
}

// Decode reads a message back, for callers who play the clients too. Turns come unpacked;
// a World does not, since that takes each client's own view.
func (o Outgoing) Decode() (proto.Message, error) {
	prototype, known := prototypes[o.Op]
	if !known {
		return nil, fmt.Errorf("op code %d is not one that a room sends", o.Op)
	}
	message := prototype.ProtoReflect().New().Interface()
	if err := o.To[0].encoding.Unmarshal(o.Data, message); err != nil {
		return nil, fmt.Errorf("op code %d in %v: %w", o.Op, o.To[0].encoding, err)
	}
	if batch, ok := message.(*wire.Turns); ok {
		for _, turn := range batch.Turns {
			if err := turn.Unpack(); err != nil {
				return nil, fmt.Errorf("turn %d: %w", turn.Turn, err)
			}
		}
	}
	return message, nil
}
