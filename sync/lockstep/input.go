package lockstep

import (
	"time"

	"github.com/douki/douki/wire"
)

// Input takes a player's ops for a turn, and copies them. It returns nil for an input that it accepts,
// and for a repeat, which it ignores. On wire.Lagging the caller removes the player.
func (s *Sequencer) Input(slot wire.Slot, turn Turn, ops [][]byte, now time.Duration) *wire.Refusal {
	p := s.player(slot)
	if p == nil || !p.connected {
		return wire.Refuse(wire.NotAllowed, "slot %d is not playing", slot)
	}
	if !p.accepted.has(turn) {
		if turn < s.Next() || s.waiting && turn == s.Next() {
			p.lateInputs++
		}
		if refusal := s.judge(p, turn, ops, now); refusal != nil {
			return refusal
		}
		s.accept(p, turn, ops)
	}
	// A repeat counts here too: a new socket cannot know which inputs of the old one arrived.
	if p.awaitedFrom == 0 && turn >= s.Next() {
		p.awaitedFrom = turn
	}
	return nil
}

// Draw puts a drawn number into the next turn, at the cost of its player's share of the log.
func (s *Sequencer) Draw(drawn *wire.Drawn) *wire.Refusal {
	p := s.player(wire.Slot(drawn.Slot))
	if p == nil {
		return wire.Refuse(wire.NotAllowed, "slot %d is not playing", drawn.Slot)
	}
	if refusal := s.checkRoom(p, drawLoad, true); refusal != nil {
		return refusal
	}
	p.spend(drawLoad, true)
	s.draws = append(s.draws, drawn)
	return nil
}

func (s *Sequencer) judge(p *player, turn Turn, ops [][]byte, now time.Duration) *wire.Refusal {
	if refusal := checkShape(turn, ops); refusal != nil {
		return refusal
	}
	if refusal := s.checkTiming(p, turn, now); refusal != nil {
		return refusal
	}
	if refusal := s.checkRoom(p, loadOf(ops), turn < s.Next()); refusal != nil {
		return refusal
	}
	if s.config.CheckOp != nil {
		for i, op := range ops {
			if err := s.config.CheckOp(p.slot, op); err != nil {
				return wire.Refuse(wire.NotAllowed, "the game's rules refuse op %d: %v", i+1, err)
			}
		}
	}
	return nil
}

func (s *Sequencer) accept(p *player, turn Turn, ops [][]byte) {
	p.accepted.add(turn)
	late := turn < s.Next()
	if late {
		s.lateInputs++
	}
	if len(ops) > 0 {
		p.spend(loadOf(ops), late)
		p.queue(turn, ops)
	}
}

func checkShape(turn Turn, ops [][]byte) *wire.Refusal {
	if turn == 0 {
		return wire.Refuse(wire.Malformed, "turn is 0; turns count from 1")
	}
	if len(ops) > wire.MaxInputOps {
		return wire.Refuse(wire.TooLarge, "%d ops; an input holds at most %d", len(ops), wire.MaxInputOps)
	}
	size := 0
	for _, op := range ops {
		size += len(op)
	}
	if size > wire.MaxInputBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes of ops; an input holds at most %d", size, wire.MaxInputBytes)
	}
	return nil
}

func (s *Sequencer) checkTiming(p *player, turn Turn, now time.Duration) *wire.Refusal {
	next := s.Next()
	lateness := int64(next) - int64(turn)
	if !s.config.Strict && s.hasLaggedTooLong(p, lateness, now) {
		return wire.Refuse(wire.Lagging, "inputs have been more than %d turns late for %v; join again to catch up",
			s.config.KickTurns, s.config.KickAfter)
	}
	switch {
	case -lateness > int64(s.config.LeadTurns):
		return wire.Refuse(wire.TooEarly, "turn %d is more than %d ahead of turn %d", turn, s.config.LeadTurns, next)
	case lateness > 0 && s.config.Strict, lateness > int64(s.config.LateTurns):
		return wire.Refuse(wire.TooLate, "turn %d has gone out; the next is %d", turn, next)
	case turn <= s.restored:
		// The log does not say which turn an op was meant for, so this one may already be in it.
		return wire.Refuse(wire.TooLate, "turn %d went out before the match was resumed; the next is %d", turn, next)
	}
	return nil
}

func (s *Sequencer) hasLaggedTooLong(p *player, lateness int64, now time.Duration) bool {
	if lateness <= int64(s.config.KickTurns) {
		p.lagging = false
		return false
	}
	if !p.lagging {
		p.lagging, p.laggingSince = true, now
	}
	return now-p.laggingSince >= s.config.KickAfter
}
