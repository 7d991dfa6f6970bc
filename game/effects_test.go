package game_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// bank runs whatever a test gives it as a command, and notes what it hears.
type bank struct {
	command func(*game.Match, game.Player) error
	heard   []string
}

func (*bank) Start(*game.Match)                {}
func (*bank) Save(*game.Match) ([]byte, error) { return nil, nil }
func (*bank) Load(*game.Match, []byte) error   { return nil }
func (*bank) NewCharacter(game.Player) []byte  { return []byte("new") }

func (b *bank) Command(m *game.Match, p game.Player, _ []byte) ([]byte, error) {
	return nil, b.command(m, p)
}

func (b *bank) Refused(_ *game.Match, p game.Player, payment game.Payment) error {
	b.heard = append(b.heard, p.UserID+", "+payment.Note+": "+payment.Refusal)
	return nil
}

func (b *bank) Returned(_ *game.Match, p game.Player, from game.Return) {
	b.heard = append(b.heard, p.UserID+", "+from.Zone+": "+from.Cause)
}

func (b *bank) do(p *gametest.Player, command func(*game.Match, game.Player) error) {
	b.command = command
	p.Send(wire.OpCommand, &wire.Command{})
}

func bankServer(t *testing.T, settings string) (server gametest.Server, deploy func(settings string)) {
	server = gametest.Server{Presets: filepath.Join(t.TempDir(), "presets.yml"), Characters: new(gametest.Characters)}
	deploy = func(settings string) {
		if err := os.WriteFile(server.Presets, []byte("bank: {preset: mmo, game: bank, zone: bank, durable: true, "+settings+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	deploy(settings)
	return server, deploy
}

func TestEffectsHappenOnlyWithTheirSave(t *testing.T) {
	server, _ := bankServer(t, "")
	b := new(bank)
	m, stored := server.New(b, `{"preset": "bank"}`), server.Characters
	ann := m.Join("ann")
	all := func(m *game.Match, p game.Player) error {
		return errors.Join(m.Pay(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": 5}}),
			m.Pay(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": -6}, Note: "fine"}),
			m.Write(game.StorageObject{Collection: "c", Key: "k", Value: "{}"}),
			m.Notify(game.Notification{UserID: p.UserID, Subject: "paid"}), m.Score(game.Score{Leaderboard: "rich", UserID: p.UserID}))
	}
	b.do(ann, func(m *game.Match, p game.Player) error { return errors.Join(all(m, p), errors.New("no")) })
	b.do(ann, all)
	m.Tick(40)
	b.do(ann, all)
	if m, _ = m.Resume(b); len(stored.Notifications()) != 1 || len(stored.Scores()) != 1 || stored.Object("c", "k", "") != "{}" {
		t.Errorf("got %v and %v", stored.Notifications(), stored.Scores())
	}
	m.Join("ann")
	m.Tick(40)
	if heard := strings.Join(b.heard, "\n"); stored.Wallet("ann")["gems"] != 5 || heard != "ann, fine: the wallet has 5 gems, and cannot change by -6" {
		t.Errorf("her wallet is %v, and the rules heard %q", stored.Wallet("ann"), heard)
	}
}

func TestAMalformedEffectOrDestinationFailsAtOnce(t *testing.T) {
	server, _ := bankServer(t, "")
	m := server.New(new(bank), `{"preset": "bank"}`)
	g, slot := m.Game, m.Join("ann").Slot
	for want, err := range map[string]error{
		"needs an amount": g.Pay(game.Payment{UserID: "ann"}),
		"hook Charged":    g.Charge(game.Payment{UserID: "ann", Amounts: game.Wallet{"gems": 1}}),
		"JSON object":     g.Write(game.StorageObject{Collection: "c", Key: "k", Value: "[]"}),
		"no NUL":          g.Notify(game.Notification{UserID: "ann", Subject: "s", Content: `{"a": "\u0000"}`}),
		"either a user":   g.Send(game.Mail{}),
		"lower case":      g.Travel(slot, game.Destination{Preset: "bank", Zone: "dungeon-aB"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAReplyWaitsForItsSaveAndLaterOnesBehindIt(t *testing.T) {
	server, _ := bankServer(t, "")
	b := new(bank)
	m := server.New(b, `{"preset": "bank"}`)
	ann := m.Join("ann")
	b.do(ann, func(m *game.Match, p game.Player) error { m.SaveFirst(); return m.SetCharacter(p.Slot, []byte("sold")) })
	b.do(ann, func(*game.Match, game.Player) error { return errors.New("second") })
	early := len(gametest.Received[*wire.Reply](ann))
	m.Tick(1)
	saved, _ := server.Characters.Of("ann")
	if replies := gametest.Received[*wire.Reply](ann); early != 0 || len(replies) != 2 || replies[1].Error != "second" || string(saved) != "sold" {
		t.Errorf("%d came early, and then %v with %q saved", early, replies, saved)
	}
}

func TestAZoneFollowsItsPresetAndAPlaceOutlastsItsSeat(t *testing.T) {
	server, deploy := bankServer(t, "tick_rate: 10")
	m, at := server.New(new(bank), `{"preset": "bank", "max_players": 1}`), game.Point{X: 77, Y: 88}
	ann := m.Join("ann")
	_ = m.Game.World.Teleport(ann.Entity, at)
	ann.Leave()
	m.Shutdown()
	deploy("tick_rate: 20, max_players: 9")
	m, err := m.ResumeAfter(121*time.Second, new(bank))
	if err != nil {
		t.Fatal(err)
	}
	back := m.Join("ann")
	label := gametest.Received[*wire.Welcome](back)[0].Label
	if self, _ := m.Game.World.Player(back.Slot); back.Slot == ann.Slot || self.At != at || m.Game.TickRate != 20 || !strings.Contains(label, `"max_players":1,`) {
		t.Errorf("she has slot %d at %v, in %s", back.Slot, self.At, label)
	}
	deploy("world: null, lockstep: {}, max_players: 9")
	if _, err := m.Resume(new(bank)); err == nil || !strings.Contains(err.Error(), `zone "bank" cannot follow`) {
		t.Errorf("without its world: %v", err)
	}
}

func TestATravellerComesBackFromAZoneThatHasNoSeatForThem(t *testing.T) {
	comeBack(t, "max_players: 1")
	comeBack(t, "invited: [0b0b0b0b-0b0b-0b0b-0b0b-0b0b0b0b0b0b]")
}

func comeBack(t *testing.T, settings string) {
	server, deploy := bankServer(t, "")
	b := new(bank)
	m := server.New(b, `{"preset": "bank"}`)
	deploy(settings)
	server.New(new(bank), `{"preset": "bank", "zone": "vault"}`).Join("0b0b0b0b-0b0b-0b0b-0b0b-0b0b0b0b0b0b")
	ann := m.Join("ann")
	b.do(ann, func(m *game.Match, p game.Player) error {
		return m.Travel(p.Slot, game.Destination{Preset: "bank", Zone: "vault"})
	})
	m.Tick(50)
	m.Join("ann")
	m.Tick(1)
	if to := gametest.Received[*wire.Travel](ann); len(to) != 1 || to[0].Zone != "bank" || strings.Join(b.heard, "\n") != "ann, vault: full" {
		t.Errorf("she was sent to %v, and the rules heard %q", to, b.heard)
	}
}
