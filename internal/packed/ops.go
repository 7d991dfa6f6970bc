// Package packed is the short form of a turn's inputs: about one byte an op, where protobuf takes six.
package packed

import (
	"encoding/binary"
	"math"
)

// An op's header is its length times four, plus how far its slot is past the previous op's.
const (
	stepBits = 2
	// longStep says that the rest of the step follows.
	longStep = 1<<stepBits - 1
)

// AppendOp adds an op whose slot is step past that of the op before, or past 0 for the first.
func AppendOp(data []byte, step uint32, op []byte) []byte {
	data = binary.AppendUvarint(data, uint64(len(op))<<stepBits|uint64(min(step, longStep)))
	if step >= longStep {
		data = binary.AppendUvarint(data, uint64(step-longStep))
	}
	return append(data, op...)
}

// ReadOps passes on each op in order, and reports whether the data was well formed to its end.
func ReadOps(data []byte, found func(slot uint32, op []byte)) (whole bool) {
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
