package parser

import (
	"fmt"
	"strings"
	"testing"
)

func TestAMapsSizeIsTheBoundsUnlessTheyWereTyped(t *testing.T) {
	read, err := parsePresets([]byte(`
vast: {preset: mmo, world: {map: plain, spawns: [[15000, 5]]}}
fenced: {preset: mmo, world: {map: plain, bounds: [-10000, -10000, 10000, 10000]}}
heir: {preset: fenced, world: {map: cave}}`), false)
	if err != nil {
		t.Fatal(err)
	}
	presets, err := read.WithMaps(map[string][4]int32{"plain": {0, 0, 20000, 900}, "cave": {0, 0, 64, 32}})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string][4]int32{
		`{"preset": "vast"}`: {0, 0, 20000, 900},
		`{"preset": "heir"}`: defaultWorld.Bounds,
		`{"preset": "vast", "world": {"map": "cave", "spawns": []}}`:          {0, 0, 64, 32},
		`{"preset": "vast", "world": {"map": "", "spawns": []}}`:              defaultWorld.Bounds,
		`{"preset": "mmo", "world": {"map": "cave", "bounds": [1, 2, 3, 4]}}`: {1, 2, 3, 4},
	} {
		if m, err := presets.Parse([]byte(text)); err != nil || m.World.Bounds != want {
			t.Errorf("%s: got %+v, %v", text, m.World, err)
		}
	}
	if _, err := presets.ParseRestricted([]byte(`{"preset": "vast", "world": {"bounds": [0, 0, 20000, 900]}}`)); err != nil {
		t.Error("a client cannot repeat its label's bounds:", err)
	}
	if _, err := read.WithMaps(map[string][4]int32{"plain": {0, 0, 9, 9}}); !strings.Contains(fmt.Sprint(err), `preset "vast": world.spawns: entry 1`) {
		t.Error(err)
	}
}
