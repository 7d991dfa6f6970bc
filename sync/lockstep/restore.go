package lockstep

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// Restore appends a turn that an earlier server sealed. Reopen follows the last one.
func (s *Sequencer) Restore(turn *wire.Turn) error {
	if Turn(turn.Turn) != s.Next() {
		return fmt.Errorf("turn %d stands where turn %d belongs", turn.Turn, s.Next())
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
		s.charge(input.Slot, loadOf(input.Ops))
		// A strict turn holds only what was meant for it, so a repeat can still be told from a late input.
		if p := s.player(wire.Slot(input.Slot)); p != nil && s.config.Strict {
			p.accepted.add(Turn(turn.Turn))
		}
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
