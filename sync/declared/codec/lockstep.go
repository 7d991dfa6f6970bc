package codec

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// Saved makes a snapshot of a state's bytes. One cannot be empty, so an empty state is saved as a zero in field 19000,
// which protobuf lets no message have.
func Saved(state []byte) []byte {
	if len(state) == 0 {
		return []byte{0xc0, 0xa3, 0x09, 0}
	}
	return state
}

// Ops yields a turn's ops in order, each with its player's slot. It leaves out those that do not decode, and those
// for whose number blank gives nil.
func Ops(turn *wire.Turn, blank func(number uint64) declared.Op) iter.Seq2[uint32, declared.Op] {
	return func(yield func(uint32, declared.Op) bool) {
		for _, input := range turn.GetInputs() {
			for _, data := range input.Ops {
				number, size := protowire.ConsumeVarint(data)
				if size < 0 {
					continue
				}
				if op := blank(number); op != nil && op.Decode(data[size:]) == nil && !yield(input.Slot, op) {
					return
				}
			}
		}
	}
}
