package game_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// keep saves whatever it holds, and notes how it stopped.
type keep struct {
	state   []byte
	loadErr error
	stops   []game.Stop
}

func (k *keep) Start(m *game.Match)                   { _, _ = m.World.Spawn(1, game.Point{}, nil) }
func (k *keep) Save(*game.Match) ([]byte, error)      { return k.state, nil }
func (k *keep) Stopped(_ *game.Match, stop game.Stop) { k.stops = append(k.stops, stop) }

func (k *keep) Load(_ *game.Match, state []byte) error {
	k.state = state
	return k.loadErr
}

func (k *keep) Admit(_ context.Context, _ runtime.NakamaModule, arrival game.Arrival) (game.Admission, error) {
	if arrival.Username == "unlucky" {
		return game.Admission{}, errors.New("a secret of the server's")
	}
	return game.Admission{Value: fmt.Sprint("returning: ", arrival.Returning)}, nil
}

const town = `{"preset": "mmo", "zone": "town", "durable": true, "empty_timeout_sec": 2}`

func resume(t *testing.T, m *gametest.Match, rules game.Rules) *gametest.Match {
	t.Helper()
	resumed, err := m.Resume(rules)
	if err != nil {
		t.Fatal(err)
	}
	return resumed
}

func TestAGracefulStopWaitsForWorkAndLosesNothing(t *testing.T) {
	before, after := new(keep), new(keep)
	m := gametest.New(before, town)
	m.Join("ann")
	first := m.Game.Rand.Uint32()
	_ = m.Game.Go(func(context.Context, runtime.NakamaModule) func() { return func() { before.state = []byte("paid") } })
	m.Shutdown()
	m = resume(t, m, after)
	ann := m.Join("ann")
	if string(after.state) != "paid" || len(m.Game.World.Entities()) != 2 || m.Game.Seats[ann.Slot].Admitted != "returning: true" {
		t.Errorf("it came back with %q, %v and %v", after.state, m.Game.World.Entities(), m.Game.Seats)
	}
	if m.Game.Rand.Uint32() == first || !slices.Equal(before.stops, []game.Stop{{Reason: "shutdown", Resumable: true}}) {
		t.Errorf("its numbers repeat, or the rules heard %v", before.stops)
	}
}

func TestAnEmptyZoneSleepsAndAnyOtherMatchEnds(t *testing.T) {
	for config, resumable := range map[string]bool{town: true, strings.Replace(town, `"town"`, `""`, 1): false} {
		rules := new(keep)
		m := gametest.New(rules, config)
		m.Join("ann").Leave()
		m.Tick(30)
		if _, err := m.Resume(new(keep)); (err == nil) != resumable || !slices.Equal(rules.stops, []game.Stop{{Reason: "empty", Resumable: resumable}}) {
			t.Errorf("%s: %v, and the rules heard %v", config, err, rules.stops)
		}
	}
}

func TestAStateThatCannotBeSavedOrLoadedLeavesTheStoredOneAlone(t *testing.T) {
	rules := &keep{state: []byte("good")}
	m := gametest.New(rules, town)
	ann := m.Join("ann")
	m.Tick(15)
	rules.state = make([]byte, 16<<20)
	m.Tick(15)
	end := gametest.Received[*wire.End](ann)[0]
	if len(m.Faults) != 1 || !strings.Contains(m.Faults[0], `zone "town"`) || len(end.Secret) > 0 || !rules.stops[0].RolledBack {
		t.Errorf("the log has %q, the player %v and the rules %v", m.Faults, end, rules.stops)
	}
	for _, unfit := range []game.Rules{&keep{loadErr: errors.New("too new")}, idle{}} {
		if _, err := m.Resume(unfit); err == nil || !strings.Contains(err.Error(), `zone "town"`) {
			t.Errorf("got %v", err)
		}
	}
	if resume(t, m, rules); string(rules.state) != "good" {
		t.Errorf("the state has %d bytes", len(rules.state))
	}
}

func TestAFailedAdmissionIsLoggedAndNotShown(t *testing.T) {
	m := gametest.New(new(keep), town)
	refusal := gametest.Received[*wire.Refusal](m.Join("unlucky"))[0]
	if refusal.Code != wire.TryAgain || strings.Contains(refusal.Message, "secret") || !strings.Contains(m.Faults[0], "secret") {
		t.Errorf("the player got %v, and the log %q", refusal, m.Faults)
	}
}

func TestARemovedPlayerIsToldWhyAndMayJoinAfresh(t *testing.T) {
	m := gametest.New(new(keep), town)
	ann := m.Join("ann")
	if m.Game.Remove(ann.Slot, "idle") != nil || m.Game.Remove(9, "") == nil {
		t.Error("the wrong removal failed")
	}
	m.Tick(1)
	if refusal := gametest.Received[*wire.Refusal](ann)[0]; refusal.Code != wire.Removed || refusal.Message != "idle" || m.Join("ann").Slot != 2 {
		t.Errorf("got %v", refusal)
	}
}

// forgetful are rules that have nothing of their own to save.
type forgetful struct{ idle }

func (forgetful) Save(*game.Match) ([]byte, error) { return nil, nil }
func (forgetful) Load(*game.Match, []byte) error   { return nil }

func TestAWorldThatCrashesNeverRepeatsADraw(t *testing.T) {
	draw := func(m *gametest.Match) uint32 {
		ann := m.Join("ann")
		ann.Send(wire.OpDraw, &wire.Draw{Id: 1, Bound: 6})
		return gametest.Received[*wire.Drawn](ann)[0].Index
	}
	m := gametest.New(forgetful{}, town)
	if before, after := draw(m), draw(resume(t, m, forgetful{})); after <= before {
		t.Errorf("draw %d followed draw %d", after, before)
	}
}

// dungeon notes in each character that it has left.
type dungeon struct{ forgetful }

func (dungeon) NewCharacter(game.Player) []byte   { return []byte("new") }
func (dungeon) Left(m *game.Match, p game.Player) { _ = m.SetCharacter(p.Slot, []byte("left")) }

func TestADungeonSendsItsPartyOutAndEnds(t *testing.T) {
	server := gametest.Server{Presets: "../examples/gold/presets.yml", Characters: new(gametest.Characters)}
	m := server.New(dungeon{}, `{"preset": "mine", "zone": "party-1"}`)
	ann := m.Join("ann")
	if m.Game.Travel(ann.Slot, game.Destination{Preset: "mmo"}) == nil || m.Game.Travel(ann.Slot, game.Destination{Preset: "town"}) != nil {
		t.Fatal("the wrong journey failed")
	}
	m.Game.End(nil)
	m.Tick(2)
	if character, zone := server.Characters.Of("ann"); string(character) != "left" || zone != "town" || len(gametest.Received[*wire.Travel](ann)) != 1 {
		t.Errorf("ann is %q in %q", character, zone)
	}
}
