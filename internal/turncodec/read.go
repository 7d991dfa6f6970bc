package turncodec

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
)

// FirstTurnSize is the number of bytes that the first turn takes in a wire.Turns that holds only turns.
// It reports false if the data is empty or cut off.
func FirstTurnSize(turns []byte) (size int, ok bool) {
	_, _, size = protowire.ConsumeField(turns)
	return max(size, 0), size > 0
}

// ReadOps passes on each op of a wire.Turns, packed or not, and returns the number of turns.
// It skips what is malformed.
func ReadOps(turns []byte, found func(slot uint32, op []byte)) (count uint32) {
	for field, turn := range protoscan.Fields(turns) {
		if field != turnsField {
			continue
		}
		count++
		for field, input := range protoscan.Fields(turn.Bytes) {
			switch field {
			case inputsField:
				readSlotInput(input.Bytes, found)
			case packedInputsField:
				ReadPackedOps(input.Bytes, found)
			}
		}
	}
	return count
}

func readSlotInput(input []byte, found func(slot uint32, op []byte)) {
	var slot uint32
	for field, v := range protoscan.Fields(input) {
		switch field {
		case slotField:
			slot = uint32(v.Number)
		case opsField:
			found(slot, v.Bytes)
		}
	}
}

// CountValues bounds the number of values that decoding a turn makes, and reports whether the turn
// has packed inputs, which it does not count.
func CountValues(turn []byte) (count int, packed bool) {
	for field, v := range protoscan.Fields(turn) {
		count++
		switch field {
		case inputsField:
			for range protoscan.Fields(v.Bytes) {
				count++
			}
		case leftField:
			count += len(v.Bytes) // A slot can be as short as a byte.
		case packedInputsField:
			packed = true
		}
	}
	return count, packed
}
