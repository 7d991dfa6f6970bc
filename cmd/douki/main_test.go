package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"DOUKI_SERVER", "DOUKI_HTTP_KEY", "DOUKI_TOKEN", "DOUKI_PRESETS", "DOUKI_MAPS"} {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

type result struct {
	code        int
	out, errors string
}

func douki(stdin string, args ...string) result {
	var out, errors bytes.Buffer
	code := run(args, &console{in: strings.NewReader(stdin), out: &out, errors: &errors})
	return result{code, out.String(), errors.String()}
}

// expect checks the exit code and that each stream contains a text. An empty errors means none at all.
func (r result) expect(t *testing.T, code int, out, errors string) {
	t.Helper()
	if r.code != code || !strings.Contains(r.out, out) || !strings.Contains(r.errors, errors) || errors == "" && r.errors != "" {
		t.Errorf("got exit %d, output %q and errors %q\nwant exit %d, %q and %q", r.code, r.out, r.errors, code, out, errors)
	}
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHelpAndMistakes(t *testing.T) {
	douki("").expect(t, 0, "Exit codes", "")
	douki("", "replay", "get", "--help").expect(t, 0, "DOUKI_HTTP_KEY", "")
	douki("", "replay").expect(t, exitTrouble, "", `"verify"`)
	douki("", "replay", "infi").expect(t, exitTrouble, "", `did you mean "info"`)
}

func TestConfigCheck(t *testing.T) {
	const config, label = `{"preset": "rts", "tickRate": "20"}`, `"tick_rate":20`
	douki("", "config", "check", config).expect(t, 0, label, "")
	douki("", "config", "check", tempFile(t, "\ufeff"+config+"\r\n")).expect(t, 0, label, "")
	douki(config, "config", "check").expect(t, 0, label, "")
	douki(config, "config", "check", "-").expect(t, 0, `"free_seats":8`, "")
	douki(config, "config", "check", "").expect(t, 0, `"preset":"hybrid"`, "the config is empty")
	douki(config, "config", "check", "--client").expect(t, exitNo, "", "tick_rate")
	douki(`{"tick_rat": 1}`, "config", "check").expect(t, exitNo, "", "tick_rate")
	douki(strings.Repeat(" ", maxConfigFileBytes+1), "config", "check").expect(t, exitNo, "", "too large")
	douki("", "config", "check", "rts").expect(t, exitTrouble, "", "no such file")
}

func TestConfigCheckWithPresets(t *testing.T) {
	t.Setenv("DOUKI_PRESETS", tempFile(t, "duel:\n  preset: rts\n  max_players: 2\n"))
	douki(`{"preset": "duel"}`, "config", "check").expect(t, 0, `"max_players":2`, "")
	douki("", "config", "check", "--presets", tempFile(t, "duel: {tick_rate: 0}")).expect(t, exitNo, "", "tick_rate")
	douki("", "config", "check", os.Getenv("DOUKI_PRESETS")).expect(t, exitNo, "", "--presets")
	douki("", "config", "check", "--presets", "missing.yml").expect(t, exitTrouble, "", "missing.yml")
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b[2J\u009b\u202e\x7f\n同期\U000e0041\\\xff")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsFunc(plain(text), func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("%q is not plain", plain(text))
		}
		quoted, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal([]byte(plain(string(quoted))), &back); err != nil || back != string([]rune(text)) {
			t.Fatalf("JSON changed its meaning to %q: %v", back, err)
		}
	})
}
