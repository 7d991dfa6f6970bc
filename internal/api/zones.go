package api

import (
	"context"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/store"
)

// maxListedSleepers is how many sleeping zones a listing names.
const maxListedSleepers = 100

type sleepers struct {
	Count  int             `json:"count"`
	Latest []store.Sleeper `json:"latest"`
}

// Mail sends server code's.
func (a *API) Mail(ctx context.Context, id string, mail game.Mail) (err error) {
	if mail.Zone = parser.Fold(mail.Zone); mail.UserID != "" {
		if mail.UserID, err = parseUserID(mail.UserID); err != nil {
			return err
		}
	}
	return a.node.Zones.SendMail(ctx, id, mail)
}

// character looks one up, after moving it if that is the action.
func (a actions) character(ctx context.Context, request adminRequest) (*cluster.Whereabouts, error) {
	userID, err := parseUserID(request.UserID)
	if err == nil && request.Action == "move" {
		err = a.node.Zones.Send(ctx, userID, game.Destination{Preset: request.Preset, Zone: request.Zone})
	}
	if err != nil {
		return nil, err
	}
	return a.node.Zones.LookUp(ctx, userID)
}

func parseUserID(typed string) (string, error) {
	id, err := uuid.FromString(typed)
	if err != nil {
		return "", failure.New(failure.InvalidArgument, "user_id: %.40q is not a user id", typed)
	}
	return id.String(), nil
}

// addStored adds to a listing what the database knows, if it answers in time.
func (a actions) addStored(ctx context.Context, answer *adminAnswer) {
	ctx, cancel := context.WithTimeout(ctx, listCallsTimeout)
	defer cancel()
	if worst, count, err := a.node.Store.FailingCalls(ctx, maxListedCalls); err == nil && count > 0 {
		answer.FailingCalls = &failingCalls{count, worst}
	}
	if worst, count, err := a.node.Store.Effects().FailingCalls(ctx, maxListedCalls); err == nil && count > 0 {
		answer.FailingEffects = &failingCalls{count, worst}
	}
	if latest, count, err := a.node.Store.Sleepers(ctx, maxListedSleepers); err == nil && count > 0 {
		answer.Sleeping = &sleepers{count, latest}
	}
}
