package parser

import (
	"testing"

	"github.com/douki/douki/internal/config"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte(mustRead(f, "testdata/config.json")))
	f.Add([]byte(mustParse(f, Presets{}, "").Label(someKey, config.Status{})))
	f.Add([]byte(`{"seed": "7", "invited": ["` + alice + `"], "tags": {"\ud83d\ude00": "<"}, "World": {"spawns": [[1e1, 2.0]]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Presets{}.Parse(text)
		if err == nil {
			checkRoundTrips(t, Presets{}, m)
		} else if !storable(err.Error()) || len(err.Error()) > 1000 {
			t.Errorf("the error is unfit to send: %q", err)
		}
		if restricted, err := BuiltinPresets().ParseRestricted(text); err == nil {
			wantEqual(t, restricted, m)
			restricted.Tags, restricted.Invited = map[string]string{}, nil
			wantEqual(t, restricted, mustParse(t, Presets{}, config.Encode(schema{"preset": m.Preset})))
		}
	})
}

func FuzzParseLabel(f *testing.F) {
	f.Add(mustParse(f, Presets{}, "").Label(someKey, config.Status{}))
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := config.ParseLabel(text); err == nil {
			again, err := config.ParseLabel(m.Label(someKey, config.Status{}))
			if err != nil {
				t.Fatal(err)
			}
			m.Seed, m.Invited = nil, nil
			wantEqual(t, again, m)
		}
	})
}

func FuzzPresetsFile(f *testing.F) {
	f.Add([]byte(mustRead(f, "testdata/presets.yaml")))
	f.Add([]byte(mustRead(f, "testdata/presets.json")))
	f.Add([]byte("a: &a {durable: yes}\nb: {<<: [*a]}\n---\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		presets, err := parsePresets(text, false)
		if err != nil {
			return
		}
		for _, name := range presets.Names() {
			m := mustParse(t, presets, config.Encode(schema{"preset": name}))
			if m.Seed == nil && m.Invited == nil { // A label lacks them, so the preset's would come back.
				checkRoundTrips(t, presets, m)
			}
		}
	})
}
