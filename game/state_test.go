package game_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// shopless takes the gold example's commands, and does nothing.
type shopless struct{}

func (shopless) Take(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}
func (shopless) Drop(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}
func (shopless) Travel(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}

func (shopless) Delve(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}
func (shopless) Sell(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}
func (shopless) Buy(*game.Match, game.Player, *generated.Empty) (*generated.Empty, error) {
	return nil, nil
}
func (shopless) Give(*game.Match, game.Player, *generated.Gift) (*generated.Empty, error) {
	return nil, nil
}

// release is the gold example's declaration at some point in its life, less its commands. Its rules do nothing.
type release struct {
	schema  *declared.Schema
	migrate func(game.Stored) (declared.Message, error)
}

func (release) Start(*game.Match)                                 {}
func (release) Save(*game.Match) ([]byte, error)                  { return nil, nil }
func (release) Load(*game.Match, []byte) error                    { return nil }
func (r release) Schema() *declared.Schema                        { return r.schema }
func (r release) Migrate(s game.Stored) (declared.Message, error) { return r.migrate(s) }

func edited(t *testing.T, edits ...string) release {
	edits = append(edits, "  rpc ", "  // ")
	return release{schema: states.Compile(t, "../examples/gold/game.proto", edits...)}
}

// unaided has no code for saving.
type unaided struct{ shopless }

func (unaided) Schema() *declared.Schema { return generated.Schema }
func (unaided) Start(m *game.Match) {
	_, _ = m.World.Add(game.Point{X: 1000, Y: 1000}, &generated.Coin{})
	game.MatchState[generated.Zone](m).Visits = 7
}

func goldServer() gametest.Server {
	return gametest.Server{Presets: "../examples/gold/presets.yml", Characters: new(gametest.Characters)}
}

func redeploy(t *testing.T, m *gametest.Match, rules game.Rules) *gametest.Match {
	t.Helper()
	m.Shutdown()
	resumed, err := m.Resume(rules)
	if err != nil {
		t.Fatal(err)
	}
	return resumed
}

// richTown has been played in by ann, who has 5 gold.
func richTown(server gametest.Server, config string) *gametest.Match {
	m := server.New(unaided{}, config)
	game.PlayerState[generated.Hero](m.Game, m.Join("ann").Slot).Gold = 5
	return m
}

func TestDeclaredStateIsSavedWithNoCode(t *testing.T) {
	for _, config := range []string{`{"preset": "town"}`, `{"preset": "town", "zone": "", "characters": false}`} {
		m := redeploy(t, richTown(goldServer(), config), unaided{})
		ann, bob := m.Join("ann"), m.Join("bob")
		m.Tick(1)
		own, others := gametest.StateOf[generated.Hero](ann, ann.Entity), gametest.StateOf[generated.Hero](bob, ann.Entity)
		if own.Gold != 5 || others.Gold != 0 || gametest.MatchState[generated.Zone](bob).Visits != 7 || len(m.Game.World.OfKind(1)) != 1 {
			t.Errorf("%s: ann sees %+v, bob sees %+v, and the coins are %v", config, own, others, m.Game.World.OfKind(1))
		}
	}
}

func TestStateOfChecksAPlayersID(t *testing.T) {
	m := richTown(goldServer(), `{"preset": "town"}`).Game
	for _, id := range []wire.EntityID{0, 1, 99} {
		if game.StateOf[generated.Coin](m, id) != nil || game.StateOf[generated.Zone](m, id) != nil {
			t.Errorf("entity %d passed for a coin, or for the match", id)
		}
	}
}

func TestFieldsThatANodeDoesNotKnowSurviveItUnseen(t *testing.T) {
	newer := edited(t, "uint32 visits = 1;", "uint32 visits = 1; string motto = 9;", "option (douki.kind) = 0;", "option (douki.kind) = 0; string pet = 9;",
		"message Coin {", "message Chest { option (douki.kind) = 2; string holds = 9; } message Coin {")
	const secret = "\x4a\x06secret"
	m := goldServer().New(newer, `{"preset": "town"}`)
	hero := m.Join("ann").Entity
	chest, err := m.Game.World.Spawn(2, game.Point{X: 1000, Y: 1000}, []byte(secret))
	if err = errors.Join(err, m.Game.World.SetState(0, []byte(secret)), m.Game.World.SetState(hero, []byte(secret))); err != nil {
		t.Fatal(err)
	}

	m = redeploy(t, m, unaided{})
	ann := m.Join("ann")
	game.StateOf[generated.Hero](m.Game, hero).Gold, game.MatchState[generated.Zone](m.Game).Visits = 1, 1
	ann.SetState(&generated.Hero{Emote: "!"})
	if m.Tick(1); !ann.Sees(chest) || strings.Contains(fmt.Sprint(gametest.Received[*wire.World](ann)), "secret") {
		t.Errorf("the older rules sent %v", gametest.Received[*wire.World](ann))
	}

	m = redeploy(t, m, newer)
	m.Join("ann")
	for id, want := range map[wire.EntityID]string{0: "\x08\x01" + secret, hero: "\x08\x01\x1a\x01!" + secret, chest: secret} {
		if got := m.Game.World.Fields(id); string(got) != want {
			t.Errorf("entity %d has %q, not %q", id, got, want)
		}
	}
}

func TestAZoneThatWouldBeMisreadIsNotLoadedAndLosesNothing(t *testing.T) {
	m := richTown(goldServer(), `{"preset": "town"}`)
	m.Shutdown()
	if _, err := m.Resume(edited(t, "uint32 visits", "string visits")); !strings.Contains(fmt.Sprint(err), "Zone.visits is stored as uint32") {
		t.Errorf("got %v", err)
	}
	for want, rules := range map[string]game.Rules{
		"in its characters, Hero.gold is stored as uint32": edited(t, "uint32 gold", "sint32 gold"),
		"in its characters, Hero.gold is stored as number": edited(t, "uint32 gold", "uint32 gems"),
	} {
		if _, err := m.Resume(rules); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, not %s", err, want)
		}
	}
	if m, err := m.Resume(unaided{}); err != nil || game.MatchState[generated.Zone](m.Game).Visits != 7 {
		t.Errorf("the old rules no longer have it: %v", err)
	}
}

func TestACharacterThatWouldBeMisreadIsTurnedAwayUnchanged(t *testing.T) {
	raised := edited(t, "option (douki.kind) = 0;", "option (douki.kind) = 0; option (douki.version) = 1;")
	raised.migrate = func(game.Stored) (declared.Message, error) { panic("oops") }
	for want, rules := range map[string]game.Rules{
		"Hero.gold is stored as uint32": edited(t, "uint32 gold", "sint32 gold"), "Migrate failed: it panicked: oops": raised,
	} {
		server := goldServer()
		richTown(server, `{"preset": "town"}`).Shutdown()
		m := server.New(rules, `{"preset": "town"}`) // Made afresh, so it knows nothing of her.
		stored, _ := server.Characters.Of("ann")
		refusals := gametest.Received[*wire.Refusal](m.Join("ann"))
		m.Shutdown()
		if now, _ := server.Characters.Of("ann"); len(refusals) != 1 || !strings.Contains(fmt.Sprint(m.Faults), want) || !bytes.Equal(now, stored) {
			t.Errorf("she got %v, the log has %q, and her character is %q", refusals, m.Faults, now)
		}
	}
}

func TestARaisedVersionIsMigratedOnceAndKeptFromOlderRules(t *testing.T) {
	inCents, calls := edited(t, "uint32 gold", "option (douki.version) = 1; sint64 cents"), 0
	inCents.migrate = func(old game.Stored) (declared.Message, error) {
		var was generated.Hero
		calls++
		now := states.New(inCents.schema.Kind(old.Kind))
		err := was.Decode(old.Data)
		return now, errors.Join(err, now.Decode(states.FromJSON(t, now.Declaration(), fmt.Sprintf(`{"cents":%d}`, 100*was.Gold))))
	}
	m := richTown(goldServer(), `{"preset": "town"}`)
	for range 2 {
		m = redeploy(t, m, inCents)
		ann := m.Join("ann")
		if got, want := m.Game.World.Fields(ann.Entity), states.FromJSON(t, inCents.schema.Kind(0), `{"cents":500}`); !bytes.Equal(got, want) || calls != 1 {
			t.Errorf("after %d migrations she has % x", calls, got)
		}
	}
	m = redeploy(t, m, unaided{})
	if ann := m.Join("ann"); ann.Slot != 0 || !strings.Contains(fmt.Sprint(m.Faults), "needs newer rules") {
		t.Errorf("the older rules gave her slot %d, and logged %q", ann.Slot, m.Faults)
	}
}

// plain keeps its state as bytes.
type plain struct{}

func (plain) Start(m *game.Match)              { _, _ = m.World.Spawn(1, game.Point{}, []byte("shiny")) }
func (plain) Save(*game.Match) ([]byte, error) { return nil, nil }
func (plain) Load(*game.Match, []byte) error   { return nil }
func (plain) NewCharacter(game.Player) []byte  { return []byte("new") }

func TestPlainBytesAndDeclaredStateAreNeverTakenForEachOther(t *testing.T) {
	m := goldServer().New(plain{}, `{"preset": "town"}`)
	m.Join("ann")
	m.Shutdown()
	if _, err := m.Resume(unaided{}); !strings.Contains(fmt.Sprint(err), "Coin is stored as plain bytes; give the rules the method Migrate") {
		t.Errorf("declared rules got %v", err)
	}

	server := goldServer()
	m = richTown(server, `{"preset": "town"}`)
	if err := m.Game.Travel(1, game.Destination{Preset: "mine"}); err != nil {
		t.Fatal(err)
	}
	m.Tick(2)
	m.Shutdown()
	if _, err := m.Resume(plain{}); !strings.Contains(fmt.Sprint(err), "its state is declared") {
		t.Errorf("plain rules got %v", err)
	}
	mine := server.New(plain{}, `{"preset": "mine"}`)
	if ann := mine.Join("ann"); ann.Slot != 0 || !strings.Contains(fmt.Sprint(mine.Faults), "the character is declared state") {
		t.Errorf("plain rules gave her slot %d, and logged %q", ann.Slot, mine.Faults)
	}
}
