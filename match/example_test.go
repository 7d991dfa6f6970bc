package match_test

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/match"
)

// InitModule stands for the function of that name in a studio's plugin.
var InitModule func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, runtime.Initializer) error

type walkover struct{}

func (walkover) Start(m *game.Match) { m.End([]byte("everyone wins")) }

func ExampleRegister() {
	InitModule = func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
		_, err := match.Register(ctx, logger, db, nk, initializer,
			match.WithGame("walkover", func() match.Game { return walkover{} }),
			match.OnResult(func(_ context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, outcome match.Outcome) error {
				logger.Info("%d players: %s", len(outcome.Players), outcome.Result)
				return nil
			}),
		)
		return err
	}
}

func ExampleNode_FloodGuard() {
	InitModule = func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
		node, err := match.Register(ctx, logger, db, nk, initializer)
		if err != nil {
			return err
		}
		return initializer.RegisterBeforeRt("MatchDataSend",
			func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, in *rtapi.Envelope) (*rtapi.Envelope, error) {
				logger.Debug("op code %d", in.GetMatchDataSend().GetOpCode())
				return node.FloodGuard(ctx, logger, db, nk, in)
			})
	}
}
