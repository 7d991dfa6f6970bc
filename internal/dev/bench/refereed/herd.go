package main

import (
	"encoding/json"
	"strconv"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

const monsters, turnTicks = 5000, 50

// herd is monsters that all walk, so that no save is like the last.
type herd struct{ IDs []wire.EntityID }

func (h *herd) Start(m *game.Match) {
	low, high := m.World.Bounds()
	for range monsters {
		id, err := m.World.Spawn(1, game.Point{X: m.Rand.Between(low.X, high.X), Y: m.Rand.Between(low.Y, high.Y)}, []byte("hp=100"))
		if err != nil {
			panic(err)
		}
		h.IDs = append(h.IDs, id)
	}
}

func (h *herd) Tick(m *game.Match) {
	for i, id := range h.IDs {
		if m.Tick == 1 || (m.Tick+uint32(i))%turnTicks == 0 {
			_ = m.World.Steer(id, m.Rand.Between(-700, 700), m.Rand.Between(-700, 700)) // None is ever removed.
		}
	}
}

func (h *herd) Save(*game.Match) ([]byte, error)       { return json.Marshal(h) }
func (h *herd) Load(_ *game.Match, state []byte) error { return json.Unmarshal(state, h) }

// still is as many things as the tag `things` says, of which one moves.
type still struct{ mover wire.EntityID }

func (s *still) Start(m *game.Match) {
	low, high := m.World.Bounds()
	count, _ := strconv.Atoi(m.Tags["things"])
	for i := range count {
		id, err := m.World.Spawn(1, game.Point{X: m.Rand.Between(low.X, high.X), Y: m.Rand.Between(low.Y, high.Y)}, []byte("hp=100"))
		if err != nil {
			panic(err)
		}
		if i == count/2 {
			s.mover = id
		}
	}
}

func (s *still) Tick(m *game.Match) {
	_ = m.World.Teleport(s.mover, game.Point{X: int32(m.Tick % 200), Y: 100})
}

func (*still) Save(*game.Match) ([]byte, error) { return nil, nil }
func (*still) Load(*game.Match, []byte) error   { return nil }
