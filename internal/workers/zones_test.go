package workers

import (
	"context"
	"strings"
	"testing"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// shelf has one version to activate, and some zones.
type shelf struct {
	Store
	releases []store.Release
	next     id
	zones    []journal.Saved
}

func (s *shelf) Releases(context.Context) ([]store.Release, error) { return s.releases, nil }

func (s *shelf) SampleZones(context.Context, int) ([]journal.Saved, error) { return s.zones, nil }

func (s *shelf) GameVersions(context.Context) ([]store.GameVersion, error) {
	return []store.GameVersion{{Game: s.next.game, Version: s.next.version}}, nil
}

func (s *shelf) Release(_ context.Context, game, version string, _ int64) (bool, error) {
	s.releases = append(s.releases, store.Release{Game: game, Version: version})
	return true, nil
}

func TestAVersionThatWouldStrandAStoredZoneIsNotActivated(t *testing.T) {
	const town = "town: {preset: mmo, zone: town, durable: true, characters: true, world: {map: yard}}"
	for name, c := range map[string]struct{ presets, mapName, want string }{
		"the map is renamed in the preset too": {strings.Replace(town, "yard", "garden", 1), "garden", ""},
		"the preset is gone":                   {"other: {preset: mmo}", "yard", ""},
		"the preset and its map are gone":      {"other: {preset: mmo}", "garden", `zone "town": world.map: "yard" is not a map`},
		"characters are turned off":            {strings.Replace(town, "characters: true", "characters: false", 1), "yard", `zone "town" cannot follow`},
	} {
		t.Run(name, func(t *testing.T) {
			h, s := New(Options{}), new(shelf)
			h.Store, h.IsPlayed = s, func(string) bool { return false }
			activate := func(presets, mapName string) error {
				hello := helloOf(presets)
				hello.Files[1].Path = "maps/" + mapName + ".tmj"
				s.next, _, _ = identify(hello)
				if _, err := h.learn(s.next, hello); err != nil {
					t.Fatal(err)
				}
				return h.Activate(t.Context(), s.next.game, "")
			}
			if err := activate(town, "yard"); err != nil {
				t.Fatal(err)
			}
			stored, _ := h.AllPresets().Named("town")
			s.zones = []journal.Saved{{State: journal.Checkpoint{Config: journal.StoreConfig(stored)}.Encode()}, {State: []byte("damaged")}}

			err := activate(c.presets, c.mapName)
			if isActive := len(s.releases) == 2; isActive != (c.want == "") || (err == nil) != isActive || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v and %d releases, want %q", err, len(s.releases), c.want)
			}
		})
	}
}
