// Royale is a battle royale for teams of two: a Nakama plugin with a Tiled map, cover, stealth, a shrinking zone and a kill feed.
// docs/world.md walks through it.
package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/match"
)

// InitModule is what Nakama calls at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer, match.WithGame("royale", newRoyale))
	return err
}

// main never runs; a plugin needs it only for `go build ./...`.
func main() {}
