// A studio's own plugin, in a module of its own: the first player to arrive wins.
package main

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/match"
)

type race struct{}

func (race) Start(*game.Match) {}

func (race) Joined(m *game.Match, winner game.Player) { m.End([]byte(winner.Username)) }

func logEnding(_ context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, ending game.Ending) error {
	logger.Info("%s: %s, by the rules: %v", ending.Key, ending.Result, ending.DecidedBy == "rules")
	return nil
}

func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	_, err := match.Register(ctx, logger, db, nk, initializer,
		match.WithGame("race", func() match.Game { return race{} }), match.OnEnd(logEnding))
	return err
}
