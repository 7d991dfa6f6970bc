package lockstep

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/wire"
)

// Field numbers of wire.Turn and wire.SlotInput, which are written by hand because every turn of
// every match passes here. A test holds the result equal to the generated code's.
const (
	turnField   protowire.Number = 1
	inputsField protowire.Number = 2
	slotField   protowire.Number = 1
	opsField    protowire.Number = 2
)

// Seal appends the next turn to the log, whether it is Complete or not.
func (s *Sequencer) Seal() {
	turn := s.Next()
	data := appendUint(s.scratch[:0], turnField, uint64(turn))
	for _, p := range s.players {
		due := p.due(turn)
		data = appendSlotInput(data, p.slot, due)
		p.drop(len(due))
		p.extra = load{}
	}
	if news := s.takeNews(); news != nil {
		data = append(data, wire.Protobuf.Marshal(news)...)
	}
	s.log.append(data)
	s.scratch, s.waiting = data, false
	s.players = slices.DeleteFunc(s.players, (*player).gone)
}

// takeNews returns the rare parts of the next turn, or nil when it has none.
func (s *Sequencer) takeNews() *wire.Turn {
	var joined []*wire.Player
	var left []uint32
	for _, p := range s.players {
		leaves, joins := p.takeChanges()
		if leaves {
			left = append(left, p.who.Slot)
		}
		if joins {
			joined = append(joined, p.who)
		}
	}
	if len(joined)+len(left)+len(s.draws) == 0 {
		return nil
	}
	news := &wire.Turn{Joined: joined, Left: left, Draws: s.draws}
	s.draws = nil
	return news
}

func appendUint(data []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(data, field, protowire.VarintType), value)
}

func appendOps(data []byte, ops [][]byte) []byte {
	for _, op := range ops {
		data = protowire.AppendBytes(protowire.AppendTag(data, opsField, protowire.BytesType), op)
	}
	return data
}

func appendSlotInput(data []byte, slot wire.Slot, inputs []input) []byte {
	if len(inputs) == 0 {
		return data
	}
	size := protowire.SizeTag(slotField) + protowire.SizeVarint(uint64(slot))
	for _, input := range inputs {
		size += len(input.ops)
	}
	data = protowire.AppendVarint(protowire.AppendTag(data, inputsField, protowire.BytesType), uint64(size))
	data = appendUint(data, slotField, uint64(slot))
	for _, input := range inputs {
		data = append(data, input.ops...)
	}
	return data
}
