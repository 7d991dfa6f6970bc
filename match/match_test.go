package match

import (
	"context"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// onStart is rules that do one thing.
type onStart func(*game.Match)

func (start onStart) Start(m *game.Match) { start(m) }

func withRules(start onStart) Option { return WithGame("test", func() Game { return start }) }

func TestALeaversLastMessageSurvivesAnothersJoin(t *testing.T) {
	h := newFake(t, nil)
	m := h.create(`{"preset": "fps", "world": {"spawns": [[0, 0]]}}`)
	h.join(m, "ann", "bob")
	h.pass(m)
	h.leave(m, "ann")
	h.join(m, "cid")
	h.pass(m, message{user: "ann", op: wire.OpClientEvent, payload: &wire.ClientEvent{}})
	if events, players := h.count("bob", wire.OpEvent), m.state().Players; events != 1 || players != 2 {
		t.Errorf("%d events arrived, and %d players are left", events, players)
	}
}

func TestALeaverMakesRoomBeforeTheNextPass(t *testing.T) {
	h := newFake(t, nil)
	lobby := h.create(`{"preset": "fps", "max_players": 1, "wait_ready": true}`)
	h.join(lobby, "ann")
	h.leave(lobby, "ann")
	h.join(lobby, "bob")
	if h.count("bob", wire.OpWelcome) != 1 {
		t.Errorf("in the lobby they heard %v", h.heard)
	}

	h = newFake(t, nil)
	running := h.create(`{"preset": "fps"}`)
	h.join(running, "cid")
	h.leave(running, "cid")
	h.join(running, "cid")
	if h.pass(running); h.count("cid", wire.OpWelcome) != 2 || running.state().Players != 1 {
		t.Errorf("they heard %v", h.heard)
	}
}

func TestARemovedPlayerHearsNothingWhileNakamaStillListsThem(t *testing.T) {
	h := newFake(t, nil)
	m := h.create(`{"preset": "fps", "world": {"spawns": [[0, 0]]}}`)
	h.join(m, "ann", "bob", "pest")
	h.pass(m)
	shout := message{user: "ann", op: wire.OpClientEvent, payload: &wire.ClientEvent{}}
	h.pass(m, shout)
	h.leave(m, "gone") // Nakama may report a leave twice.
	must(t, m.match.Remove(t.Context(), "pest"))
	h.pass(m, shout)
	h.leave(m, "bob") // Now Nakama lists as many as the room has.
	must(t, m.match.End(t.Context(), nil))
	if h.count("bob", wire.OpEvent) != 2 || h.count("ann", wire.OpEnd) != 1 || h.count("pest", wire.OpEvent)+h.count("pest", wire.OpEnd) != 1 {
		t.Errorf("they heard %v", h.heard)
	}
}

func TestNoMatchRunsWithoutTheRulesThatItNames(t *testing.T) {
	for name, newGame := range map[string]func() Game{"nil": func() Game { return nil }, "panic": func() Game { panic("no") }} {
		h := newFake(t, nil, WithGame("test", newGame))
		const text = `{"preset": "fps", "game": "test"}`
		_, byClient := h.locate("douki_create", "", text)
		_, byServer := h.MatchCreate(t.Context(), handlerName, map[string]any{"label": text})
		if byClient == nil || byServer == nil || len(h.node.cluster.Local.All()) > 0 {
			t.Errorf("%s: got %v and %v", name, byClient, byServer)
		}
	}
}

func TestStorageDoesNotWaitForABusyMatch(t *testing.T) {
	m := newFake(t, nil).create(`{"preset": "fps"}`)
	told := make(chan bool)
	defer m.occupy()()
	go func() {
		m.match.Listener().Saved(journal.Record{})
		m.match.Listener().Lost(context.Canceled)
		close(told)
	}()
	await(t, "storage to go on", told)
}

func TestFindDoesNotWaitForABusyMatchOfAnotherConfig(t *testing.T) {
	h := newFake(t, nil)
	find := func(config string) <-chan cluster.Address {
		found := make(chan cluster.Address, 1)
		go func() {
			match, _ := h.locate("douki_find", "ann", config)
			found <- match
		}()
		return found
	}
	first := await(t, "a match", find(`{"preset": "fps"}`))
	release := h.loop(first.Key).occupy()
	waiting := find(`{"preset": "fps"}`)
	other := await(t, "another config's match", find(`{"preset": "mmo"}`))
	release()
	if again := await(t, "the first match again", waiting); again != first || other.Key == "" || other == first {
		t.Errorf("found %v, then %v and %v", first, other, again)
	}
}

func TestAMatchStoppedInTheMiddleOfAPassLeavesNoPlayersCounted(t *testing.T) {
	h := newFake(t, nil)
	m := h.create(`{"preset": "fps"}`)
	h.join(m, "ann")
	h.pass(m)
	eventually(t, "one player", func() bool { return h.log.Gauged("douki_players") == 1 })
	h.join(m, "bob")
	m.match.Close()
	h.pass(m)
	eventually(t, "no players", func() bool { return h.log.Gauged("douki_players")+h.log.Gauged("douki_matches") == 0 })
}

func TestAGameIsRegisteredOnceWhateverItsLetterCase(t *testing.T) {
	chess := func(name string) Option { return WithGame(name, func() Game { return onStart(nil) }) }
	if _, err := newNode(nakama{}, []Option{chess(" Chess "), chess("chess")}); err == nil {
		t.Error("a second game took the name")
	}
	_, err := newFake(t, nil, chess(" Chess ")).locate("douki_create", "", `{"game": "go"}`)
	wantFailure(t, err, failure.InvalidArgument, "use one of chess")
}
