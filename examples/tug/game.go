package main

import (
	"github.com/douki/douki/examples/tug/generated"
	"github.com/douki/douki/wire"
)

// goal is how far a side must pull the rope to win.
const goal = 20

type tug struct{ generated.Tug }

// Step lets odd slots pull the rope to the left, and even ones to the right.
func (g *tug) Step(turn *wire.Turn) {
	for slot, op := range generated.Ops(turn) {
		if _, pulls := op.(*generated.Pull); pulls && g.winner() == "" {
			side := 1 - 2*int32(slot%2)
			g.Rope += side * g.Dice.Between(1, 6)
		}
	}
}

func (g *tug) winner() string {
	switch {
	case g.Rope <= -goal:
		return "left"
	case g.Rope >= goal:
		return "right"
	}
	return ""
}
