package api

import (
	"context"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
)

// directory is the RPCs that look for a match which exists already.
type directory struct{ matches *cluster.Directory }

// rejoin is douki_rejoin. With no match, its answer is empty.
func (d directory) rejoin(ctx context.Context, c Call) (any, error) {
	var request struct {
		AnyNode bool `json:"any_node"`
	}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	if c.UserID == "" {
		return nil, failure.New(failure.InvalidArgument, "douki_rejoin finds the caller's match, so it needs a user's session")
	}
	found, err := d.matches.Rejoin(ctx, c.UserID, request.AnyNode)
	if found.Key == "" {
		return struct{}{}, err
	}
	return found, err
}

type publicList struct {
	Matches []cluster.PublicMatch `json:"matches"`
}

// public is douki_public.
func (d directory) public(ctx context.Context, c Call) (publicList, error) {
	var request struct {
		Preset string `json:"preset"`
	}
	if err := c.decode(&request); err != nil {
		return publicList{}, err
	}
	return publicList{d.matches.Public(ctx, parser.Fold(request.Preset))}, nil
}

// watch is douki_watch.
func (d directory) watch(ctx context.Context, c Call) (cluster.Address, error) {
	key, err := c.decodeKeyed(new(keyed))
	if err != nil {
		return cluster.Address{}, err
	}
	return d.matches.Watch(ctx, key, c.UserID)
}
