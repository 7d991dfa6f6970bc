package api

import (
	"context"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/registry"
)

func (a *API) parseConfig(c Call) (config.Match, error) {
	settings := &a.node.Settings
	parse := settings.Presets.Parse
	if c.UserID != "" {
		if preset, err := parser.PresetOf([]byte(c.Payload)); err == nil {
			if closed := settings.CheckOpen(preset); closed != nil {
				return config.Match{}, failure.New(failure.PermissionDenied, "%v", closed)
			}
		}
		if !settings.AnyClientConfig {
			parse = settings.Presets.ParseRestricted
		}
	}
	parsed, err := parse([]byte(c.Payload))
	if err != nil {
		return parsed, failure.New(failure.InvalidArgument, "%v", err)
	}
	if c.UserID != "" {
		return parsed.Unrated(), nil
	}
	return parsed, nil
}

// create is douki_create.
func (a *API) create(ctx context.Context, c Call) (cluster.Address, error) {
	parsed, err := a.parseConfig(c)
	if err != nil {
		return cluster.Address{}, err
	}
	return a.node.Create(ctx, parsed, c.UserID, parser.AnyNode([]byte(c.Payload)))
}

// Prepare makes the match for a loop that server code has started, with a config of its own.
func (a *API) Prepare(ctx context.Context, configJSON string) (*cluster.Match, error) {
	parsed, err := a.parseConfig(Call{Payload: configJSON})
	if err != nil {
		return nil, err
	}
	identity := host.NewIdentity(parsed)
	identity.ByServer = true
	return a.node.Local.Prepare(ctx, identity, registry.Origin{})
}

// find is douki_find.
func (a *API) find(ctx context.Context, c Call) (cluster.Address, error) {
	parsed, err := a.parseConfig(c)
	switch {
	case err != nil:
		return cluster.Address{}, err
	case c.UserID != "" && !parsed.MayPlay(c.UserID):
		return cluster.Address{}, failure.New(failure.PermissionDenied, "invited: the caller is not among them, and so could not join")
	}
	return a.node.Find(ctx, cluster.Search{Config: parsed, UserID: c.UserID, AnyNode: parser.AnyNode([]byte(c.Payload))})
}

// placed is a request that names a match, and lets it be placed on another node.
type placed struct {
	keyed
	AnyNode bool `json:"any_node"`
}

// resume is douki_resume.
func (a *API) resume(ctx context.Context, c Call) (cluster.Address, error) {
	var request placed
	key, err := c.decodeKeyed(&request)
	if err != nil {
		return cluster.Address{}, err
	}
	return a.node.Resume(ctx, key, c.UserID, request.AnyNode)
}
