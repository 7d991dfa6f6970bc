package api

import (
	"context"
	"encoding/json"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/store"
)

// rematch is douki_rematch. The players' calls meet as finds do, since they all arrive at the same config.
func (a *API) rematch(ctx context.Context, c Call) (cluster.Address, error) {
	var request placed
	key, err := c.decodeKeyed(&request)
	if err != nil {
		return cluster.Address{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	if a.isPlayedHere(ctx, key, c.UserID) {
		return cluster.Address{}, errStillPlayed
	}
	var page store.Page
	err = a.pages.pass(ctx, c.UserID, func() (err error) {
		page, err = a.storedPage(ctx, key, store.Reader{UserID: c.UserID}, "")
		return err
	})
	if err != nil {
		return cluster.Address{}, err
	}
	parsed, err := a.rematchConfig(key, page)
	switch {
	case err != nil:
		return cluster.Address{}, failure.New(failure.FailedPrecondition, "the match's config no longer holds on this server: %v", err)
	case c.UserID != "" && !parsed.MayPlay(c.UserID):
		return cluster.Address{}, failure.New(failure.PermissionDenied, "a rematch is for those who started the match")
	case !parsed.AllowsRematch():
		return cluster.Address{}, failure.New(failure.FailedPrecondition, "rematch: the preset %q has it off", parsed.Preset)
	case parsed.Zone != "":
		return cluster.Address{}, failure.New(failure.InvalidArgument, "zone: there is one match of each zone, so ask douki_find for it")
	}
	return a.node.Find(ctx, cluster.Search{Config: parsed.Unrated(), UserID: c.UserID, AnyNode: request.AnyNode, Rematch: true})
}

// offer is douki_offer. With no offer, its answer is empty.
func (a *API) offer(ctx context.Context, c Call) (cluster.Offer, error) {
	var request struct {
		keyed
		Decline bool `json:"decline"`
	}
	key, err := c.decodeKeyed(&request)
	if err != nil {
		return cluster.Offer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StorageTimeout)
	defer cancel()
	offer, err := a.node.Offer(ctx, key, c.UserID, request.Decline)
	if failure.Is(err, failure.NotFound) {
		return offer, nil
	}
	return offer, err
}

func (a *API) rematchConfig(key string, page store.Page) (config.Match, error) {
	var patch map[string]any
	if err := json.Unmarshal([]byte(page.Label), &patch); err != nil {
		return config.Match{}, err
	}
	var seats []config.Seat
	for _, who := range page.Start.Players {
		seats = append(seats, config.Seat{UserID: who.UserId, Team: who.Team, Data: who.Data})
	}
	patch["seats"], patch["rematch_of"] = seats, key
	return a.node.Settings.Presets.Parse([]byte(config.Encode(patch)))
}
