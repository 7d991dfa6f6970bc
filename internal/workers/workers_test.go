package workers

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	nakama "github.com/heroiclabs/nakama-common/runtime"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
	"github.com/douki/douki/wire/worker"
)

const yard = `{"type": "map", "orientation": "orthogonal", "width": 4, "height": 2, "tilewidth": 100, "tileheight": 100, "layers": [
	{"type": "objectgroup", "name": "walls", "objects": [{"id": 1, "x": 10, "y": 10, "width": 5, "height": 5}]}]}`

func helloOf(presets string) *worker.Hello {
	return &worker.Hello{Game: "Stall", Schema: generated.Schema.Descriptor, Files: []*worker.File{
		{Path: presetsPath, Data: []byte(presets)}, {Path: "maps/Yard.tmj", Data: []byte(yard)},
	}}
}

func open(hello *worker.Hello) (*content, error) {
	name, _, err := identify(hello)
	if err != nil {
		return nil, err
	}
	return read(name, hello, nil)
}

func TestPresetsWithAWorldRunTheGameAndLockstepKeepsItsVersion(t *testing.T) {
	c, err := open(helloOf(`
world: {preset: mmo, world: {map: yard}}
zone: {preset: world, zone: z, durable: true, characters: true}
bare: {preset: world, game: ""}
both: {preset: hybrid}
duel: {preset: rts, referee: judge}
table: {preset: rts, game: stall}
bench: {preset: table}
`))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][2]string{"world": {"stall"}, "zone": {"stall"}, "bare": {}, "both": {"stall", c.version}, "duel": {"", c.version}, "bench": {"stall", c.version}} {
		if p, _ := c.presets.Named(name); [2]string{p.Game, p.Version} != want {
			t.Errorf("%s has the game %q and the version %q, want %q", name, p.Game, p.Version, want)
		}
	}
	if p, _ := c.presets.Named("zone"); p.World.Bounds != c.maps["yard"].Bounds || len(c.referees()) != 1 {
		t.Errorf("the bounds are %v, and the referees %v", p.World.Bounds, c.referees())
	}
}

func TestAVersionChangesWithTheGameAlone(t *testing.T) {
	version := func(hello *worker.Hello) string {
		name, _, _ := identify(hello)
		return name.version
	}
	plain, recoded := helloOf("a:\n  preset: mmo\n"), helloOf("a:\n  preset: mmo\n")
	recoded.Code = []byte{1}
	if v := version(plain); v != version(helloOf("\uFEFFa:\r\n  preset: mmo\r\n")) || v == version(recoded) || v == version(helloOf("a:\n  preset: fps\n")) {
		t.Error("the version follows something else")
	}
}

func TestANodeForgetsAVersionThatNothingUses(t *testing.T) {
	h, used, idle := New(Options{}), id{"stall", "1"}, id{"stall", "2"}
	v, err1 := h.learn(used, helloOf("a: {preset: mmo}"))
	_, err2 := h.learn(idle, helloOf("a: {preset: mmo}"))
	if runtime.GC(); err1 != nil || err2 != nil || h.known(idle) != nil || h.known(used) != v {
		t.Errorf("the node has %v and %v: %v, %v", h.known(used), h.known(idle), err1, err2)
	}
}

func TestOnlyInDevelopmentCanANewMatchGoBackFromAnEditThatIsUntried(t *testing.T) {
	for _, development := range []bool{true, false} {
		h := New(Options{Development: development})
		edit := func(version string) *Version {
			v, err := h.learn(id{"stall", version}, helloOf("a: {preset: mmo}"))
			if err != nil {
				t.Fatal(err)
			}
			v.add(newConnection(v, nil))
			h.publish([]*Version{v})
			return v
		}
		played := edit("1")
		played.Vouch(true)
		joined := edit("2")
		joined.Vouch(false)
		edit("3")
		previous, latest := edit("4"), edit("5")
		var want []host.Published
		if development {
			want = []host.Published{previous, joined, played}
		}
		if !slices.Equal(latest.Fallbacks(), want) || h.edits.isLastGood(played) != development {
			t.Errorf("with development %t, the fallbacks are %v", development, latest.Fallbacks())
		}
		if latest.Vouch(false); slices.Contains(latest.Fallbacks(), host.Published(played)) != development {
			t.Errorf("rules that have only taken a match over go back to %v", latest.Fallbacks())
		}
		if latest.Vouch(true); len(latest.Fallbacks()) > 0 || h.edits.isLastGood(played) {
			t.Errorf("rules that have started a match go back to %v", latest.Fallbacks())
		}
	}
}

func TestAWorkerIsGivenAllOfAStateToMigrate(t *testing.T) {
	v, err := New(Options{}).learn(id{"stall", "1"}, helloOf("a: {preset: mmo}"))
	if err != nil {
		t.Fatal(err)
	}
	c := newConnection(v, nil)
	v.add(c)
	go func() { _, _ = v.Migrate(game.Stored{Plain: true, Data: []byte("hat"), Private: []byte("bag")}) }()
	<-c.wake
	const want = `{"data":"aGF0","kind":0,"match":false,"plain":true,"private":"YmFn","version":0}`
	if got := c.next.Requests[0].Json; got != want {
		t.Errorf("the worker is asked %s", got)
	}
}

func TestMistakesNameTheirFile(t *testing.T) {
	for presets, want := range map[string]string{
		"a: {preset: mmo, world: {map: garden}}": `presets.yml: preset "a": world.map`,
		"a: {tick_rat: 5}":                       `presets.yml: preset "a"`,
	} {
		if _, err := open(helloOf(presets)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", presets, err, want)
		}
	}
}

func TestAVersionMustReadTheFieldsThatEarlierOnesRemoved(t *testing.T) {
	const gold, title = "int32 gold = 1;", "string title = 1;"
	for name, c := range map[string]struct {
		heroes  []string
		refused bool
	}{
		"a number used again":     {[]string{gold, "", title}, true},
		"a field that comes back": {[]string{gold, "", gold}, false},
		"a rename long ago":       {[]string{gold, `int32 gems = 1 [(douki.was) = "gold"];`, "int32 gems = 1;"}, false},
		"a number freed by a migration": {
			[]string{gold, "option (douki.version) = 1;", "option (douki.version) = 1;" + title}, false,
		},
	} {
		var versions []*schema.Schema
		for _, hero := range c.heroes {
			s, err := compile.File("game.proto", []byte(`syntax = "proto3"; import "douki/game.proto"; message Hero { option (douki.kind) = 0; `+hero+"}"))
			if err != nil {
				t.Fatal(err)
			}
			versions = append(versions, s)
		}
		if err := (&content{schema: versions[2]}).reads(versions[:2]...); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestABatchWaitsForTheLastAndASuspectGoesAlone(t *testing.T) {
	c := newConnection(nil, nil)
	for _, alone := range []bool{false, false, true, false} {
		l := c.open(nil)
		l.Send(new(worker.Exchange), alone)
		l.Close()
	}
	take := func() *worker.ToWorker {
		m := new(worker.ToWorker)
		if data, err := c.take(nil); err != nil || proto.Unmarshal(data, m) != nil {
			t.Fatalf("the message is %x: %v", data, err)
		}
		return m
	}
	for i, want := range []int{2, 1, 1} {
		m := take()
		if len(m.Exchanges) != want || proto.Size(take()) > 0 || len(m.Forget) > 0 != (i == 2) {
			t.Fatalf("message %d is %v", i, m)
		}
		for _, e := range m.Exchanges {
			c.hear([]*worker.Result{{Match: e.Match}})
		}
	}
}

type wallets struct{ nakama.NakamaModule }

func (wallets) WalletUpdate(_ context.Context, _ string, changes map[string]int64, _ map[string]any, _ bool) (_, _ map[string]int64, _ error) {
	return changes, nil, nil
}

func TestAWorkerCallsNakamaByName(t *testing.T) {
	for body, want := range map[string]string{
		`{"method": "WalletUpdate", "args": ["ann", {"gems": 5}]}`:        `[{"gems":5},null]`,
		`{"method": "WalletUpdate", "args": [5]}`:                         "cannot unmarshal number",
		`{"method": "WalletUpdate", "args": ["ann", {}, {}, true, true]}`: "too many arguments",
		`{"method": "Wallet"}`:                                            "no such method",
	} {
		answer, err := AnswerWith(wallets{})(t.Context(), nil, "nakama", []byte(body))
		got, _ := json.Marshal(answer)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func FuzzHello(f *testing.F) {
	seed, _ := proto.Marshal(helloOf("a: {preset: mmo, world: {map: yard}}"))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		hello := new(worker.Hello)
		if proto.Unmarshal(data, hello) != nil {
			return
		}
		if c, err := open(hello); err == nil && c.reads(c.schema) != nil {
			t.Errorf("a version cannot read its own state: %v", c.reads(c.schema))
		}
	})
}
