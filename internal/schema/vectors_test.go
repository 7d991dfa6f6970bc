package schema_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/internal/schema"
)

var update = flag.Bool("update", false, "write testdata/vectors.json again")

// TestTheVectorsAreCurrent holds the file to the format. docs/state-format.md says what is in it, and package delta reads it back.
func TestTheVectorsAreCurrent(t *testing.T) {
	type object = map[string]any
	hero, text, vectors := sample(t).Kinds[0], hex.EncodeToString, map[string][]object{}
	add := func(list string, o object) { vectors[list] = append(vectors[list], o) }
	addDelta := func(old, now []byte) {
		add("deltas", object{"old": text(old), "delta": text(hero.AppendDelta(nil, old, now)), "new": text(now)})
	}
	random, state := rand.New(rand.NewPCG(1, 1)), states.New(hero)
	for step := range 48 {
		old := state.Seen(schema.Server)
		for range 8 {
			state.Change(random)
		}
		now := state.Seen(schema.Server)
		if addDelta(old, now); step%4 == 3 {
			add("states", object{"json": json.RawMessage(hero.AppendJSON(nil, now, schema.Server)), "bytes": text(now)})
			state = states.New(hero)
		}
	}
	long := longChanges(12)
	for _, name := range slices.Sorted(maps.Keys(long)) {
		addDelta(states.FromJSON(t, hero, long[name][0]), states.FromJSON(t, hero, long[name][1]))
	}
	for _, c := range encodings {
		add("encodings", object{"name": c.name, "given": text(unhex(c.given)), "canonical": text(unhex(c.canonical))})
	}
	for _, c := range [][2]string{
		{"cut short", "08"}, {"field 0", "03"}, {"a field decreases", "10 01 08 01"}, {"a value is cut short", "12 05 00"},
		{"a patch of nothing", "1c 00 00"}, {"a patch past the list", "14 02 00"}, {"a patch of a number", "0c 00 00"}, {"a bad delta in a patch", "14 00 01 08"},
		{"a splice past the list", "16 01 02 00"}, {"a splice of another field", "16 00 00 02 08 01"}, {"a splice of half a record", "16 00 00 02 12 05"},
		{"an edit of nothing", "1f 00"}, {"an edit of a number", "0f 00"}, {"an edit past the value", "17 03 02 01 00"}, {"an edit is cut short", "17 01 00"},
	} {
		add("malformed", object{"name": c[0], "old": text(unhex("08 01 12 02 08 01 12 00")), "delta": text(unhex(c[1]))})
	}
	want, _ := json.Marshal(vectors)
	want = []byte(strings.NewReplacer(`},{"delta"`, "},\n{\"delta\"", `},{"bytes"`, "},\n{\"bytes\"", `},{"canonical"`, "},\n{\"canonical\"").Replace(string(want)) + "\n")
	if *update {
		_ = os.WriteFile("testdata/vectors.json", want, 0o644)
	}
	if stored, err := os.ReadFile("testdata/vectors.json"); !bytes.Equal(stored, want) {
		t.Errorf("testdata/vectors.json is not what this code gives (%v); if that is meant, run the test with -update", err)
	}
}
