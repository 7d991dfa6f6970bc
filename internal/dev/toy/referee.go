package toy

import (
	"slices"

	"github.com/douki/douki/wire"
)

// The ops that mean something to a Referee.
const (
	// Finish ends the game. The result is the state after its turn.
	Finish = "finish"
	// Poison makes the game panic.
	Poison = "poison"
)

// Referee is a Game that can end.
type Referee struct {
	*Game
	result []byte
}

// NewReferee takes a size as New does.
func NewReferee(start *wire.Start, size int) *Referee { return &Referee{Game: New(start, size)} }

// Step plays a turn.
func (r *Referee) Step(turn *wire.Turn) {
	if Has(turn, Poison) {
		panic("a poisoned op")
	}
	if r.Game.Step(turn); r.result == nil && Has(turn, Finish) {
		r.result = r.Save()
	}
}

// Result gives the state after the first Finish.
func (r *Referee) Result() (result []byte, over bool) { return r.result, r.result != nil }

// Has reports whether anyone sent an op in a turn.
func Has(turn *wire.Turn, op string) bool {
	return slices.ContainsFunc(turn.Inputs, func(input *wire.SlotInput) bool {
		return slices.ContainsFunc(input.Ops, func(sent []byte) bool { return string(sent) == op })
	})
}
