package operator

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhichPresetsClientsMayUse(t *testing.T) {
	file := filepath.Join(t.TempDir(), "presets.yml")
	const presets = "duel: {preset: moba, referee: duel}\nheir: {preset: duel}\nsquad: {preset: moba, teams: 2}\nfun: {preset: moba}\n"
	if err := os.WriteFile(file, []byte(presets), 0o644); err != nil {
		t.Fatal(err)
	}
	const all = "duel heir squad fun moba"
	for _, c := range []struct {
		env          map[string]string
		open, queued string
	}{
		{map[string]string{}, "fun", all},
		{map[string]string{"DOUKI_CLIENT_CONFIG": "any"}, all, all},
		{map[string]string{"DOUKI_CLIENT_PRESETS": "Duel, moba"}, "duel moba", "duel squad moba"},
		{map[string]string{"DOUKI_CLIENT_PRESETS": "none", "DOUKI_CLIENT_CONFIG": "any"}, "", "squad"},
	} {
		c.env["DOUKI_PRESETS"] = file
		s, err := Load(c.env)
		if err != nil {
			t.Fatal(err)
		}
		those := func(allowed func(string) bool) string {
			return strings.Join(slices.DeleteFunc(strings.Fields(all), func(name string) bool { return !allowed(name) }), " ")
		}
		if open, queued := those(s.IsOpen), those(s.MayQueue); open != c.open || queued != c.queued {
			t.Errorf("%v: open are %q, and %q can be queued for", c.env, open, queued)
		}
	}
	if err := new(Settings).CheckOpen("moba"); err != nil {
		t.Errorf("with no presets file: %v", err)
	}
}
