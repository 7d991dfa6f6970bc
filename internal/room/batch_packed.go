package room

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/packed"
)

// Field numbers of wire.Turn and wire.SlotInput.
const (
	inputsField       protowire.Number = 2
	packedInputsField protowire.Number = 6
	slotField         protowire.Number = 1
)

// pack gives a logged turn with its inputs in their short form. The result lasts until the next call.
func (b *batch) pack(logged []byte) []byte {
	b.repacked, b.ops = b.repacked[:0], b.ops[:0]
	var previous uint64
	for len(logged) > 0 {
		field, _, size := protowire.ConsumeField(logged)
		if field == inputsField {
			input, _ := protowire.ConsumeBytes(logged[protowire.SizeTag(field):])
			previous = b.packInput(input, previous)
		} else {
			b.repacked = append(b.repacked, logged[:size]...)
		}
		logged = logged[size:]
	}
	if len(b.ops) > 0 {
		b.repacked = protowire.AppendBytes(protowire.AppendTag(b.repacked, packedInputsField, protowire.BytesType), b.ops)
	}
	return b.repacked
}

// packInput adds one player's ops, and returns their slot. The log always has the slot first.
func (b *batch) packInput(input []byte, previous uint64) uint64 {
	tagSize := protowire.SizeTag(slotField)
	slot, size := protowire.ConsumeVarint(input[tagSize:])
	for input = input[tagSize+size:]; len(input) > 0; input = input[tagSize+size:] {
		var op []byte
		op, size = protowire.ConsumeBytes(input[tagSize:])
		b.ops, previous = packed.AppendOp(b.ops, uint32(slot-previous), op), slot
	}
	return previous
}
