// Worldgames is a plugin with the games that the world's end-to-end tests need.
package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/cases"
	"github.com/douki/douki/internal/dev/stall"
	"github.com/douki/douki/match"
)

// fragile panics on the event "crash".
type fragile struct{}

func (fragile) Start(*game.Match) {}

func (fragile) AllowEvent(_ *game.Match, _ game.Entity, data []byte) bool {
	if string(data) == "crash" {
		panic("the fragile game broke")
	}
	return true
}

// horde has 5,000 monsters that keep walking.
type horde struct{}

func (horde) Start(m *game.Match) {
	least, greatest := m.World.Bounds()
	for range 5000 {
		at := game.Point{X: m.Rand.Between(least.X, greatest.X), Y: m.Rand.Between(least.Y, greatest.Y)}
		id, err := m.World.Spawn(1, at, []byte{100})
		if err == nil {
			err = m.World.Steer(id, m.Rand.Between(-1000, 1000), m.Rand.Between(-1000, 1000))
		}
		if err != nil {
			panic(err)
		}
	}
}

// relic keeps characters as plain bytes.
type relic struct{}

func (relic) Start(*game.Match) {}

func (relic) Save(*game.Match) ([]byte, error) { return nil, nil }

func (relic) Load(*game.Match, []byte) error { return nil }

func (relic) NewCharacter(game.Player) []byte { return []byte("old") }

// InitModule is what Nakama calls at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	if err := nk.LeaderboardCreate(ctx, cases.Leaderboard, true, "desc", "best", "", nil, true); err != nil {
		return err
	}
	_, err := match.Register(ctx, logger, db, nk, initializer,
		match.WithGame("fragile", func() match.Game { return fragile{} }),
		match.WithGame("stall", func() match.Game { return stall.Rules{} }),
		match.WithGame("cases", func() match.Game { return cases.Rules{} }),
		match.WithGame("relic", func() match.Game { return relic{} }),
		match.WithGame("horde", func() match.Game { return horde{} }),
		match.WithGame("rollcall", func() match.Game { return new(rollCall) }),
		match.WithGame("kennel", func() match.Game { return kennel{} }),
	)
	return err
}

func main() {}
