package smooth

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

const (
	// syncTestDepth is how many turns a sync test goes back, and so how often it repeats each one.
	syncTestDepth  = 8
	maxDifferences = 20
)

// SyncError names the first turn that gave two different states.
type SyncError struct {
	Turn          uint32
	First, Second []byte // What Save gave after that turn, each time.
	// Differences say how the second differs from the first: by field if the state is declared, or else by byte.
	Differences []string
}

// Error says where the two states part, and what usually causes that.
func (e *SyncError) Error() string {
	return fmt.Sprintf("turn %d is not deterministic: played again, its state has\n  %s\n"+
		"look for private randomness, map order, a clock, or state that is not saved", e.Turn, strings.Join(e.Differences, "\n  "))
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
			return &SyncError{first.turn.GetTurn(), first.state, second, schema.Diff(declarationOf(game), second, first.state, maxDifferences)}
		}
	}
	return nil
}

// declarationOf gives nil unless the game embeds a declared state.
func declarationOf(game Game) *schema.Message {
	if state, ok := game.(schema.Value); ok {
		return state.Declaration()
	}
	return nil
}
