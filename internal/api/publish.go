package api

import (
	"cmp"
	"context"
	"errors"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/workers"
)

type publishAnswer struct {
	Development bool              `json:"development"`
	Games       []workers.Listing `json:"games"`
}

// publish is douki_publish.
func (a *API) publish(ctx context.Context, c Call) (answer publishAnswer, err error) {
	var request struct {
		Action, Game, Version string
		Development           bool
	}
	if err := cmp.Or(c.requireServer("douki_publish"), c.decode(&request)); err != nil {
		return answer, err
	}
	hub, game := a.node.Workers, parser.Fold(request.Game)
	if answer.Development = hub.Development; request.Development && !hub.Development {
		return answer, failure.New(failure.FailedPrecondition, "this server is not in development, so only douki publish may change its games")
	}
	switch parser.Fold(request.Action) {
	case "list":
	case "activate":
		err = hub.Activate(ctx, game, parser.Fold(request.Version))
	case "back":
		err = hub.Back(ctx, game)
	default:
		return answer, failure.New(failure.InvalidArgument, `action: %s is unknown; use "list", "activate" or "back"`, parser.Quote(request.Action))
	}
	if err == nil {
		answer.Games, err = hub.List(ctx)
	}
	if _, isOurs := errors.AsType[*failure.Error](err); err != nil && !isOurs {
		err = a.node.StorageFailure("", err)
	}
	return answer, err
}
