package main

import (
	"encoding/binary"

	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// goal is how far a side must pull the rope to win.
const goal = 20

// tug is the game's whole state. Odd slots pull the rope to the left, and even ones to the right.
type tug struct {
	Seed uint32
	Rope int32
}

func (g *tug) Step(turn *wire.Turn) {
	for _, input := range turn.Inputs {
		if g.winner() != "" {
			return
		}
		dice := rng.NewStream(g.Seed, 0).At(turn.Turn, input.Slot)
		pull := int32(1 + dice.Below(6))
		if input.Slot%2 == 1 {
			pull = -pull
		}
		g.Rope += pull
	}
}

func (g *tug) Save() []byte {
	state, _ := binary.Append(nil, binary.LittleEndian, g) // It cannot fail on fixed-size fields.
	return state
}

func (g *tug) Load(state []byte) error {
	_, err := binary.Decode(state, binary.LittleEndian, g)
	return err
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
