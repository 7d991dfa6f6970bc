// Package referee plays a match's turns with the game's own code, and says what to report. It is the same in the
// plugin, in a worker and over a replay. The game's panics come out as errors.
package referee

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// checkedHistory is how far back a referee that is catching up still checks the players' checksums.
const checkedHistory = 10 * time.Second

// NewGame makes a game in its first state.
type NewGame = func(start *wire.Start, label string) smooth.Referee

// Simulation is one match's game.
type Simulation struct {
	game   smooth.Referee
	terms  terms.Terms
	played uint32
	result []byte
	places []uint32
	over   bool
	// checked are the states behind its latest checksums, oldest first.
	checked []checkedState
}

// Begin makes the game in its first state.
func Begin(newGame NewGame, start *wire.Start, label string) (s *Simulation, err error) {
	t, err := terms.Parse(label)
	if err != nil {
		return nil, err
	}
	defer catch(&err, "at the start")
	s = &Simulation{game: newGame(start, label), terms: t}
	if s.game == nil {
		return nil, errors.New("the function that makes the referee gave nil")
	}
	return s, s.askResult()
}

// Played is the last turn that the game has played.
func (s *Simulation) Played() uint32 { return s.played }

// Result is the game's, once it has one.
func (s *Simulation) Result() (result []byte, over bool) { return s.result, s.over }

// Places are those that came with the result.
func (s *Simulation) Places() []uint32 { return s.places }

// Load jumps to the state after a turn.
func (s *Simulation) Load(turn uint32, state []byte) (err error) {
	defer catch(&err, "while loading a snapshot")
	if err := s.game.Load(state); err != nil {
		return fmt.Errorf("loading the state after turn %d: %w", turn, err)
	}
	s.played = turn
	return s.askResult()
}

// Report is what the server is to be told after a turn. Most turns have nothing.
type Report struct {
	Checksum *wire.Checksum
	Snapshot []byte
}

// Play takes the next turn. The players are known to have reached head.
func (s *Simulation) Play(turn *wire.Turn, head uint32) (report Report, err error) {
	number := turn.GetTurn()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the game panicked in turn %d: %v", number, cause)
		}
	}()
	if number != s.played+1 {
		return report, fmt.Errorf("turn %d cannot follow turn %d", number, s.played)
	}
	s.game.Step(turn)
	s.played = number
	age, every := head-min(head, number), s.terms.SnapshotEvery
	checks := number%s.terms.ChecksumEvery == 0 && age <= s.terms.Turns(checkedHistory)
	vouches := every > 0 && number%every == 0 && age < min(every, wire.MaxReportAgeTurns/2)
	if checks || vouches {
		state := s.game.Save()
		if checks {
			report.Checksum = &wire.Checksum{Turn: number, Value: terms.Checksum(state)}
			s.keep(number, state)
		}
		if vouches && len(state) > 0 && len(state) <= wire.MaxSnapshotBytes {
			report.Snapshot = state
		}
	}
	return report, s.askResult()
}

// PlayOut takes the next turns of a replay, until the game is over.
func (s *Simulation) PlayOut(turns []*wire.Turn) (err error) {
	for i := 0; i < len(turns) && !s.over && err == nil; i++ {
		_, err = s.Play(turns[i], math.MaxUint32) // So far behind, it saves no state.
	}
	return err
}

// Checksum is that of the last turn played, whether or not players report that turn.
func (s *Simulation) Checksum() (_ *wire.Checksum, err error) {
	defer catch(&err, "while saving")
	return &wire.Checksum{Turn: s.played, Value: terms.Checksum(s.game.Save())}, nil
}

func (s *Simulation) askResult() error {
	if s.over {
		return nil
	}
	result, over := s.game.Result()
	if over && len(result) > wire.MaxResultBytes {
		return fmt.Errorf("the game's result has %d bytes; the limit is %d", len(result), wire.MaxResultBytes)
	}
	if placer, ok := s.game.(smooth.Placer); ok && over {
		s.places = slices.Clone(placer.Places())
	}
	if over {
		s.result, s.over = append([]byte{}, result...), true
	}
	return nil
}

func catch(err *error, when string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the game panicked %s: %v", when, cause)
	}
}
