package gametest_test

import (
	"errors"
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// fairPlay is the rules of a lockstep game, which has no world.
type fairPlay struct{}

func (fairPlay) Start(*game.Match) {}

func (fairPlay) CheckOp(_ *game.Match, _ wire.Slot, op []byte) error {
	if string(op) == "reveal map" {
		return errors.New("no cheat codes")
	}
	return nil
}

func Example() {
	m := gametest.New(fairPlay{}, `{"preset": "moba", "min_players": 1}`)
	ann := m.Join("ann")
	ann.Input(1, []byte("reveal map"))
	ann.Input(1, []byte("scout"))
	m.Tick(1)
	fmt.Println(gametest.Received[*wire.Refusal](ann)[0].Code)
	fmt.Printf("%s\n", gametest.Received[*wire.Turns](ann)[0].Turns[0].Inputs[0].Ops)
	// Output:
	// not_allowed
	// [scout]
}
