package operator

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/config/parser"
)

// envOf reads NAME=value pairs with semicolons between.
func envOf(text string) map[string]string {
	env := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	for text, change := range map[string]func(*Settings){
		"OTHER=1;DOUKI_PRESETS= ;DOUKI_HOOKS=None;DOUKI_CLIENT_CONFIG=presets;DOUKI_PLAYGROUND=0": func(*Settings) {},

		"DOUKI_CLIENT_CONFIG= Any ":             func(s *Settings) { s.AnyClientConfig = true },
		"DOUKI_DEVELOPMENT=Yes":                 func(s *Settings) { s.Development = true },
		"DOUKI_DEVELOPMENT=Isolated":            func(s *Settings) { s.Development, s.Isolated = true, true },
		`DOUKI_HOOKS="Matchmaker, floodGuard,"`: func(s *Settings) { s.Matchmaker, s.FloodGuard = true, true },
		"douki_hooks =flood_guard":              func(s *Settings) { s.FloodGuard = true },
		"DOUKI_PLAYGROUND=Yes":                  func(s *Settings) { s.Playground = true },
		"DOUKI_REPLAY_RETENTION=168h":           func(*Settings) {},
		"DOUKI_REPLAY_RETENTION=7 Days":         func(*Settings) {},
		"DOUKI_REPLAY_RETENTION=1.5d 30m":       func(s *Settings) { s.ReplayRetention = 36*time.Hour + 30*time.Minute },
		"DOUKI_MAX_LOG_MB=16 MB":                func(s *Settings) { s.MaxLogBytes = 16 << 20 },
		"DOUKI_CLIENT_PRESETS= Moba, rts,":      func(s *Settings) { s.ClientPresets = []string{"moba", "rts"} },
		"DOUKI_CLIENT_PRESETS=cave/duel":        func(s *Settings) { s.ClientPresets = []string{"duel"} },
		"DOUKI_CLIENT_PRESETS=none":             func(s *Settings) { s.ClientPresets = []string{} },
		"DOUKI_ON_END='note_end'":               func(s *Settings) { s.OnEnd = "note_end" },
		"DOUKI_NODE_LOG_MB=512 MB":              func(s *Settings) { s.NodeLogBytes = 512 << 20 },
		"DOUKI_MATCHES_PER_USER=5":              func(s *Settings) { s.MatchesPerUser = 5 },
		"DOUKI_UDP_LISTEN=:7352;DOUKI_UDP_PUBLIC= play.example.com:7352": func(s *Settings) {
			s.UDPListen, s.UDPPublic = ":7352", "play.example.com:7352"
		},
	} {
		want := Settings{
			ReplayRetention: 168 * time.Hour, MaxLogBytes: 64 << 20,
			MatchesPerUser: 100, MatchesPerMinute: 30, NodeMatches: 4000, NodeLogBytes: 2048 << 20, UserDiskBytes: 1024 << 20,
		}
		change(&want)
		if got, err := Load(envOf(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestSettingsLoadThePresetsFile(t *testing.T) {
	s, err := Load(envOf("DOUKI_PRESETS=../parser/testdata/presets.json"))
	if err != nil || !slices.Contains(s.Presets.Names(), "duel") {
		t.Errorf("got %v, %v", s.Presets.Names(), err)
	}
}

func TestABadSettingIsRefusedByName(t *testing.T) {
	for _, c := range [][]string{
		{"DOUKI_HOOK=matchmaker", "DOUKI_HOOKS"},
		{"DOUKI_HOOKS=matchmaker,flood", "flood_guard"},
		{"DOUKI_HOOKS=;douki_hooks=", "twice"},
		{"DOUKI_CLIENT_CONFIG=all", `"any"`},
		{"DOUKI_PRESETS=absent.yml", "absent.yml"},
		{"DOUKI_PRESETS=../parser/testdata/config.json", "config.json", `preset "preset"`},
		{"DOUKI_PLAYGROUND=maybe"},
		{"DOUKI_REPLAY_RETENTION=7", "unit"}, {"DOUKI_REPLAY_RETENTION=-7d"}, {"DOUKI_REPLAY_RETENTION=0s"},
		{"DOUKI_REPLAY_RETENTION=1 month"}, {"DOUKI_REPLAY_RETENTION=1,5d"}, {"DOUKI_REPLAY_RETENTION=99999999999999999999d"},
		{"DOUKI_MAX_LOG_MB=0"}, {"DOUKI_MAX_LOG_MB=1GB"}, {"DOUKI_MATCHES_PER_USER=-1"},
		{"DOUKI_UDP_LISTEN=:7352", "DOUKI_UDP_PUBLIC"},
		{"DOUKI_WEBTRANSPORT_LISTEN=:7355", "DOUKI_WEBTRANSPORT_PUBLIC"}, {"DOUKI_WEBTRANSPORT_PUBLIC=0.0.0.0:7355", "cannot send"},
		{"DOUKI_WEBTRANSPORT_CERT=a.pem", "DOUKI_WEBTRANSPORT_KEY"}, {"DOUKI_WEBTRANSPORT_CERT=a.pem;DOUKI_WEBTRANSPORT_KEY=b.pem", "is off"},
		{"DOUKI_UDP_LISTEN=7352", "host:port"}, {"DOUKI_UDP_LISTEN=:65536", "host:port"},
		{"DOUKI_UDP_PUBLIC=0.0.0.0:7352", "cannot send"},
	} {
		name, _, _ := strings.Cut(c[0], "=")
		_, err := Load(envOf(c[0]))
		for _, word := range append(c[1:], name) {
			if err == nil || !strings.Contains(err.Error(), word) || len(err.Error()) > 300 {
				t.Errorf("%s: got %v, want a short error with %q", c[0], err, word)
			}
		}
	}
}

func TestTheManualStatesEverySetting(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range table {
		if !strings.Contains(string(manual), "\n| `"+name+"` |") {
			t.Errorf("the manual has no row for %s", name)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("DOUKI_HOOKS='matchmaker';DOUKI_REPLAY_RETENTION=1d 2h;DOUKI_MAX_LOG_MB=8;DOUKI_UDP_LISTEN=:1;DOUKI_UDP_PUBLIC=[::1]:1")
	f.Fuzz(func(t *testing.T, text string) {
		env := envOf(text)
		for name := range env {
			if parser.Fold(name) == "douki_presets" {
				delete(env, name) // It would open any file.
			}
		}
		s, err := Load(env)
		if err == nil && (s.ReplayRetention < minPeriod || s.MaxLogBytes < megabyte || s.MatchesPerUser < 1) {
			t.Errorf("accepted %+v", s)
		}
	})
}
