package turncodec

import (
	"errors"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/protoscan"
)

// FirstTurnSize is the number of bytes that the first turn takes in a wire.Turns that holds only turns.
// It reports false if the data is empty or cut off.
func FirstTurnSize(turns []byte) (size int, ok bool) {
	_, _, size = protowire.ConsumeField(turns)
	return max(size, 0), size > 0
}

// Split yields each turn of a wire.Turns that holds only turns, and an error where the data is anything else.
func Split(turns []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for rest := turns; len(rest) > 0; {
			turn, after, ok := cutBytes(rest, turnsField)
			if !ok {
				yield(nil, errors.New("a turn is cut off"))
				return
			}
			if rest = after; !yield(turn, nil) {
				return
			}
		}
	}
}

// CheckPlain reports whether a turn is well formed and holds only its number and inputs, in the order of the log.
func CheckPlain(turn []byte) (number uint32, plain bool) {
	number, turn, plain = cutNumber(turn, numberField)
	for plain && len(turn) > 0 {
		var input []byte
		if input, turn, plain = cutBytes(turn, inputsField); plain {
			_, input, plain = cutNumber(input, slotField)
		}
		for plain && len(input) > 0 {
			_, input, plain = cutBytes(input, opsField)
		}
	}
	return number, plain
}

// MeasureInputs passes on the size of each player's input in a turn that CheckPlain accepts.
func MeasureInputs(turn []byte, found func(slot uint32, ops, opBytes int)) {
	for _, turn, _ = cutNumber(turn, numberField); len(turn) > 0; {
		var input, op []byte
		var ops, opBytes int
		input, turn, _ = cutBytes(turn, inputsField)
		slot, input, _ := cutNumber(input, slotField)
		for ; len(input) > 0; ops++ {
			op, input, _ = cutBytes(input, opsField)
			opBytes += len(op)
		}
		found(slot, ops, opBytes)
	}
}

// Every field of a turn has a tag of one byte.
func hasTag(data []byte, field protowire.Number, kind protowire.Type) bool {
	return len(data) > 0 && data[0] == byte(protowire.EncodeTag(field, kind))
}

func cutNumber(data []byte, field protowire.Number) (value uint32, rest []byte, ok bool) {
	if hasTag(data, field, protowire.VarintType) {
		if value, size := protowire.ConsumeVarint(data[1:]); size > 0 && value <= math.MaxUint32 {
			return uint32(value), data[1+size:], true
		}
	}
	return 0, nil, false
}

func cutBytes(data []byte, field protowire.Number) (value, rest []byte, ok bool) {
	if hasTag(data, field, protowire.BytesType) {
		if value, size := protowire.ConsumeBytes(data[1:]); size > 0 {
			return value, data[1+size:], true
		}
	}
	return nil, nil, false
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
		case leftField, quitField:
			count += len(v.Bytes) // A slot can be as short as a byte.
		case packedInputsField:
			packed = true
		}
	}
	return count, packed
}
