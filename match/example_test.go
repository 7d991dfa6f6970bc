package match_test

import (
	"context"
	"database/sql"

	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/match"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// InitModule stands for the function of that name in a studio's plugin.
var InitModule func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, runtime.Initializer) error

type walkover struct{}

func (walkover) Start(m *game.Match) { m.End([]byte("everyone wins")) }

func ExampleRegister() {
	InitModule = func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
		_, err := match.Register(ctx, logger, db, nk, initializer,
			match.WithGame("walkover", func() match.Game { return walkover{} }),
			match.OnEnd(func(_ context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, ending game.Ending) error {
				logger.Info("%d players: %s", len(ending.Players), ending.Result)
				return nil
			}),
		)
		return err
	}
}

// These stand for a studio's own code.
var (
	newChess func(*wire.Start) smooth.Referee
	deckOf   func(userID string) string
)

func ExampleWithReferee() {
	InitModule = func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
		_, err := match.Register(ctx, logger, db, nk, initializer,
			match.WithReferee("chess", func(start *wire.Start, _ string) smooth.Referee { return newChess(start) }),
			match.WithSeats(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, matched match.Matched) ([]match.Seat, error) {
				for i, seat := range matched.Seats {
					matched.Seats[i].Data = deckOf(seat.UserID)
				}
				return matched.Seats, nil
			}),
			match.OnEnd(func(_ context.Context, logger runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, ending game.Ending) error {
				logger.Info("%s ended %s, decided by %s", ending.Key, ending.Reason, ending.DecidedBy)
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
