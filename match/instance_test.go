package match

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// onStart is rules that do one thing.
type onStart func(*game.Match)

func (start onStart) Start(m *game.Match) { start(m) }

func withRules(start onStart) Option { return WithGame("test", func() Game { return start }) }

func TestALeaversLastMessageSurvivesAnothersJoin(t *testing.T) {
	h := newHost(t, nil)
	m := h.create(`{"preset": "fps", "world": {"spawns": [[0, 0]]}}`)
	h.join(m, "ann", "bob")
	h.pass(m)
	h.leave(m, "ann")
	h.join(m, "cid")
	h.pass(m, message{user: "ann", op: wire.OpClientEvent, payload: &wire.ClientEvent{}})
	if events, players := h.count("bob", wire.OpEvent), m.room.View().Status().Players; events != 1 || players != 2 {
		t.Errorf("%d events arrived, and %d players are left", events, players)
	}
}

func TestALeaverMakesRoomBeforeTheNextPass(t *testing.T) {
	h := newHost(t, nil)
	lobby := h.create(`{"preset": "fps", "max_players": 1, "wait_ready": true}`)
	h.join(lobby, "ann")
	h.leave(lobby, "ann")
	h.join(lobby, "bob")
	if h.count("bob", wire.OpWelcome) != 1 {
		t.Errorf("in the lobby they heard %v", h.heard)
	}

	h = newHost(t, nil)
	running := h.create(`{"preset": "fps"}`)
	h.join(running, "cid")
	h.leave(running, "cid")
	h.join(running, "cid")
	if h.pass(running); h.count("cid", wire.OpWelcome) != 2 || running.room.View().Status().Players != 1 {
		t.Errorf("they heard %v", h.heard)
	}
}

func TestARemovedPlayerHearsNothingWhileNakamaStillListsThem(t *testing.T) {
	h := newHost(t, nil)
	m := h.create(`{"preset": "fps", "world": {"spawns": [[0, 0]]}}`)
	h.join(m, "ann", "bob", "pest")
	h.pass(m)
	shout := message{user: "ann", op: wire.OpClientEvent, payload: &wire.ClientEvent{}}
	h.pass(m, shout)
	h.leave(m, "gone") // Nakama may report a leave twice.
	m.do(func() { m.room.Ban("pest") })
	h.pass(m, shout)
	h.leave(m, "bob") // Now Nakama lists as many as the room has.
	m.do(func() { m.room.End(wire.EndShutdown, "") })
	if h.count("bob", wire.OpEvent) != 2 || h.count("ann", wire.OpEnd) != 1 || h.count("pest", wire.OpEvent)+h.count("pest", wire.OpEnd) != 1 {
		t.Errorf("they heard %v", h.heard)
	}
}

func TestNoMatchRunsWithoutTheRulesThatItNames(t *testing.T) {
	for name, newGame := range map[string]func() Game{"nil": func() Game { return nil }, "panic": func() Game { panic("no") }} {
		h := newHost(t, nil, WithGame("test", newGame))
		const text = `{"preset": "fps", "game": "test"}`
		_, byClient := h.node.create(t.Context(), call{payload: text})
		_, byServer := h.MatchCreate(t.Context(), handlerName, map[string]any{"label": text})
		if byClient == nil || byServer == nil || len(h.node.live.All()) > 0 {
			t.Errorf("%s: got %v and %v", name, byClient, byServer)
		}
	}
}

func TestAResultCallbackMayChangeItsOutcome(t *testing.T) {
	changed := make(chan bool)
	h := newHost(t, nil, withRules(func(m *game.Match) { m.End([]byte("won")) }),
		OnResult(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, outcome Outcome) error {
			outcome.Tags["map"], outcome.Players[0].Username = "changed", "changed"
			close(changed)
			return nil
		}))
	m := h.create(`{"preset": "fps", "game": "test", "tags": {"map": "dust"}}`)
	h.join(m, "ann")
	h.pass(m)
	await(t, "the result", changed)
	if label, name := m.room.View().Label(), m.room.View().Report().Seats[0].Username; strings.Contains(label+name, "changed") {
		t.Errorf("the match has the label %s and the player %s", label, name)
	}
}

func TestStorageDoesNotWaitForABusyMatch(t *testing.T) {
	m := newHost(t, nil).create(`{"preset": "fps"}`)
	told := make(chan bool)
	m.steps.lock()
	defer m.steps.unlock()
	go func() {
		m.Saved(journal.Record{})
		m.Lost(context.Canceled)
		close(told)
	}()
	await(t, "storage to go on", told)
}

func TestFindDoesNotWaitForABusyMatchOfAnotherConfig(t *testing.T) {
	h := newHost(t, nil)
	find := func(config string) <-chan address {
		found := make(chan address, 1)
		go func() {
			match, _ := h.node.find(t.Context(), call{userID: "ann", payload: config})
			found <- match
		}()
		return found
	}
	first := await(t, "a match", find(`{"preset": "fps"}`))
	busy := h.node.live.Get(first.Key)
	busy.steps.lock()
	waiting := find(`{"preset": "fps"}`)
	other := await(t, "another config's match", find(`{"preset": "mmo"}`))
	busy.steps.unlock()
	if again := await(t, "the first match again", waiting); again != first || other.Key == "" || other == first {
		t.Errorf("found %v, then %v and %v", first, other, again)
	}
}

func TestAMatchStoppedInTheMiddleOfAPassLeavesNoPlayersCounted(t *testing.T) {
	h := newHost(t, nil)
	m := h.create(`{"preset": "fps"}`)
	h.join(m, "ann")
	h.pass(m)
	if h.node.publishGauges(); h.gauges["douki_players"] != 1 {
		t.Errorf("while it runs: %v", h.gauges)
	}
	h.join(m, "bob")
	m.close()
	h.pass(m)
	if h.node.publishGauges(); h.gauges["douki_players"] != 0 || h.gauges["douki_matches"] != 0 {
		t.Errorf("afterwards: %v", h.gauges)
	}
}

func TestAnOutcomeSaysWhoGaveItsResult(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	for byRules, start := range map[bool]onStart{true: func(m *game.Match) { m.End([]byte("ruled")) }, false: func(*game.Match) {}} {
		outcomes := make(chan Outcome, 1)
		h := newHost(t, db, withRules(start),
			OnResult(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, outcome Outcome) error {
				outcomes <- outcome
				return nil
			}))
		m := h.create(`{"game": "test"}`)
		h.join(m, "ann")
		h.pass(m, message{user: "ann", op: wire.OpResult, payload: &wire.Result{Data: []byte("claimed")}})
		if got := await(t, "the result", outcomes); got.ByRules != byRules || (string(got.Result) == "ruled") != byRules {
			t.Errorf("by the rules: %v; got %+v", byRules, got)
		}
	}
}
