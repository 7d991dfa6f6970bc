package parser

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
)

func mustParsePresets(t testing.TB, text string) Presets {
	t.Helper()
	presets, err := parsePresets([]byte(text), false)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return presets
}

func mustRead(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAPresetBuildsOnAnother(t *testing.T) {
	presets, err := LoadPresets("testdata/presets.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := mustParse(t, presets, `{"preset": "rts", "max_players": 2, "durable": true, "max_spectators": 50,
		"lockstep": {"spectator_delay_turns": 300}, "tags": {"queue": "ranked", "map": "plains"}}`)
	want.Preset = "ranked_duel"
	wantEqual(t, mustParse(t, presets, `{"preset": "Ranked_Duel"}`), want)
}

func TestAPresetsFileAsEditorsSaveIt(t *testing.T) {
	want := mustParsePresets(t, mustRead(t, "testdata/presets.yaml"))
	for _, path := range []string{"testdata/presets.yaml", "testdata/presets.json"} {
		text := strings.ReplaceAll(mustRead(t, path), "\n", "\r\n")
		for _, saved := range []string{
			text, "\ufeff" + text, "---\n" + text + "---\n",
			inUTF16(binary.LittleEndian, "\ufeff"+text), inUTF16(binary.BigEndian, "\ufeff"+text),
		} {
			if got := mustParsePresets(t, saved); !reflect.DeepEqual(got, want) {
				t.Errorf("%q gave other presets", saved)
			}
		}
	}
}

func TestYAMLForms(t *testing.T) {
	got := mustParsePresets(t, `
A: &base {lateJoin: no, durable: True, fill_wait_ms: 10_000, world: {hits: off}, tags: {day: 2030-01-02, norway: no}}
b: {durable: off, <<: *base}
`)
	const shared = `"late_join": false, "fill_wait_ms": 10000, "tags": {"day": "2030-01-02", "norway": "no"}`
	if want := mustParsePresets(t, `{"a": {"durable": true, `+shared+`}, "b": {`+shared+`}}`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, want %s", config.Encode(got.added), config.Encode(want.added))
	}
	if names := mustParsePresets(t, "# None yet.\n").Names(); len(names) != len(builtin) {
		t.Errorf("an empty file gave %v", names)
	}
}

func TestABadPresetsFileIsRefusedByName(t *testing.T) {
	wide := "a0: &a0 [0]\n"
	for i := 1; i < 6; i++ {
		wide += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 50))
	}
	for _, c := range [][]string{
		{"duel: {tick_rate: 61}", `preset "duel"`, "tick_rate"},
		{"top: {preset: duel}\nduel: {world: {cel_size: 1}}", `preset "duel"`, "world.cell_size"},
		{"top: {preset: duel}\nduel: {lockstep: null, referee: chess}", `preset "duel"`, "referee"},
		{"duel: {seed: 1, seed: 1}", "seed", "twice"},
		{"duel: {}\nDuel: {}", `preset "Duel"`, "twice"},
		{"duel: {tags: {level: 3}}", "level", "quotes"},
		{"duel:", `preset "duel"`, "object"},
		{"rts: {tick_rate: 20}", `preset "rts"`, "built in"},
		{"a: {preset: b}\nb: {preset: a}", `preset "b"`, "leads back"},
		{"top: {preset: dual}\nduel: {}", `preset "top"`, `nearest is "duel"`},
		{"- duel", "names to configs"},
		{"a: {}\n---\nb: {}", "line 2", "second"},
		{"a:\n\ttick_rate: 1", "YAML", "line 2"},
		{"a: &a [*a]", "nested"},
		{wide, "aliases"},
		{strings.Repeat(" ", maxPresetsBytes+1), "too large"},
	} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("mine.yml", []byte(c[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := LoadPresets("mine.yml")
		wantRefusal(t, c[0], err, append(c[1:], "mine.yml")...)
	}
	_, err := LoadPresets(filepath.Join("absent", "mine.yml"))
	wantRefusal(t, "no file", err, "mine.yml")
}
