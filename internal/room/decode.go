package room

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// Decode reads a message back, for callers who play the clients too. Turns come unpacked;
// a World does not, since that takes each client's own view.
func (o Outgoing) Decode() (proto.Message, error) {
	message := wire.NewServerMessage(o.Op)
	if message == nil {
		return nil, fmt.Errorf("op code %d is not one that a room sends", o.Op)
	}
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
