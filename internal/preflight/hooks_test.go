package preflight

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAStudiosMatchmakerHookIsFound(t *testing.T) {
	for source, want := range map[string][2]bool{ // Without Douki's own hook for matched users, and with it.
		`nk.register_rt_before(f, "MatchmakerAdd")`:             {true, true},
		`initializer.registerRtBefore('PartyMatchmakerAdd', f)`: {true, true},
		`nk.register_matchmaker_matched(f)`:                     {true, false},
		`initializer.registerRpc("end", f)`:                     {false, false},
	} {
		modules := t.TempDir()
		if err := os.WriteFile(filepath.Join(modules, "index.js"), []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := [2]bool{MatchmakerHook(modules, nil, false) != "", MatchmakerHook(modules, nil, true) != ""}; got != want {
			t.Errorf("%s: got %v", source, got)
		}
	}
	type initializer struct{ beforeRt map[string]func() }
	if MatchmakerHook(t.TempDir(), &initializer{map[string]func(){"*rtapi.envelope_matchmakeradd": nil}}, true) == "" {
		t.Error("a plugin's hook was missed")
	}
}
