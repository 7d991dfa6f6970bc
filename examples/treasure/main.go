// Treasure is a small plugin to copy: Douki, and rules by which the first player to reach a chest wins.
package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/match"
)

// InitModule is what Nakama calls at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer,
		match.WithGame("treasure", func() match.Game { return new(treasure) }),
	)
	return err
}

const kindChest = 1

type treasure struct{ chest game.Point }

var _ game.Ticker = new(treasure)

func (t *treasure) Start(m *game.Match) {
	t.chest = game.Point{X: 500 + int32(m.Rand.Below(500))}
	if _, err := m.World.Spawn(kindChest, t.chest, nil); err != nil {
		panic(err)
	}
}

func (t *treasure) Tick(m *game.Match) {
	for _, e := range m.World.Within(t.chest, 50) {
		if e.Slot != 0 {
			m.End(fmt.Appendf(nil, "slot %d found the chest", e.Slot))
		}
	}
}

// main never runs; a plugin needs it only for `go build ./...`.
func main() {}
