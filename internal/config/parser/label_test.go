package parser

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
	"pgregory.net/rapid"
)

const someKey = "0123456789abcdef0123456789abcdef"

func TestLabelOfTheDefaults(t *testing.T) {
	m := mustParse(t, Presets{}, `{"seed": 987654321, "invited": ["`+alice+`"]}`)
	const want = `{"douki":1,"key":"` + someKey + `","status":{"phase":"lobby","players":1,"free_seats":0},` +
		`"preset":"hybrid","tick_rate":10,"min_players":1,"max_players":16,"fill_wait_ms":0,"wait_ready":false,"late_join":true,` +
		`"rejoin_sec":120,"max_spectators":0,"durable":false,"empty_timeout_sec":60,"tags":{},"game":"",` +
		`"lockstep":{"mode":"optimistic","lead_turns":8,"late_turns":5,"kick_turns":20,"kick_after_ms":3000,` +
		`"stall_timeout_ms":10000,"spectator_delay_turns":0,"snapshot_turns":300},` +
		`"world":{"authority":"client","cell_size":1000,"cell_margin":0,"bounds":[-10000,-10000,10000,10000],"spawns":[],` +
		`"max_speed":500,"hits":"off","hit_range":1000,"hit_radius":50,"rewind_ms":250}}`
	if got := m.Label(someKey, config.Status{Phase: config.Lobby, Players: 1}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheLargestAcceptedLabelJustFits(t *testing.T) {
	withTag := func(size int) string { return `{"preset": "mmo", "tags": {"a": "` + strings.Repeat("<", size) + `"}}` }
	longest := config.Status{Phase: config.Running, Players: 1000, FreeSeats: 1000}
	room := 2048 - len(mustParse(t, Presets{}, withTag(0)).Label(someKey, longest))
	if size := len(mustParse(t, Presets{}, withTag(room)).Label(someKey, longest)); size != 2048 {
		t.Errorf("the label is %d bytes, want 2048", size)
	}
	_, err := Presets{}.Parse([]byte(withTag(room + 1)))
	wantRefusal(t, withTag(room+1), err, "tags", "2049")
}

// checkRoundTrips holds for every config that Parse accepts.
func checkRoundTrips(t testing.TB, presets Presets, m config.Match) {
	t.Helper()
	var stored config.Match
	if text, err := json.Marshal(m); err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatalf("%s cannot be stored", config.Encode(m))
	}
	wantEqual(t, stored, m)

	text := m.Label(someKey, config.Status{Phase: config.Running, Players: m.MaxPlayers, FreeSeats: m.MaxPlayers})
	if len(text) > maxLabelBytes {
		t.Errorf("the label is %d bytes", len(text))
	}
	m.Seed, m.Invited = nil, nil
	wantEqual(t, mustParse(t, presets, text), m)
	published, err := config.ParseLabel(text)
	if err != nil {
		t.Errorf("ParseLabel(%s): %v", text, err)
	}
	wantEqual(t, published, m)
}

func TestALabelUndoesWhatItsPresetWouldAdd(t *testing.T) {
	presets := mustParsePresets(t, "arena: {game: ball, tags: {a: x, b: y}, world: {spawns: [[1, 2]]}}")
	m := mustParse(t, presets, `{"preset": "arena", "game": "", "tags": {"a": null}, "world": {"spawns": []}, "lockstep": null}`)
	if m.Game != "" || config.Encode(m.Tags) != `{"b":"y"}` || m.World.Spawns != nil {
		t.Errorf("the patch left %s", config.Encode(m))
	}
	checkRoundTrips(t, presets, m)
	if tags := mustParse(t, presets, `{"preset": "arena", "tags": null}`).Tags; len(tags) != 0 {
		t.Errorf("null left the tags %v", tags)
	}
}

func TestAnyTagsComeBackExactly(t *testing.T) {
	text := rapid.StringN(0, 8, 16).Filter(storable)
	rapid.Check(t, func(r *rapid.T) {
		tags := rapid.MapOfN(text, text, 0, 5).Draw(r, "tags")
		m, err := Presets{}.Parse([]byte(config.Encode(schema{"tags": tags})))
		if err != nil {
			r.Fatal(err)
		}
		if back, err := config.ParseLabel(m.Label(someKey, config.Status{})); err != nil || config.Encode(back.Tags) != config.Encode(tags) {
			r.Fatalf("got %q, %v", back.Tags, err)
		}
	})
}

func TestFingerprint(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		`{}`, `{"seed": 0}`, `{"seed": 1}`, `{"tags": {"a": "b"}}`, `{"tags": {"a": "B"}}`, `{"world": null}`,
		`{"world": {"spawns": [[0, 0]]}}`, fmt.Sprintf(`{"invited": [%q]}`, alice), fmt.Sprintf(`{"invited": [%q]}`, bob),
	} {
		fingerprint := mustParse(t, Presets{}, text).Fingerprint()
		if other, ok := seen[fingerprint]; ok {
			t.Errorf("%s and %s have one fingerprint", text, other)
		}
		seen[fingerprint] = text
	}
	a, b := config.Match{Invited: []string{alice, bob}}, config.Match{Invited: []string{bob, alice}, Tags: map[string]string{}}
	if a.Fingerprint() != b.Fingerprint() || b.Invited[0] != bob {
		t.Error("the order of the invited counts, or was changed")
	}
}

func TestParseLabel(t *testing.T) {
	m, err := config.ParseLabel(`{"douki": 1, "preset": "theirs", "tick_rate": 90, "novel": [], "lockstep": {"mode": "strict", "novel": 1}}`)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, m, config.Match{Preset: "theirs", TickRate: 90, Tags: map[string]string{}, Lockstep: &config.Lockstep{Mode: config.Strict}})
	for text, word := range map[string]string{
		``: "not a Douki label", `{"tick_rate": 10}`: "douki", `{"douki": 2}`: "protocol 2", `{"douki": 1}`: "tick_rate",
	} {
		_, err := config.ParseLabel(text)
		wantRefusal(t, text, err, word)
	}
}
