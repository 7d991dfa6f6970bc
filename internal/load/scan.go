package load

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/packed"
	"github.com/douki/douki/wire"
)

// The numbers of the fields that are read without decoding their message.
const (
	envelopeMatchData protowire.Number = 14
	matchDataOp       protowire.Number = 3
	matchDataPayload  protowire.Number = 4
	turnsTurns        protowire.Number = 1
	turnInputs        protowire.Number = 2
	turnPackedInputs  protowire.Number = 6
	slotInputSlot     protowire.Number = 1
	slotInputOps      protowire.Number = 2
)

// value is that of a field: a number, or bytes that are part of the message.
type value struct {
	number uint64
	bytes  []byte
}

// fields yields a message's fields, up to the first that is malformed.
func fields(message []byte) iter.Seq2[protowire.Number, value] {
	return func(yield func(protowire.Number, value) bool) {
		for rest := message; len(rest) > 0; {
			field, kind, size := protowire.ConsumeTag(rest)
			if size < 0 {
				return
			}
			var v value
			switch rest = rest[size:]; kind {
			case protowire.VarintType:
				v.number, size = protowire.ConsumeVarint(rest)
			case protowire.BytesType:
				v.bytes, size = protowire.ConsumeBytes(rest)
			default:
				size = protowire.ConsumeFieldValue(field, kind, rest)
			}
			if size < 0 || !yield(field, v) {
				return
			}
			rest = rest[size:]
		}
	}
}

// scanMatchData reports false for an envelope of any other kind.
func scanMatchData(envelope []byte) (op wire.Op, payload []byte, ok bool) {
	for field, data := range fields(envelope) {
		if field != envelopeMatchData {
			continue
		}
		ok = true
		for field, v := range fields(data.bytes) {
			switch field {
			case matchDataOp:
				op = wire.Op(v.number)
			case matchDataPayload:
				payload = v.bytes
			}
		}
	}
	return op, payload, ok
}

// scanTurns calls found for each op in a Turns, and returns the number of turns.
func scanTurns(payload []byte, found func(slot wire.Slot, op []byte)) (turns uint32) {
	for field, turn := range fields(payload) {
		if field != turnsTurns {
			continue
		}
		turns++
		for field, input := range fields(turn.bytes) {
			switch field {
			case turnInputs:
				scanSlotInput(input.bytes, found)
			case turnPackedInputs:
				packed.ReadOps(input.bytes, func(slot uint32, op []byte) { found(wire.Slot(slot), op) })
			}
		}
	}
	return turns
}

func scanSlotInput(input []byte, found func(slot wire.Slot, op []byte)) {
	var slot wire.Slot
	for field, v := range fields(input) {
		switch field {
		case slotInputSlot:
			slot = wire.Slot(v.number)
		case slotInputOps:
			found(slot, v.bytes)
		}
	}
}
