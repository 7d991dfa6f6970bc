package smooth

import (
	"bytes"
	"fmt"

	"github.com/douki/douki/wire"
)

// syncTestDepth is how many turns a sync test goes back, and so how often it repeats each one.
const syncTestDepth = 8

// SyncError names the first turn that gave two different states.
type SyncError struct {
	Turn          uint32
	First, Second []byte // What Save gave after that turn, each time.
}

// Error says where the two states part, and what usually causes that.
func (e *SyncError) Error() string {
	at := 0
	for at < min(len(e.First), len(e.Second)) && e.First[at] == e.Second[at] {
		at++
	}
	return fmt.Sprintf("turn %d is not deterministic: played again, its saved state differs at byte %d; "+
		"look for private randomness, map order, a clock, or state that Save or Load leaves out", e.Turn, at)
}

// SyncTest checks with no server that a game is deterministic. After each turn it goes back up to
// eight, plays them again and compares the states. A difference is a [*SyncError].
//
// It runs on one machine, so it cannot see floating-point results that differ between processors.
func SyncTest(game Game, turns []*wire.Turn) error {
	base := game.Save()
	var recent []guess
	for _, turn := range turns {
		game.Step(turn)
		recent = append(recent, guess{turn, game.Save()})
		if len(recent) > syncTestDepth {
			base, recent = recent[0].state, recent[1:]
		}
		if err := playAgain(game, base, recent); err != nil {
			return err
		}
	}
	return nil
}

func playAgain(game Game, base []byte, played []guess) error {
	if err := game.Load(base); err != nil {
		return fmt.Errorf("loading the state before turn %d: %w", played[0].turn.GetTurn(), err)
	}
	for _, first := range played {
		game.Step(first.turn)
		if second := game.Save(); !bytes.Equal(first.state, second) {
			return &SyncError{Turn: first.turn.GetTurn(), First: first.state, Second: second}
		}
	}
	return nil
}
