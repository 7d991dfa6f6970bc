package parser

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/douki/douki/internal/config"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func invitedList(count int) string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprintf(`"00000000-0000-4000-8000-%012x"`, i)
	}
	return `{"invited": [` + strings.Join(ids, ",\r\n        ") + `]}`
}

func TestAPatchChangesOnlyWhatItNames(t *testing.T) {
	for _, c := range []struct {
		preset, patch string
		change        func(*config.Match)
	}{
		{"hybrid", `"world": null`, func(m *config.Match) { m.World = nil }},
		{"rts", `"world": {}`, func(m *config.Match) { m.World = new(defaultWorld) }},
		{"rts", `"lockstep": {"lead_turns": 0}`, func(m *config.Match) { m.Lockstep.LeadTurns = 0 }},
		{"rts", `"tick_rate": null, "seed": null, "lockstep": {"mode": null}`, func(*config.Match) {}},
		{"rts", `"seed": 0`, func(m *config.Match) { m.Seed = new(uint32) }},
		{"rts", `"seed": 4294967295`, func(m *config.Match) { m.Seed = new(uint32(math.MaxUint32)) }},
		{"rts", `"min_players": 12`, func(m *config.Match) { m.MinPlayers, m.MaxPlayers = 12, 12 }},
		{"rts", `"min_players": 12, "max_players": null`, func(m *config.Match) { m.MinPlayers, m.MaxPlayers = 12, 12 }},
		{"rts", `"max_players": 1`, func(m *config.Match) { m.MinPlayers, m.MaxPlayers = 1, 1 }},
		{"mmo", `"min_players": 2000`, func(m *config.Match) { m.MinPlayers, m.MaxPlayers = 2000, 2000 }},
		{"mmo", `"lockstep": {}, "max_players": 128`, func(m *config.Match) { m.Lockstep, m.MaxPlayers = new(defaultLockstep), 128 }},
		{"moba", `"lockstep": {"late_turns": 3600, "kick_turns": 0}`, func(m *config.Match) { m.Lockstep.LateTurns, m.Lockstep.KickTurns = 3600, 0 }},
		{"moba", `"version": 1.10`, func(m *config.Match) { m.Version = "1.10" }},
		{"fps", `"world": {"max_speed": 0}`, func(m *config.Match) { m.World.MaxSpeed = 0 }},
		{"fps", `"world": {"bounds": [-2147483648, 0, 2147483647, 0], "spawns": [[2147483647, 0]]}`, func(m *config.Match) {
			m.World.Bounds, m.World.Spawns = [4]int32{math.MinInt32, 0, math.MaxInt32, 0}, [][2]int32{{math.MaxInt32, 0}}
		}},
		{"fps", `"tags": {" Map ": " Dust ", "map": "", "tickRate": "\ud83d\ude00\ufffd\\ud800", "gone": null}`, func(m *config.Match) {
			m.Tags = map[string]string{" Map ": " Dust ", "map": "", "tickRate": "😀\ufffd\\ud800"}
		}},
	} {
		t.Run(c.preset+" "+c.patch, func(t *testing.T) {
			want := mustParse(t, Presets{}, fmt.Sprintf(`{"preset": %q}`, c.preset))
			c.change(&want)
			wantEqual(t, mustParse(t, Presets{}, fmt.Sprintf(`{%s, "preset": %q}`, c.patch, c.preset)), want)
		})
	}
}

func TestTypedFormsMeanTheCleanForm(t *testing.T) {
	for clean, forms := range map[string][]string{
		`{}`: {
			"", " \r\n", "\ufeff", `{"preset": null}`, `{"invited": []}`, `{"game": " "}`, `{"world": {"spawns": " Random"}}`,
			`{"Douki": 1, "key": "x", "status": {"phase": "lobby"}}`,
		},
		`{"tick_rate": 15}`: {
			`{"tickRate": 15}`, `{"TICK_RATE": "15"}`, `{"TickRate": " 15.0 "}`, `{"tick_rate": 15.0}`, `{"tick_rate": 1.5e1}`,
			`{"tick_rate": "015"}`, "\ufeff{\"tick_rate\":\r\n15}\r\n",
			inUTF16(binary.LittleEndian, "\ufeff"+`{"tick_rate": 15}`), inUTF16(binary.BigEndian, "\ufeff"+`{"tick_rate": 15}`),
		},
		`{"preset": "rts", "game": "ball"}`:            {`{"Preset": " RTS ", "GAME": " Ball\t"}`},
		`{"durable": true, "late_join": false}`:        {`{"durable": " TRUE", "lateJoin": "False"}`},
		`{"lockstep": {"mode": "strict"}}`:             {`{"LockStep": {"Mode": " Strict "}}`},
		`{"seed": 7}`:                                  {`{"Seed": " 7 "}`, `{"seed": 7.0}`},
		`{"world": {"bounds": [-5, 0, 5, 10]}}`:        {`{"world": {"bounds": ["-5", -0.0, " +5 ", 1e1]}}`},
		`{"world": {"spawns": [[1, 2]]}}`:              {`{"WORLD": {"Spawns": [["1", 2.0]]}}`},
		`{"invited": ["` + alice + `","` + bob + `"]}`: {`{"invited": ["` + bob + `", " ` + strings.ToUpper(alice) + ` ", "` + bob + `"]}`},
	} {
		for _, typed := range forms {
			wantEqual(t, mustParse(t, Presets{}, typed), mustParse(t, Presets{}, clean))
		}
	}
}

func TestABadConfigIsRefusedByName(t *testing.T) {
	for _, c := range [][]string{
		{`{not json`, "JSON", "column 3"},
		{"{}\n {}", "JSON", "line 2, column 2"},
		{`{"tick_rate": 15`, "JSON"},
		{`[]`, "object"}, {`null`, "object"}, {`"rts"`, "object"}, {`7`, "object"},
		{"\xff\xfe{\x00}", "JSON"},
		{`{"tick_rate": 0}`, "tick_rate", "1 to 60"},
		{`{"tick_rate": 61}`, "tick_rate"}, {`{"tick_rate": 15.5}`, "tick_rate"}, {`{"tick_rate": true}`, "tick_rate"},
		{`{"tick_rate": 15.0000000000000000001}`, "tick_rate"}, {`{"tick_rate": 1e999999999}`, "tick_rate"},
		{`{"tick_rate": 18446744073709551631}`, "tick_rate"}, {`{"tick_rate": "0x10"}`, "tick_rate"},
		{`{"tick_rate": ""}`, "tick_rate"}, {`{"tick_rate": [15]}`, "tick_rate"},
		{`{"tick_rate": ` + strings.Repeat("9", 50_000) + `}`, "tick_rate"},
		{`{"durable": 1}`, "durable"}, {`{"durable": "yes"}`, "durable"},
		{`{"preset": "mobba"}`, "preset", `nearest is "moba"`}, {`{"preset": 3}`, "preset"}, {`{"preset": ""}`, "preset"},
		{`{"game": "a\u001b"}`, "game"},
		{`{"lockstep": {"mode": "stict"}}`, "lockstep.mode", `"strict"`},
		{`{"lockstep": true}`, "lockstep"}, {`{"world": []}`, "world"},
		{`{"tick_rte": 10}`, "tick_rte", "tick_rate"}, {`{"tick-rate": null}`, "tick_rate"},
		{`{"mode": "strict"}`, "lockstep.mode"}, {`{"lockstep.mode": "strict"}`, `{"lockstep": {"mode"`},
		{`{"world": {"tickRate": 5}}`, "tick_rate, at the top level"}, {`{"world": {"speed": 5}}`, "world.max_speed"},
		{`{"lockstep": {"cel_size": 5}}`, "world.cell_size"}, {`{"world": {"key": 5}}`, "world.key"},
		{`{"` + strings.Repeat("x", 50_000) + `": 1}`, "not a setting"},
		{`{"tick_rate": 10, "tickRate": 10}`, "tick_rate", "twice"}, {`{"world": null, "world": {}}`, "world", "twice"},
		{`{"world": {"hits": null, "HITS": "off"}}`, "world.hits", "twice"},
		{`{"tags": {"a": "1", "\u0061": "1"}}`, "tags", `"a"`, "twice"},
		{`{"tags": {"level": 3}}`, "tags", "level"}, {`{"tags": []}`, "tags"},
		{`{"tags": {"a": "\u0000"}}`, "tags", `"a"`}, {`{"tags": {"a": "\ud800"}}`, "tags/a"},
		{"{\"tags\": {\"a\": \"\xe9\"}}", "tags/a"}, {"{\"tags\": {\"\xe9\": \"a\"}}", "tags"},
		{`{"invited": "` + alice + `"}`, "invited"}, {`{"invited": ["alice"]}`, "invited", "entry 1"},
		{invitedList(2001), "invited", "2000"},
		{`{"min_players": 5, "max_players": 2}`, "min_players", "max_players"},
		{`{"preset": "mmo", "lockstep": {}}`, "max_players", "128"},
		{`{"max_players": 129}`, "max_players", "128"}, {`{"min_players": 129}`, "min_players", "128"},
		{`{"preset": "mmo", "max_players": 2001}`, "max_players"},
		{`{"lockstep": null, "world": null}`, "lockstep", "world"},
		{`{"zone": "town", "tags": {"a": "b"}}`, "tags", "zone"},
		{`{"any_node": 1}`, "any_node"},
		{`{"preset": "fps", "max_spectators": 1}`, "max_spectators", "lockstep"},
		{`{"preset": "mmo", "world": {"max_speed": 0}}`, "world.max_speed"},
		{`{"world": {"cell_size": 0}}`, "world.cell_size"},
		{`{"world": {"bounds": [0, 0, 1]}}`, "world.bounds"}, {`{"world": {"bounds": [0, 2, 1, 1]}}`, "world.bounds"},
		{`{"world": {"bounds": [0, 0, 1, 2147483648]}}`, "world.bounds"}, {`{"world": {"bounds": [0, 0, 1, null]}}`, "world.bounds"},
		{`{"world": {"spawns": [0, 0]}}`, "world.spawns"}, {`{"world": {"spawns": [[0, 0], [0, 10001]]}}`, "world.spawns", "entry 2"},
		{`{"tags": {"a": "` + strings.Repeat("x", 2000) + `"}}`, "tags", "2048"},
		{`{"world": {"spawns": [` + strings.Repeat("[1000, 1000],", 200) + `[0, 0]]}}`, "world.spawns", "2048"},
		{`{"tags": ` + strings.Repeat("[", 50) + strings.Repeat("]", 50) + `}`, "tags", "nested"},
		{strings.Repeat("[", 100_000), "levels deep"},
		{strings.Repeat(" ", maxConfigBytes+1), "too large"},
	} {
		_, err := Presets{}.Parse([]byte(c[0]))
		wantRefusal(t, c[0], err, c[1:]...)
	}
}

func TestThereIsRoomToInviteAFullWorld(t *testing.T) {
	if got := len(mustParse(t, Presets{}, invitedList(2000)).Invited); got != 2000 {
		t.Errorf("%d are invited, want 2000", got)
	}
}

func TestNoErrorRepeatsASeed(t *testing.T) {
	for _, text := range []string{
		`{"seed": 987654321.5}`, `{"seed": -987654321}`, `{"seed": "987654321x"}`, `{"seed": [987654321]}`, `{"sed": 987654321}`,
		`{"seed": 987654321, "seed": 987654321}`, `{"seed": 987654321,}`, `{"world": {"seed": 987654321}}`,
		`"{\"seed\": 987654321}"`, `{seed:987654321}`,
	} {
		_, configErr := Presets{}.Parse([]byte(text))
		_, fileErr := parsePresets([]byte("a: "+strings.Replace(text, ",}", ",,}", 1)), false)
		for _, err := range []error{configErr, fileErr} {
			if err == nil || strings.Contains(err.Error(), "98765") {
				t.Errorf("%s: got %v, want an error without the seed", text, err)
			}
		}
	}
}

func TestRestrictedClients(t *testing.T) {
	presets := mustParsePresets(t, "puzzle: {preset: rts, seed: 42}")
	for _, text := range []string{
		``, `{"Preset": "puzzle", "tags": {"a": "b"}, "invited": ["` + alice + `"]}`,
		`{"preset": "rts", "tickRate": "10", "seed": null, "lockstep": {"mode": "STRICT"}, "world": null}`,
		mustParse(t, presets, `{"tags": {"a": "b"}}`).Label(someKey, config.Status{}),
	} {
		got, err := presets.ParseRestricted([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
		wantEqual(t, got, mustParse(t, presets, text))
	}
	for text, name := range map[string]string{
		`{"tick_rate": 11}`:                "tick_rate",
		`{"min_players": 20}`:              "min_players",
		`{"game": "ball"}`:                 "game",
		`{"world": null}`:                  "world",
		`{"preset": "fps", "lockstep":{}}`: "lockstep",
		`{"world": {"spawns": [[0, 0]]}}`:  "world.spawns",
		`{"preset": "puzzle", "seed": 42}`: "seed",
	} {
		_, err := presets.ParseRestricted([]byte(text))
		wantRefusal(t, text, err, name+":", "DOUKI_CLIENT_CONFIG")
	}
}
