package store

import (
	"slices"
	"testing"

	"github.com/douki/douki/internal/config"
)

func TestAZoneIsDueByItsOwnExpiryOrItsPresetsOrTheOneItLastHad(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	add := func(name, preset string, stored int, own *int) {
		label := config.Match{Preset: preset, Zone: name, ExpireSec: stored}.Label(name, config.Status{})
		must(t, s.AddZone(t.Context(), name, name, true, label, []byte("state"), own))
	}
	add("instance", "dungeon", 60, nil)
	add("town", "town", 0, nil)
	add("brief", "town", 60, new(60))
	add("kept", "dungeon", 0, new(0))
	d.run(`UPDATE douki_matches SET since = now() - interval '1 hour'`)

	for _, c := range []struct {
		presets map[string]int
		want    []string
	}{
		{map[string]int{"dungeon": 60, "town": 0}, []string{"brief", "instance"}},
		{map[string]int{"dungeon": 0, "town": 0}, []string{"brief"}},
		{map[string]int{"dungeon": 7200, "town": 60}, []string{"brief", "town"}},
		{map[string]int{"town": 0}, []string{"brief", "instance"}},
	} {
		due, err := s.DueZones(t.Context(), c.presets, 8)
		must(t, err)
		if slices.Sort(due); !slices.Equal(due, c.want) {
			t.Errorf("with %v, %v are due, want %v", c.presets, due, c.want)
		}
	}
}
