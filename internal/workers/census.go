package workers

import (
	"cmp"
	"slices"

	"github.com/douki/douki/internal/schema"
)

// Worker is what an operator sees of one that is connected.
type Worker struct {
	Game    string `json:"game"`
	Version string `json:"version"`
	// Active is set if its version is the published one.
	Active  bool `json:"active"`
	Matches int  `json:"matches"`
	Silent  bool `json:"silent,omitempty"`
}

// Workers lists this node's, by game and version.
func (h *Hub) Workers() []Worker {
	h.mu.Lock()
	defer h.mu.Unlock()
	list, active := []Worker{}, h.published.Load().active
	for _, held := range h.versions {
		v := held.Value()
		if v == nil {
			continue
		}
		for _, c := range v.connections() {
			list = append(list, Worker{v.game, v.version, active[v.game] == v, int(c.load.Load()), c.silent.Load()})
		}
	}
	slices.SortStableFunc(list, func(a, b Worker) int { return cmp.Or(cmp.Compare(a.Game, b.Game), cmp.Compare(a.Version, b.Version)) })
	return list
}

// Schema is that of the active game which has this name or this preset, or nil.
func (h *Hub) Schema(game, preset string) *schema.Schema {
	if v := h.owner(game, preset); v != nil {
		return v.schema
	}
	return nil
}
