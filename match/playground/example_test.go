package playground_test

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/match"
	"github.com/douki/douki/match/playground"
)

func ExampleOption() {
	InitModule := func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
		_, err := match.Register(ctx, logger, db, nk, initializer, playground.Option())
		return err
	}
	_ = InitModule // Nakama calls it.
	// Output:
}
