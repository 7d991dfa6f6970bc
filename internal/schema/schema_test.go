package schema_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/internal/schema"
)

func sample(t testing.TB, edits ...string) *schema.Schema {
	return states.Compile(t, "testdata/game.proto", edits...)
}

func unhex(text string) []byte {
	data, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	return data
}

func TestViewsDeltasAndJSONAgreeWithProtobufsReflection(t *testing.T) {
	hero := sample(t).Kinds[0]
	for seed := range uint64(12) {
		random, state := rand.New(rand.NewPCG(seed, 0)), states.New(hero)
		var known [3][]byte
		for step := range 100 {
			for range 1 + random.IntN(8) {
				state.Change(random)
			}
			all := state.Append(nil)
			for viewer := range schema.Server + 1 {
				want := state.Seen(viewer)
				view, err := hero.AppendView(nil, all, viewer)
				rebuilt, errApply := delta.Apply(known[viewer], hero.AppendDelta(nil, known[viewer], view))
				fromJSON, errJSON := hero.ParseJSON(hero.AppendJSON(nil, view, viewer))
				if !bytes.Equal(view, want) || !bytes.Equal(rebuilt, want) || !bytes.Equal(fromJSON, want) {
					t.Fatalf("seed %d, step %d, viewer %d: want %x\nview %x (%v)\nby delta %x (%v)\nby JSON %x (%v)",
						seed, step, viewer, want, view, err, rebuilt, errApply, fromJSON, errJSON)
				}
				known[viewer] = view
			}
			if private, _ := hero.AppendPrivate(nil, all); !bytes.Equal(delta.Overlay(known[schema.Everyone], private), known[schema.Owner]) {
				t.Fatalf("seed %d, step %d: the private state does not make the owner's view", seed, step)
			}
		}
	}
}

// longChanges are small changes to long fields, each as the JSON before and after.
func longChanges(count int) map[string][2]string {
	changes := map[string][2]string{}
	for name, format := range map[string]string{
		"bag": `{"name":"thing %d","count":1}`, "titles": `"title %d"`, "trail": `%d`, "kills": `"%d":1`, "worn": `"place %d":{"name":"a fine hat"}`,
	} {
		items := make([]string, count+1)
		for i := range items {
			items[i] = fmt.Sprintf(format, 1000+7*i)
		}
		old, extra := items[:count:count], items[count]
		state := func(parts ...[]string) string {
			list := strings.Join(slices.Concat(parts...), ",")
			if format[0] == '"' && name != "titles" {
				return fmt.Sprintf(`{%q:{%s}}`, name, list)
			}
			return fmt.Sprintf(`{%q:[%s]}`, name, list)
		}
		for how, now := range map[string]string{
			"one is replaced": state(old[:count/2], []string{extra}, old[count/2+1:]),
			"one is added":    state(old[:count/2], []string{extra}, old[count/2:]),
			"two go":          state(old[:3], old[4:count-4], old[count-3:]),
			"a queue turns":   state(old[1:], []string{extra}),
			"half goes":       state(old[count/2:]),
		} {
			if how != "half goes" || format[0] != '"' || name == "titles" {
				changes[name+": "+how] = [2]string{state(old), now}
			}
		}
	}
	return changes
}

func TestASmallChangeToALongFieldIsSmall(t *testing.T) {
	hero := sample(t).Kinds[0]
	for name, pair := range longChanges(1500) {
		old, now := states.FromJSON(t, hero, pair[0]), states.FromJSON(t, hero, pair[1])
		steps := hero.AppendDelta(nil, old, now)
		if rebuilt, err := delta.Apply(old, steps); !bytes.Equal(rebuilt, now) || len(steps) > 48 {
			t.Errorf("%s: %d bytes for a state of %d; rebuilt rightly: %v (%v)", name, len(steps), len(now), bytes.Equal(rebuilt, now), err)
		}
	}
}

// encodings are what other libraries may write of a Hero, and its canonical form.
var encodings = []struct{ name, given, canonical string }{
	{"fields out of order", "10 02 08 01", "08 01 10 02"},
	{"the last value stands", "08 01 08 02", "08 02"},
	{"zeros and empty messages go", "08 00 22 00 3a 02 10 00 52 00", ""},
	{"an optional zero stays", "68 00", "68 00"},
	{"a varint with padding", "88 00 81 80 00", "08 01"},
	{"a negative int32 in five bytes", "08 ff ff ff ff 0f", "08 ff ff ff ff ff ff ff ff ff 01"},
	{"a list that is not packed", "50 02 52 01 04 50 00", "52 03 02 04 00"},
	{"a message in two records", "3a 02 10 05 3a 03 0a 01 61", "3a 05 0a 01 61 10 05"},
	{"signed keys, one given twice", "4a 04 08 02 10 01 4a 04 08 03 10 01 4a 04 08 00 10 00 4a 04 08 02 10 09", "4a 04 08 03 10 01 4a 00 4a 04 08 02 10 09"},
	{"unknown fields come last", "f8 07 01 3a 05 f8 07 02 10 05 08 01", "08 01 3a 05 10 05 f8 07 02 f8 07 01"},
}

func TestAnyEncodingBecomesTheCanonicalOne(t *testing.T) {
	hero := sample(t).Kinds[0]
	for _, c := range encodings {
		if got, err := hero.Restore(unhex(c.given)); err != nil || !bytes.Equal(got, unhex(c.canonical)) {
			t.Errorf("%s: % x (%v), not %s", c.name, got, err, c.canonical)
		}
	}
}

func TestBadInputNamesItsField(t *testing.T) {
	hero := sample(t).Kinds[0]
	var deep []byte
	for range schema.MaxDepth - 1 {
		deep = protowire.AppendBytes([]byte{0x2a}, deep)
	}
	deep = protowire.AppendBytes([]byte{0x3a}, deep)
	for want, data := range map[string][]byte{
		"Hero: it is cut short": unhex("08"), "Hero: health: it is not written as": unhex("0a 00"), "weapon: name: it is not UTF-8": unhex("3a 03 0a 01 ff"),
		"trail: it is cut short": unhex("52 01 80"), "more than 32 deep": deep,
	} {
		if _, err := hero.Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("% x gave %v, not %q", data, err, want)
		}
	}
	if _, err := hero.AppendView(nil, deep, schema.Everyone); err == nil {
		t.Error("a view was made of a state that is too deep to load")
	}
	if _, err := hero.ParseJSON([]byte(`{"helth":1}`)); err == nil || !strings.Contains(err.Error(), "helth") {
		t.Errorf("a misspelt name gave %v", err)
	}
	if got, _ := hero.Parse(unhex("f8 07 01 08 01")); !bytes.Equal(got, unhex("08 01")) {
		t.Errorf("a client's unknown field was kept: % x", got)
	}
}

func TestDiffNamesEachField(t *testing.T) {
	battle := sample(t).Lockstep
	units := strings.Repeat("{},", 17)
	got := states.FromJSON(t, battle, `{"units":[`+units+`{"at":{"x":4096}},{}],"scores":{"al":"1","bo":"2"},"fog":"AAE="}`)
	want := states.FromJSON(t, battle, `{"units":[`+units+`{"at":{"x":4097}}],"scores":{"bo":"3","cy":"4"},"fog":"AAI="}`)
	for _, c := range []struct {
		got  []string
		want string
	}{
		{schema.Diff(battle, got, want, 9), `units length: 19, not 18; units[17].at.x: 4096, not 4097; scores["al"]: 1, not absent; ` +
			`scores["bo"]: 2, not 3; scores["cy"]: absent, not 4; fog byte 1: 0x01, not 0x02`},
		{schema.Diff(battle, got, want, 1), "units length: 19, not 18; and 5 more"},
		{schema.Diff(battle, got, got, 9), ""},
		{schema.Diff(nil, []byte{1, 2, 3}, []byte{1, 9}, 9), "length: 3, not 2; byte 1: 0x02, not 0x09"},
		{schema.Diff(battle, []byte{0xff}, []byte{0xfe}, 9), "byte 0: 0xff, not 0xfe"},
	} {
		if text := strings.Join(c.got, "; "); text != c.want {
			t.Errorf("got  %s\nwant %s", text, c.want)
		}
	}
}

func TestAChangeThatWouldMisreadIsRefusedByName(t *testing.T) {
	stored, err := schema.ReadLayout(sample(t).Kinds[0].Layout().Append(nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, now, want string }{
		{"int32 gold = 2", "int32 luck = 14; int32 gold = 2", ""},
		{"bytes portrait = 12;", "", ""},
		{"int32 gold = 2", "int64 gold = 2", ""},
		{"gold = 2 [", `coins = 2 [(douki.was) = "gold", `, ""},
		{"message Item {", "message Item { reserved 9;", ""},
		{"int32 gold = 2", "sint32 gold = 2", "Hero.gold is stored as int32, and is now declared as sint32"},
		{"int32 gold = 2", "repeated int32 gold = 2", "Hero.gold is stored as int32"},
		{"int32 gold = 2", "int32 gems = 2", "Hero.gold is stored as number 2, which is now gems"},
		{"int32 gold = 2", "int32 gold = 14", "Hero.gold is stored as number 2, and is now declared as 14"},
		{"uint32 count = 2", "string count = 2", "Hero.bag.count is stored as uint32"},
		{"map<sint32, uint32>", "map<string, uint32>", "Hero.kills.key is stored as sint32"},
		{"repeated Item contents", "repeated Swing contents", "Hero.bag.contents.name is stored as number 1"},
		{"CROUCHING = 1", "LYING = 1; CROUCHING = 2", "Hero.stance.CROUCHING is stored as number 1, and is now declared as 2"},
		{"CROUCHING = 1", "FLYING = 1", "Hero.stance.CROUCHING is stored as number 1, which is now FLYING"},
		{"CROUCHING = 1;", "", ""},
		{"int64 i64", "int32 i64", "Hero.numbers.i64 is stored as int64"},
	} {
		_, err := sample(t, c.old, c.now).Kinds[0].Reads(stored)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q for %q gave %v, not %q", c.now, c.old, err, c.want)
		}
	}
	if _, err := sample(t, "CROUCHING = 1", "DUCKING = 1", "stance = 5 [", `stance = 5 [(douki.was) = "CROUCHING", `).Kinds[0].Reads(stored); err != nil {
		t.Errorf("a renamed enum value: %v", err)
	}
	without, _ := sample(t, "bytes portrait = 12;", "").Kinds[0].Reads(stored)
	if _, err := sample(t, "bytes portrait = 12;", "string motto = 12;").Kinds[0].Reads(without); err == nil {
		t.Error("the number of a removed field was used again, over its stored values")
	}
}

func FuzzParse(f *testing.F) {
	hero := sample(f).Kinds[0]
	for _, c := range encodings {
		f.Add(unhex(c.given), unhex(c.canonical))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		schema.Diff(hero, a, b, 5)
		old, errOld := hero.Parse(a)
		now, errNow := hero.Parse(b)
		if errOld != nil || errNow != nil {
			return
		}
		again, _ := hero.Restore(old)
		if rebuilt, err := delta.Apply(old, hero.AppendDelta(nil, old, now)); !bytes.Equal(rebuilt, now) || !bytes.Equal(again, old) {
			t.Fatalf("%x to %x gave %x (%v), and the first reads again as %x", old, now, rebuilt, err, again)
		}
	})
}

func FuzzParseJSON(f *testing.F) {
	hero := sample(f).Kinds[0]
	f.Add([]byte(`{"health":3,"stance":"BACKWARD","worn":{"a":{"count":1}},"numbers":{"u64":"7","real32":"NaN"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if data, err := hero.ParseJSON(text); err == nil {
			if again, err := hero.ParseJSON(hero.AppendJSON(nil, data, schema.Server)); !bytes.Equal(again, data) {
				t.Fatalf("%x came back as %x (%v)", data, again, err)
			}
		}
	})
}

func FuzzLoad(f *testing.F) {
	s := sample(f)
	f.Add(s.Descriptor, s.Kinds[0].Layout().Append(nil))
	f.Fuzz(func(_ *testing.T, descriptor, layout []byte) {
		loaded, err := schema.Load(descriptor)
		if stored, errLayout := schema.ReadLayout(layout); err == nil && errLayout == nil {
			_, _ = loaded.Kind(0).Reads(stored)
			loaded.Kind(0).AppendJSON(nil, nil, schema.Server)
		}
	})
}
