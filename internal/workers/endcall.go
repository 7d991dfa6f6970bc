package workers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/douki/douki/wire/worker"
)

// EndTarget is the name under which end calls to workers wait in the database.
const EndTarget = "worker"

// owner gives the active version of the game whose rules, or else whose preset, a match has. It may be nil.
func (h *Hub) owner(game, preset string) *Version {
	p := h.published.Load()
	if v := p.active[game]; v != nil {
		return v
	}
	for _, v := range slices.Backward(p.list) {
		if _, has := v.presets.Added()[preset]; has {
			return v
		}
	}
	return nil
}

// Owns reports whether a match is of a published game.
func (h *Hub) Owns(game, preset string) bool { return h.owner(game, preset) != nil }

// CallEnded is an endcall.Target. It tells the game's active version, if its rules want to know.
func (h *Hub) CallEnded(ctx context.Context, payload []byte) error {
	var ending struct{ Game, Preset string }
	if err := json.Unmarshal(payload, &ending); err != nil {
		return err
	}
	v := h.owner(ending.Game, ending.Preset)
	if v == nil {
		// Another node may have heard of the game first.
		if releases, err := h.Refresh(ctx); releases == nil && err != nil {
			return err
		}
		v = h.owner(ending.Game, ending.Preset)
	}
	if v == nil || !slices.Contains(v.hooks, worker.Hook_HOOK_ENDED) {
		return nil
	}
	c := v.idlest()
	if c == nil {
		return fmt.Errorf("this node has no worker of the game %q", v.game)
	}
	_, err := c.requests.ask(ctx, "ended", json.RawMessage(payload))
	return err
}
