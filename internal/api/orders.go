package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

// loggedActions change something. Posts and mail are left out, since server code sends them as a part of play.
var loggedActions = []string{cluster.End, cluster.Remove, "void", "erase", "ban", "unban", "move", "delete_zone", "drain", "undrain", "revoke"}

// log follows an action, whether or not it succeeded.
func (a actions) log(caller Caller, request adminRequest, err error) {
	if !slices.Contains(loggedActions, request.Action) {
		return
	}
	if request.Action == "erase" {
		request.UserID = "" // Or the log would keep what was to be forgotten.
	}
	fields := telemetry.Fields{"action": request.Action, "by": cmp.Or(caller.Operator, "the HTTP key")}
	for name, value := range map[string]string{"key": request.Key, "user_id": request.UserID, "zone": request.Zone, "preset": request.Preset, "node": request.Node} {
		if value != "" {
			fields[name] = value
		}
	}
	if err != nil {
		a.node.Log.With(fields).Warn("Douki's operator: %s failed: %v", request.Action, err)
	} else {
		a.node.Log.With(fields).Info("Douki's operator: %s", request.Action)
	}
}

// setBanned is Nakama's own ban, which every node then carries out.
func (a actions) setBanned(ctx context.Context, typed string, banned bool) error {
	userID, err := parseUserID(typed)
	if err != nil {
		return err
	}
	change := a.node.Nakama.UsersUnbanId
	if banned {
		change = a.node.Nakama.UsersBanId
	}
	users, err := a.node.Nakama.UsersGetId(ctx, []string{userID}, nil)
	if err == nil && len(users) == 0 {
		return failure.New(failure.NotFound, "user_id: the user %s is unknown", userID)
	}
	if err == nil {
		err = change(ctx, []string{userID})
	}
	if err != nil {
		return a.node.StorageFailure("", err)
	}
	return nil
}

func (a actions) revoke(ctx context.Context, typed string) error {
	key, err := (keyed{typed}).key()
	if err != nil {
		return err
	}
	switch err := a.catalog.Revoke(ctx, key); {
	case errors.Is(err, store.ErrNotFound):
		return failure.New(failure.NotFound, "no replay has the key %.40q", key)
	case err != nil:
		return a.node.StorageFailure(key, err)
	}
	return nil
}
