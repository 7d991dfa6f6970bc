// Package lockstep puts players' inputs into numbered turns, logs the turns, and compares the
// checksums that players report. It does no I/O and has no clock: its caller says when a turn is due.
package lockstep

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// Turn numbers a match's turns, from 1.
type Turn uint32

// Config is the rules by which a Sequencer takes input. The label's `lockstep` section explains them.
type Config struct {
	Strict                          bool
	LeadTurns, LateTurns, KickTurns int
	KickAfter, StallTimeout         time.Duration
	// MaxLogBytes is shared out among the players. A log that has reached it is Full.
	MaxLogBytes int
	// Refereed is set where no group of players may be able to end the match.
	Refereed bool
	// CheckOp may be nil. An error refuses the whole input.
	CheckOp func(slot wire.Slot, op []byte) error
	// CheckUser may be nil. It says why a user may add no ops or draws, whatever their share of this log.
	CheckUser func(userID string) *wire.Refusal
}

// Sequencer collects the next turn and seals it into the log.
type Sequencer struct {
	config  Config
	log     Log
	players []*player // In slot order.
	draws   []*wire.Drawn
	// spentBytes is kept by user, so that a new slot does not bring a new share of the log.
	spentBytes map[string]*int
	// restored is the last turn that an earlier server sealed.
	restored Turn

	anyExhausted bool
	waiting      bool
	waitingSince time.Duration
	waitedUntil  time.Duration
	lateInputs   int
	scratch      []byte
}

// New starts at turn 1 with the players who are there at the start.
func New(config Config, players []*wire.Player) *Sequencer {
	s := &Sequencer{config: config, spentBytes: map[string]*int{}}
	for _, who := range players {
		p := s.seat(who)
		p.connected, p.inGame, p.awaitedFrom = true, true, 1
	}
	return s
}

// Next is the turn that is being collected.
func (s *Sequencer) Next() Turn { return s.log.Last() + 1 }

// Log holds every sealed turn.
func (s *Sequencer) Log() *Log { return &s.log }

// Full reports whether play cannot go on: the log has reached its limit, or most of those present have
// had an input refused because their share of it is used up. That takes two, so that no player ends a match alone.
// Under a referee it takes every seat.
func (s *Sequencer) Full() bool {
	if !s.anyExhausted {
		return s.log.bytes >= s.config.MaxLogBytes
	}
	var present, exhausted int
	for _, p := range s.players {
		if p.connected || s.config.Refereed {
			present++
			if p.exhausted {
				exhausted++
			}
		}
	}
	needed := max(present/2+1, min(2, len(s.players)))
	if s.config.Refereed {
		needed = max(present, 1)
	}
	return s.log.bytes >= s.config.MaxLogBytes || exhausted >= needed
}

// LateInputs counts the inputs that went into a later turn than they named.
func (s *Sequencer) LateInputs() int { return s.lateInputs }

// Join adds a newcomer or brings a player back. Strict turns do not wait for them before the turn of
// their next input. For one who never left, no turn shows it, and the waiting goes on as it was.
func (s *Sequencer) Join(who *wire.Player) {
	p := s.seat(who)
	if !p.connected {
		p.awaitedFrom = 0
	}
	p.setConnected(true)
	p.lagging = false
}

// Leave takes a player out with the next turn. Their accepted inputs still go out.
func (s *Sequencer) Leave(slot wire.Slot) {
	if p := s.player(slot); p != nil {
		p.setConnected(false)
	}
}

// Release is Leave for a slot that will never be used again.
func (s *Sequencer) Release(slot wire.Slot) {
	if p := s.player(slot); p != nil {
		p.setConnected(false)
		p.released = true
	}
}

// Quit is Release for a player who chose to go. The turn that says so lists them in Quit.
func (s *Sequencer) Quit(slot wire.Slot) {
	s.Release(slot)
	if p := s.player(slot); p != nil {
		p.quitting = true
	}
}

// Rename changes who the turns say that players are: each in the turns to come, and each logged turn.
func (s *Sequencer) Rename(player func(*wire.Player) *wire.Player, logged func(turn []byte) []byte) {
	for _, p := range s.players {
		p.who = player(p.who)
	}
	var rewritten Log // What the old one has handed out must not change.
	for turn := Turn(1); turn <= s.log.Last(); turn++ {
		rewritten.append(logged(s.log.At(turn)))
	}
	s.log = rewritten
}

// Idle stops strict turns waiting for a player, until their next input that is accepted. While everyone is idle,
// turns go on as far as the furthest that any of them has named.
func (s *Sequencer) Idle(slot wire.Slot, named Turn) {
	if p := s.player(slot); p != nil && p.connected {
		p.awaitedFrom, p.idleUntil = 0, min(named, s.Next()+Turn(s.config.LeadTurns))
	}
}

// Complete reports whether the next turn has all the input that it needs.
func (s *Sequencer) Complete() bool {
	if !s.config.Strict {
		return true
	}
	next, anyone := s.Next(), false
	for _, p := range s.players {
		if p.holdsUp(next) {
			return false
		}
		anyone = anyone || p.connected && (p.awaitedFrom != 0 || p.idleUntil >= next)
	}
	return anyone
}

// Wait notes that the next turn is due but not Complete, and returns the players who have held it
// up for StallTimeout. The caller removes them.
func (s *Sequencer) Wait(now time.Duration) (stalled []wire.Slot) {
	if !s.waiting {
		s.waiting, s.waitingSince, s.waitedUntil = true, now, now
	}
	for _, p := range s.players {
		if !p.holdsUp(s.Next()) {
			continue
		}
		if p.heldUp += now - s.waitedUntil; now-s.waitingSince >= s.config.StallTimeout {
			stalled = append(stalled, p.slot)
		}
	}
	s.waitedUntil = now
	return stalled
}

// WaitsFor reports whether the next turn is overdue, and lacks a player's input.
func (s *Sequencer) WaitsFor(slot wire.Slot) bool {
	p := s.player(slot)
	return s.waiting && p != nil && p.holdsUp(s.Next())
}

// TakeLateness says how many of a player's inputs came after their turn was due, and how long turns waited for them, since the last call.
func (s *Sequencer) TakeLateness(slot wire.Slot) (inputs int, heldUp time.Duration) {
	if p := s.player(slot); p != nil {
		inputs, heldUp, p.lateInputs, p.heldUp = p.lateInputs, p.heldUp, 0, 0
	}
	return inputs, heldUp
}

func (s *Sequencer) find(slot wire.Slot) (index int, found bool) {
	return slices.BinarySearchFunc(s.players, slot, func(p *player, slot wire.Slot) int {
		return cmp.Compare(p.slot, slot)
	})
}

func (s *Sequencer) player(slot wire.Slot) *player {
	// Until a slot is released, each is in its own place, and a search would only cost cache misses.
	if i := int(slot) - 1; i >= 0 && i < len(s.players) && s.players[i].slot == slot {
		return s.players[i]
	}
	if i, found := s.find(slot); found {
		return s.players[i]
	}
	return nil
}

// seat returns the player in a slot, adding one if the slot is new.
func (s *Sequencer) seat(who *wire.Player) *player {
	i, found := s.find(wire.Slot(who.Slot))
	if !found {
		if s.spentBytes[who.UserId] == nil {
			s.spentBytes[who.UserId] = new(int)
		}
		s.players = slices.Insert(s.players, i, &player{slot: wire.Slot(who.Slot), who: who, spentBytes: s.spentBytes[who.UserId]})
	}
	return s.players[i]
}
