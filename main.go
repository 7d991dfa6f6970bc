// Douki is the plugin that a Nakama server loads as douki.so. To add a game's own rules,
// write a plugin like this one and pass options to match.Register.
package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/match"
	"github.com/douki/douki/match/playground"
)

// InitModule is what Nakama calls in every Go plugin at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer, playground.Option())
	return err
}

// main never runs. It lets `go build ./...` and `go vet` treat the plugin like any other package.
func main() {}
