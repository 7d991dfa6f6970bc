package main

import (
	"strconv"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
)

// Delve sends a player into a dungeon of their own.
func (zone) Delve(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	return nil, m.Travel(p.Slot, game.Destination{Preset: "dungeon", Zone: "dungeon-" + p.UserID})
}

func (zone) Returned(m *game.Match, p game.Player, from game.Return) {
	game.PlayerState[generated.Hero](m, p.Slot).News = from.Preset + ": " + from.Cause
}

// Expired sends what was left in a dungeon to the town.
func (zone) Expired(m *game.Match) {
	_ = m.Send(game.Mail{Zone: "town", Data: []byte(strconv.Itoa(len(m.World.Entities())))})
}
