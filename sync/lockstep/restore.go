package lockstep

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// Past is the turns that an earlier server sealed, summed up for Restore. It needs nothing else of the match,
// so most of it can be made while that server still plays. Its zero value has no turns.
type Past struct {
	log   Log
	slots map[uint32]*pastSlot
	news  []*wire.Turn
}

type pastSlot struct {
	spentBytes int
	inputs     turnSet
}

// Last is the latest turn, or 0.
func (p *Past) Last() Turn { return p.log.Last() }

// News is the turns that hold more than inputs, with their inputs left out.
func (p *Past) News() []*wire.Turn { return p.news }

// Add takes the next turn, in protobuf. It decodes only one that holds more than inputs.
func (p *Past) Add(data []byte) error {
	number, plain := turncodec.CheckPlain(data)
	if !plain {
		return p.addNews(data)
	}
	if err := p.append(number, data); err != nil {
		return err
	}
	turncodec.MeasureInputs(data, func(slot uint32, ops, opBytes int) { p.noteInput(slot, inputLoad(ops, opBytes)) })
	return nil
}

func (p *Past) addNews(data []byte) error {
	turn := &wire.Turn{}
	if err := proto.Unmarshal(data, turn); err != nil {
		return err
	}
	if err := p.append(turn.Turn, wire.Protobuf.Marshal(turn)); err != nil {
		return err
	}
	for _, input := range turn.Inputs {
		p.noteInput(input.Slot, loadOf(input.Ops))
	}
	for _, drawn := range turn.Draws {
		p.slot(drawn.Slot).spentBytes += drawLoad.bytes
	}
	turn.Inputs = nil
	p.news = append(p.news, turn)
	return nil
}

func (p *Past) append(number uint32, data []byte) error {
	if next := p.Last() + 1; Turn(number) != next {
		return fmt.Errorf("turn %d stands where turn %d belongs", number, next)
	}
	p.log.append(data)
	return nil
}

func (p *Past) noteInput(slot uint32, l load) {
	s := p.slot(slot)
	s.spentBytes += l.bytes
	s.inputs.add(p.Last())
}

func (p *Past) slot(slot uint32) *pastSlot {
	s := p.slots[slot]
	if s == nil {
		if s = new(pastSlot); p.slots == nil {
			p.slots = map[uint32]*pastSlot{}
		}
		p.slots[slot] = s
	}
	return s
}

// Restore gives a new Sequencer its past, which it keeps. Reopen follows.
func (s *Sequencer) Restore(past *Past) {
	s.log, s.restored = past.log, past.Last()
	for _, turn := range past.news {
		for _, slot := range turn.Left {
			if p := s.player(wire.Slot(slot)); p != nil {
				p.connected, p.inGame = false, false
			}
		}
		for _, who := range turn.Joined {
			p := s.seat(who)
			p.connected, p.inGame = true, true
		}
	}
	for _, p := range s.players {
		was := past.slot(uint32(p.slot))
		*p.spentBytes += was.spentBytes
		// A strict turn holds only what was meant for it, so a repeat can still be told from a late input.
		if s.config.Strict {
			p.accepted = was.inputs
		}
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
