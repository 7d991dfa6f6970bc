package turncodec

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Packed inputs take about one byte an op, where protobuf takes six.
// An op's header is its length times four, plus how far its slot is past the previous op's.
const (
	stepBits = 2
	// longStep says that the rest of the step follows.
	longStep = 1<<stepBits - 1
)

// AppendPackedOp adds an op whose slot is step past that of the op before, or past 0 for the first.
func AppendPackedOp(data []byte, step uint32, op []byte) []byte {
	data = binary.AppendUvarint(data, uint64(len(op))<<stepBits|uint64(min(step, longStep)))
	if step >= longStep {
		data = binary.AppendUvarint(data, uint64(step-longStep))
	}
	return append(data, op...)
}

// ReadPackedOps passes on each op in order, and reports whether the data was well formed to its end.
func ReadPackedOps(data []byte, found func(slot uint32, op []byte)) (whole bool) {
	var slot uint64
	for len(data) > 0 {
		header, size := binary.Uvarint(data)
		if size <= 0 {
			return false
		}
		data, slot = data[size:], slot+header&longStep
		if header&longStep == longStep {
			rest, size := binary.Uvarint(data)
			if size <= 0 || rest > math.MaxUint32 {
				return false
			}
			data, slot = data[size:], slot+rest
		}
		length := header >> stepBits
		if slot == 0 || slot > math.MaxUint32 || length > uint64(len(data)) {
			return false
		}
		found(uint32(slot), data[:length:length])
		data = data[length:]
	}
	return true
}

// Packer rewrites logged turns with their inputs packed. The zero value is ready.
type Packer struct{ turn, ops []byte }

// Pack takes a well-formed turn that has each input's slot first, as the log's turns do.
// The result lasts until the next call.
func (p *Packer) Pack(logged []byte) []byte {
	p.turn, p.ops = p.turn[:0], p.ops[:0]
	var previous uint64
	for len(logged) > 0 {
		field, _, size := protowire.ConsumeField(logged)
		if field == inputsField {
			input, _ := protowire.ConsumeBytes(logged[protowire.SizeTag(field):])
			previous = p.packInput(input, previous)
		} else {
			p.turn = append(p.turn, logged[:size]...)
		}
		logged = logged[size:]
	}
	if len(p.ops) > 0 {
		p.turn = appendBytes(p.turn, packedInputsField, p.ops)
	}
	return p.turn
}

// packInput adds one player's ops, and returns the slot of the last op so far.
func (p *Packer) packInput(input []byte, previous uint64) uint64 {
	tagSize := protowire.SizeTag(slotField)
	slot, size := protowire.ConsumeVarint(input[tagSize:])
	for input = input[tagSize+size:]; len(input) > 0; input = input[tagSize+size:] {
		var op []byte
		op, size = protowire.ConsumeBytes(input[tagSize:])
		p.ops, previous = AppendPackedOp(p.ops, uint32(slot-previous), op), slot
	}
	return previous
}
