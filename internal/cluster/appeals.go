package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/ladder"
	"github.com/douki/douki/internal/referee"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire"
)

// Judge takes a referee's verdict on the replay of an unjudged match, and rates the match if that stands.
func (n *Node) Judge(ctx context.Context, key string, v ladder.Verdict) error {
	err := n.Ladders.Judge(ctx, key, v)
	switch _, refused := errors.AsType[*failure.Error](err); {
	case errors.Is(err, store.ErrNotFound):
		return failure.New(failure.NotFound, "the match does not wait for a verdict")
	case refused:
		n.Log.With(telemetry.Fields{"key": key}).Warn("Douki refuses a verdict on a replay: %v", err)
		return err
	case err != nil:
		return n.StorageFailure(key, err)
	}
	n.EndCalls.CallFor(ctx, key)
	return nil
}

// hearAppeals has the referees in the plugin judge the replays that wait for them, one at a time, until ctx ends.
func (n *Node) hearAppeals(ctx context.Context) {
	const interval = 2 * time.Second
	for len(n.Studio.Referees) > 0 && ctx.Err() == nil {
		time.Sleep(interval)
		for _, id := range slices.Sorted(maps.Keys(n.Studio.Referees)) {
			for {
				key, _ := n.Ladders.Store.TakeAppeal(ctx, id, ladder.AppealLease) // The heartbeat reports an outage.
				if key == "" {
					break
				}
				if v, err := n.playReplay(ctx, key, n.Studio.Referees[id]); err != nil {
					n.Log.With(telemetry.Fields{"key": key}).Warn("Douki cannot judge a replay: %v", err)
				} else {
					_ = n.Judge(ctx, key, v) // It has logged why.
				}
			}
		}
	}
}

func (n *Node) playReplay(ctx context.Context, key string, newGame host.NewReferee) (ladder.Verdict, error) {
	var game *referee.Simulation
	for cursor, more := "", true; more; more = cursor != "" {
		var turns wire.Turns
		page, err := n.Store.Replay(ctx, key, store.Reader{}, cursor)
		if err == nil {
			cursor, err = page.Cursor, wire.Protobuf.Unmarshal(page.Turns, &turns)
		}
		if err == nil && game == nil {
			game, err = referee.Begin(newGame, page.Start, page.Label)
		}
		if err == nil {
			err = game.PlayOut(turns.Turns)
		}
		if err != nil {
			return ladder.Verdict{}, err
		}
		if result, over := game.Result(); over {
			return ladder.Verdict{Result: &result, Places: game.Places()}, nil
		}
	}
	return ladder.Verdict{}, nil
}
