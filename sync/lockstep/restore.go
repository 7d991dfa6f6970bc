package lockstep

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// Restore appends a turn that an earlier server sealed. Reopen follows the last one.
func (s *Sequencer) Restore(turn *wire.Turn) error {
	if err := s.checkRestored(turn.Turn); err != nil {
		return err
	}
	for _, slot := range turn.Left {
		if p := s.player(wire.Slot(slot)); p != nil {
			p.connected, p.inGame = false, false
		}
	}
	for _, who := range turn.Joined {
		p := s.seat(who)
		p.connected, p.inGame = true, true
	}
	for _, input := range turn.Inputs {
		s.restoreInput(input.Slot, loadOf(input.Ops))
	}
	for _, drawn := range turn.Draws {
		s.charge(drawn.Slot, drawLoad)
	}
	data, err := proto.MarshalOptions{}.MarshalAppend(s.scratch[:0], turn)
	if err != nil {
		return fmt.Errorf("turn %d: %w", turn.Turn, err)
	}
	s.log.append(data)
	s.scratch, s.restored = data, s.log.Last()
	return nil
}

// RestoreEncoded is Restore for a turn in protobuf. It decodes, and returns, only a turn that holds more than inputs.
func (s *Sequencer) RestoreEncoded(data []byte) (*wire.Turn, error) {
	number, plain := turncodec.CheckPlain(data)
	if !plain {
		turn := &wire.Turn{}
		if err := proto.Unmarshal(data, turn); err != nil {
			return nil, err
		}
		return turn, s.Restore(turn)
	}
	if err := s.checkRestored(number); err != nil {
		return nil, err
	}
	turncodec.MeasureInputs(data, func(slot uint32, ops, opBytes int) { s.restoreInput(slot, inputLoad(ops, opBytes)) })
	s.log.append(data)
	s.restored = s.log.Last()
	return nil, nil
}

func (s *Sequencer) checkRestored(number uint32) error {
	if Turn(number) != s.Next() {
		return fmt.Errorf("turn %d stands where turn %d belongs", number, s.Next())
	}
	return nil
}

func (s *Sequencer) restoreInput(slot uint32, l load) {
	s.charge(slot, l)
	// A strict turn holds only what was meant for it, so a repeat can still be told from a late input.
	if p := s.player(wire.Slot(slot)); p != nil && s.config.Strict {
		p.accepted.add(s.Next())
	}
}

// Reopen releases the slots that have lost their seat, and returns those of the others whom the restored turns leave
// in the game. The caller has each of them Join or Leave; strict turns wait for none before their next input.
func (s *Sequencer) Reopen(seated func(wire.Slot) bool) (present []wire.Slot) {
	for _, p := range s.players {
		p.awaitedFrom = 0
		if !seated(p.slot) {
			s.Release(p.slot)
		} else if p.connected {
			present = append(present, p.slot)
		}
	}
	return present
}
