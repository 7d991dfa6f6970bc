// Package skirmish is a lockstep game with one declaration, and the same step in Go, TypeScript and C#. It uses what is
// easiest to get differently: 64-bit numbers, and a walk over string keys that UTF-8 and UTF-16 order differently.
package skirmish

import (
	"slices"

	"github.com/douki/douki/fixed"
	"github.com/douki/douki/internal/dev/skirmish/generated"
	"github.com/douki/douki/wire"
)

// Tag is in the label of a match in which bots play this game.
const Tag = "skirmish"

// Game is the declared state and its step.
type Game struct{ generated.Battle }

// New begins one.
func New(start *wire.Start) *Game {
	g := new(Game)
	g.Dice.Seed = start.Seed
	return g
}

// Step plays a turn.
func (g *Game) Step(turn *wire.Turn) {
	for slot, op := range generated.Ops(turn) {
		switch op := op.(type) {
		case *generated.Recruit:
			g.Recruits++
			g.Units = append(g.Units, generated.Unit{ID: g.Recruits, Owner: slot, Speed: fixed.Half, Health: 100})
			*g.Fame.At(op.Banner) += 1 << 53
		case *generated.March:
			for i := range g.Units {
				if unit := &g.Units[i]; unit.Owner == slot {
					unit.Goal = op.To
				}
			}
		}
	}
	for i := range g.Units {
		unit := &g.Units[i]
		unit.At = unit.At.Toward(unit.Goal, unit.Speed)
		unit.Health -= int32(g.Dice.Below(3))
		if unit.Stance = generated.StanceMarching; unit.At == unit.Goal {
			unit.Stance = generated.StanceResting
		}
	}
	g.Units = slices.DeleteFunc(g.Units, func(unit generated.Unit) bool { return unit.Health <= 0 })
	for _, fame := range g.Fame.All() {
		*fame += int64(g.Dice.Below(1000))
	}
}

// Corrupt changes the state as a bug would.
func (g *Game) Corrupt() { g.Recruits++ }

// Order gives a bot's nth op.
func Order(n int) []byte {
	if n%2 == 0 {
		return generated.Recruit{Banner: []string{"😀", "～", "a"}[n%3]}.Op()
	}
	return generated.March{To: fixed.Vec{X: fixed.Int(int32(n % 7)), Y: fixed.Int(int32(-n % 5))}}.Op()
}
