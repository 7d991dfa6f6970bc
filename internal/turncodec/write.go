// Package turncodec owns the bytes of a turn: a wire.Turn in protobuf, as the log and storage keep it,
// and the packed and JSON forms that clients get. Every turn of every match passes here, so the bytes
// are written and read by hand, without allocating. The tests hold them equal to the generated code's.
package turncodec

import "google.golang.org/protobuf/encoding/protowire"

// The field numbers of wire.Turns.
const (
	turnsField  protowire.Number = 1
	behindField protowire.Number = 2
)

// The field numbers of wire.Turn.
const (
	numberField       protowire.Number = 1
	inputsField       protowire.Number = 2
	leftField         protowire.Number = 4
	packedInputsField protowire.Number = 6
	quitField         protowire.Number = 7
)

// The field numbers of wire.SlotInput.
const (
	slotField protowire.Number = 1
	opsField  protowire.Number = 2
)

// AppendNumber begins a turn.
func AppendNumber(turn []byte, number uint32) []byte {
	return appendVarint(turn, numberField, uint64(number))
}

// AppendSlot begins one player's part of a turn. The caller then appends opsBytes that AppendOps made.
func AppendSlot(turn []byte, slot uint32, opsBytes int) []byte {
	size := protowire.SizeTag(slotField) + protowire.SizeVarint(uint64(slot)) + opsBytes
	turn = protowire.AppendVarint(protowire.AppendTag(turn, inputsField, protowire.BytesType), uint64(size))
	return appendVarint(turn, slotField, uint64(slot))
}

// AppendOps encodes ops as they follow AppendSlot.
func AppendOps(data []byte, ops [][]byte) []byte {
	for _, op := range ops {
		data = appendBytes(data, opsField, op)
	}
	return data
}

// AppendTurn adds a turn to a wire.Turns.
func AppendTurn(turns, turn []byte) []byte {
	return appendBytes(turns, turnsField, turn)
}

// AppendBehind ends a wire.Turns with the number of turns that are still to come.
func AppendBehind(turns []byte, behind uint32) []byte {
	if behind == 0 {
		return turns
	}
	return appendVarint(turns, behindField, uint64(behind))
}

func appendVarint(data []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(data, field, protowire.VarintType), value)
}

func appendBytes(data []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), value)
}
