// Ballbattle is an eat-and-grow arena: a Nakama plugin that is Douki plus one game's rules.
// `make ballbattle` lets bots play it.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/match"
)

// name is that of the game and of its leaderboard.
const name = "ballbattle"

// InitModule is what Nakama calls at start-up.
func InitModule(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, initializer runtime.Initializer) error {
	const serverWritesOnly, ranked = true, true
	if err := nk.LeaderboardCreate(ctx, name, serverWritesOnly, "desc", "best", "", nil, ranked); err != nil {
		return fmt.Errorf("creating the leaderboard: %w", err)
	}
	_, err := match.Register(ctx, logger, db, nk, initializer,
		match.WithGame(name, newArena),
		match.OnEnd(writeScores),
	)
	return err
}

// writeScores is safe to repeat, since the leaderboard keeps each player's best.
func writeScores(ctx context.Context, _ runtime.Logger, _ *sql.DB, nk runtime.NakamaModule, ending game.Ending) error {
	if ending.DecidedBy != "rules" {
		return nil
	}
	var scores []score
	if err := json.Unmarshal(ending.Result, &scores); err != nil {
		return err
	}
	var errs []error
	for _, s := range scores {
		_, err := nk.LeaderboardRecordWrite(ctx, name, s.UserID, s.Username, int64(s.Mass), 0, nil, nil)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// main never runs; a plugin needs it only for `go build ./...`.
func main() {}
