package lockstep

import (
	"slices"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// Seal appends the next turn to the log, whether it is Complete or not.
func (s *Sequencer) Seal() {
	turn := s.Next()
	data := turncodec.AppendNumber(s.scratch[:0], uint32(turn))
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
	var left, quit []uint32
	for _, p := range s.players {
		leaves, joins := p.takeChanges()
		if leaves {
			left = append(left, p.who.Slot)
		}
		if joins {
			joined = append(joined, p.who)
		}
		if p.quitting && p.changes == 0 {
			quit, p.quitting = append(quit, p.who.Slot), false
		}
	}
	if len(joined)+len(left)+len(quit)+len(s.draws) == 0 {
		return nil
	}
	news := &wire.Turn{Joined: joined, Left: left, Quit: quit, Draws: s.draws}
	s.draws = nil
	return news
}

func appendSlotInput(data []byte, slot wire.Slot, inputs []input) []byte {
	if len(inputs) == 0 {
		return data
	}
	size := 0
	for _, input := range inputs {
		size += len(input.ops)
	}
	data = turncodec.AppendSlot(data, uint32(slot), size)
	for _, input := range inputs {
		data = append(data, input.ops...)
	}
	return data
}
