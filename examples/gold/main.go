// Gold is lasting zones and a shop, with coins to pick up, carry, sell and mail. docs/zones.md walks through it.
package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/match"
)

// InitModule is what Nakama calls at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer, match.WithGame("gold", newZone))
	return err
}

// main never runs; a plugin needs it only for `go build ./...`.
func main() {}
