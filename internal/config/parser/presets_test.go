package parser

import (
	"reflect"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
)

const (
	alice = "0a1b2c3d-0000-4000-8000-00000000000a"
	bob   = "0a1b2c3d-0000-4000-8000-00000000000b"
)

func mustParse(t testing.TB, p Presets, text string) config.Match {
	t.Helper()
	m, err := p.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	return m
}

func wantEqual(t testing.TB, got, want config.Match) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %s\nwant %s", config.Encode(got), config.Encode(want))
	}
}

// wantRefusal checks that the error is short and holds each of the words.
func wantRefusal(t testing.TB, input string, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("%.200q was accepted", input)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) || len(err.Error()) > 300 {
			t.Errorf("%.200q: got %.400q, want a short error with %q", input, err, word)
		}
	}
}

func TestBuiltinPresets(t *testing.T) {
	type summary struct {
		tickRate, minPlayers, maxPlayers int
		lateJoin                         bool
		mode, authority, hits            string
	}
	for name, want := range map[string]summary{
		"hybrid": {10, 1, 16, true, "optimistic", "client", "off"},
		"rts":    {10, 2, 8, false, "strict", "", ""},
		"moba":   {15, 2, 10, false, "optimistic", "", ""},
		"fps":    {20, 1, 100, true, "", "client", "attacker"},
		"mmo":    {10, 1, 1000, true, "", "server", "off"},
		"casual": {10, 1, 50, true, "", "server", "server"},
	} {
		m := mustParse(t, BuiltinPresets(), `{"preset": "`+name+`"}`)
		got := summary{tickRate: m.TickRate, minPlayers: m.MinPlayers, maxPlayers: m.MaxPlayers, lateJoin: m.LateJoin}
		if m.Lockstep != nil {
			got.mode = m.Lockstep.Mode
		}
		if m.World != nil {
			got.authority, got.hits = m.World.Authority, m.World.Hits
		}
		if got != want || m.Preset != name {
			t.Errorf("%s: got %+v as %q, want %+v", name, got, m.Preset, want)
		}
	}
}

func TestAParsedConfigSharesNothingWithItsPreset(t *testing.T) {
	before := mustParse(t, Presets{}, "").Fingerprint()
	m := mustParse(t, Presets{}, "")
	m.Tags["map"], m.Lockstep.LeadTurns, m.World.Bounds[0] = "dust", 1, 1
	if mustParse(t, Presets{}, "").Fingerprint() != before {
		t.Error("changing a config changed its preset")
	}
}
