package workers

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/wire/worker"
)

// followInterval is how soon a node hears of what another has published.
const followInterval = 500 * time.Millisecond

// published is the active version of each game. It is replaced, and never changed.
type published struct {
	list   []*Version // In the order of their activation.
	active map[string]*Version
	maps   tiled.Maps
}

func (h *Hub) publish(list []*Version) {
	p, presets := h.combine(list)
	if before := h.published.Load(); before != nil && h.Development {
		h.edits.follow(before.active, p.active)
	}
	h.published.Store(p)
	h.presets.Store(&presets)
}

// combine adds the operator's presets and maps to those of some versions.
func (h *Hub) combine(list []*Version) (*published, parser.Presets) {
	p, presets := &published{list, map[string]*Version{}, tiled.Maps{}}, parser.Presets{}
	for _, v := range list {
		p.active[v.game], presets = v, presets.With(v.presets)
		maps.Copy(p.maps, v.maps)
	}
	maps.Copy(p.maps, h.Maps)
	return p, presets.With(h.Presets)
}

// Follow keeps this node's games those that are published, until ctx ends.
func (h *Hub) Follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for failed := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		_, err := h.Refresh(ctx)
		if err != nil && !failed {
			h.Log.Warn("Douki cannot read the published games: %v", err)
		}
		failed = err != nil
	}
}

// Refresh does that once, and gives the releases.
func (h *Hub) Refresh(ctx context.Context) ([]store.Release, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	h.refreshing.Lock()
	defer h.refreshing.Unlock()
	releases, err := h.Store.Releases(ctx)
	if err != nil {
		return nil, err
	}
	var list []*Version
	for i, r := range releases {
		if len(releasesOf(r.Game, releases[i+1:])) > 0 {
			continue
		}
		// A game that this node cannot read stays as it was here, and holds no other back.
		v, cause := h.load(ctx, id{r.Game, r.Version})
		if v == nil {
			v, err = h.published.Load().active[r.Game], cause
		}
		if v != nil {
			list = append(list, v)
		}
	}
	if !slices.Equal(list, h.published.Load().list) {
		h.publish(list)
	}
	return releases, err
}

func releasesOf(game string, all []store.Release) []store.Release {
	return slices.DeleteFunc(slices.Clone(all), func(r store.Release) bool { return r.Game != game })
}

// Activate makes a version the one that every node runs. With none named, that is the game's newest.
func (h *Hub) Activate(ctx context.Context, game, version string) error {
	releases, err := h.Refresh(ctx)
	if releases == nil && err != nil {
		return err
	}
	registered, err := h.Store.GameVersions(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(registered, func(v store.GameVersion) bool { return v.Game == game && (v.Version == version || version == "") })
	if i < 0 {
		return failure.New(failure.NotFound, "no worker has registered the version %q of the game %q; start one first", version, game)
	}
	var last store.Release
	if own := releasesOf(game, releases); len(own) > 0 {
		last = own[len(own)-1]
	}
	next := id{game, registered[i].Version}
	if last.Version == next.version && !h.isShadowed(game) {
		return nil
	}
	return h.change(ctx, next, func(v *Version) (bool, error) {
		if err := h.checkZones(ctx, v); err != nil {
			return false, err
		}
		return h.Store.Release(ctx, game, next.version, last.ID)
	})
}

// isShadowed reports whether a later game has taken a name of this one's, as it may in development.
func (h *Hub) isShadowed(game string) bool {
	p := h.published.Load()
	i := slices.Index(p.list, p.active[game])
	return i >= 0 && slices.ContainsFunc(p.list[i+1:], func(later *Version) bool { return clash(p.list[i], later.presets, later.maps) != "" })
}

// Back takes a game's last activation back. The zones that only that version could wake do not hinder it, and stay stored.
func (h *Hub) Back(ctx context.Context, game string) error {
	releases, err := h.Refresh(ctx)
	if releases == nil && err != nil {
		return err
	}
	own := releasesOf(game, releases)
	if len(own) < 2 {
		return failure.New(failure.FailedPrecondition, "the game %q has no earlier version to go back to", game)
	}
	return h.change(ctx, id{game, own[len(own)-2].Version}, func(*Version) (bool, error) { return h.Store.TakeBack(ctx, own[len(own)-1].ID) })
}

func (h *Hub) change(ctx context.Context, to id, write func(*Version) (done bool, _ error)) error {
	next, err := h.load(ctx, to)
	if next == nil {
		return failure.New(failure.FailedPrecondition, "this node cannot read the version %s: %v", to.version, err)
	}
	if err := h.check(ctx, next); err != nil {
		return err
	}
	if done, err := write(next); err != nil {
		return err
	} else if !done {
		return failure.New(failure.Unavailable, "another version of %q was published at the same moment; look, and try again", to.game)
	}
	_, _ = h.Refresh(ctx) // Follow does it again.
	return nil
}

func (h *Hub) check(ctx context.Context, next *Version) error {
	p := h.published.Load()
	if active := p.active[next.game]; active != nil && (active.stores() || h.IsPlayed(next.game)) {
		earlier, err := h.releasedSchemas(ctx, next.game)
		if err != nil {
			return err
		}
		if err := next.reads(append(earlier, active.schema)...); err != nil {
			return failure.New(failure.FailedPrecondition, "version %s cannot read the state of version %s, which plays on: %v", next.version, active.version, err)
		}
	}
	if name := clash(next, h.Presets, h.Maps); name != "" {
		return failure.New(failure.FailedPrecondition, "the server's own settings have another %s; rename one of the two", name)
	}
	for _, other := range p.list {
		// A developer's server sees many games come and go, and the latest wins.
		if name := clash(next, other.presets, other.maps); name != "" && other.game != next.game && !h.Development {
			return failure.New(failure.FailedPrecondition, "the game %q has another %s; rename one of the two", other.game, name)
		}
	}
	return nil
}

// releasedSchemas are those of a game's activations, oldest first, but for any that this node cannot read.
func (h *Hub) releasedSchemas(ctx context.Context, game string) (list []*schema.Schema, _ error) {
	releases, err := h.Store.Releases(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range releasesOf(game, releases) {
		if v := h.known(id{game, r.Version}); v != nil {
			list = append(list, v.schema)
			continue
		}
		data, err := h.Store.GameHello(ctx, game, r.Version) // Loading it would also prepare its maps.
		if err != nil {
			return nil, err
		}
		hello := new(worker.Hello)
		if proto.Unmarshal(data, hello) != nil {
			continue
		}
		if s, err := schema.Load(hello.Schema); err == nil {
			list = append(list, s)
		}
	}
	return list, nil
}

// clash names a preset or a map that would mean two things.
func clash(v *Version, presets parser.Presets, others tiled.Maps) string {
	for _, preset := range v.ownPresets() {
		if _, taken := presets.Added()[preset.Preset]; taken {
			return "preset called " + parser.Quote(preset.Preset)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.maps)) {
		if other := others[name]; other != nil && !reflect.DeepEqual(other.Walls.Walls(), v.maps[name].Walls.Walls()) {
			return "map called " + parser.Quote(name)
		}
	}
	return ""
}

// Listing is a game, as douki_publish gives it.
type Listing struct {
	Name     string          `json:"name"`
	Active   string          `json:"active"`
	Previous string          `json:"previous"`
	Versions []ListedVersion `json:"versions"`
}

// ListedVersion has the number of this node's workers, and whether a match of this node needs them, or may go back to them.
type ListedVersion struct {
	Version      string    `json:"version"`
	RegisteredAt time.Time `json:"registered_at"`
	Workers      int       `json:"workers"`
	InUse        bool      `json:"in_use"`
}

// List gives every game that a worker has registered, by name.
func (h *Hub) List(ctx context.Context) ([]Listing, error) {
	releases, err := h.Store.Releases(ctx)
	if err != nil {
		return nil, err
	}
	registered, err := h.Store.GameVersions(ctx)
	games := map[string]Listing{}
	for _, r := range registered {
		listed := ListedVersion{Version: r.Version, RegisteredAt: r.RegisteredAt, InUse: h.IsKept(r.Version)}
		if v := h.known(id{r.Game, r.Version}); v != nil {
			listed.Workers = len(v.connections())
			listed.InUse = listed.InUse || h.edits.isLastGood(v) || slices.ContainsFunc(v.connections(), func(c *connection) bool { return c.load.Load() > 0 })
		}
		games[r.Game] = Listing{Name: r.Game, Versions: append(games[r.Game].Versions, listed)}
	}
	list := []Listing{}
	for _, name := range slices.Sorted(maps.Keys(games)) {
		g := games[name]
		for _, r := range releasesOf(name, releases) {
			g.Previous, g.Active = g.Active, r.Version
		}
		list = append(list, g)
	}
	return list, err
}
