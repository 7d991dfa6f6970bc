package match

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

func TestANodeHasBudgetsAndAUserARate(t *testing.T) {
	t.Parallel()
	h := newHostWith(t, nil, "DOUKI_NODE_MATCHES=3 DOUKI_MATCHES_PER_USER=2 DOUKI_MATCHES_PER_MINUTE=1")
	create := func(userID string) (*instance, error) {
		made, err := h.node.create(t.Context(), call{userID, "{}"})
		return h.node.live.Get(made.Key), err
	}
	for range 3 {
		m, err := create("ann")
		must(t, err)
		m.close()
	}
	_, err := create("ann")
	wantFailure(t, err, resourceExhausted, "new matches a minute")

	first := h.create("{}")
	h.create("{}")
	h.create("{}")
	_, err = create("bob")
	wantFailure(t, err, unavailable, "this server is full")
	first.close()
	_, err = create("bob")
	must(t, err)
}

func TestLogsPastTheBudgetRefuseNewMatchesAndThenEndTheLargest(t *testing.T) {
	t.Parallel()
	h := newHostWith(t, nil, "DOUKI_NODE_LOG_MB=1")
	small, large := h.create(`{"world": null}`), h.create(`{"world": null}`)
	h.join(small, "ann")
	h.join(large, "bob")
	grow := func(turns int) {
		for range turns {
			h.skip(large, 100*time.Millisecond)
			next := large.room.View().Report().Turn + 1
			h.pass(large, message{user: "bob", op: wire.OpInput, payload: &wire.Input{Turn: next, Ops: [][]byte{make([]byte, 1024)}}})
		}
		large.do(func() { large.refresh() })
		h.node.shedLogs()
		h.pass(small)
		h.pass(large)
	}
	grow(1100)
	_, err := h.node.create(t.Context(), call{payload: "{}"})
	if wantFailure(t, err, unavailable, "MB of turns"); large.room.View().Ended() {
		t.Error("a match ended within the headroom")
	}
	if grow(1100); large.room.View().EndReason() != wire.EndLimit || small.room.View().Ended() {
		t.Errorf("they ended with %q and %q", large.room.View().EndReason(), small.room.View().EndReason())
	}
}

type onTick func()

func (onTick) Start(*game.Match)     {}
func (tick onTick) Tick(*game.Match) { tick() }

func TestAStuckRuleIsNamedAndTheOperatorIsStillAnswered(t *testing.T) {
	t.Parallel()
	stuck, release := make(chan bool), make(chan bool)
	h := newHost(t, nil, WithGame("chess", func() Game { return onTick(sync.OnceFunc(func() { close(stuck); <-release })) }))
	defer close(release)
	m := h.create(`{"preset": "mmo", "game": "chess"}`)
	h.join(m, "ann")
	go func() { h.pass(m); h.pass(m) }()
	await(t, "the rule to run", stuck)

	_, err := h.node.admin(t.Context(), call{payload: fmt.Sprintf(`{"action": "end", "key": %q}`, m.key)})
	must(t, err)
	listed := h.node.list(t.Context()).Matches
	if m.watch(time.Now()); len(listed) != 1 || listed[0].StuckIn != "chess.Tick" || !h.log.has("stuck in chess.Tick") {
		t.Errorf("the list is %+v", listed)
	}
	if h.count("ann", wire.OpEnd) != 1 {
		t.Error("the player was not let go")
	}
}

func TestGhostsAndJoinsThatNeverEnterAreSweptAway(t *testing.T) {
	t.Parallel()
	h := newHost(t, nil)
	m := h.create(`{"preset": "fps", "rejoin_sec": 0}`)
	h.join(m, "ann", "ghost")
	attempt := func(metadata map[string]string) bool {
		_, admitted, _ := handler{}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, message{user: "late"}, metadata)
		return admitted
	}
	attempt(nil)
	h.listed = h.listed[:1] // Nakama has lost both a leave and a join.
	h.skip(m, sweepInterval)
	h.skip(m, sweepInterval)
	h.pass(m)
	if players := m.room.View().Status().Players; players != 1 || m.room.View().Expects("late") {
		t.Errorf("%d players are left", players)
	}
	// A session that is still on record is let in with no second look.
	if attempt(map[string]string{"encoding": "morse"}) {
		t.Error("the socket that never entered is still on record")
	}
}

func TestOneUsersPagesWaitForEachOtherAndLeaveRoomForAnothers(t *testing.T) {
	gate := newPageGate()
	running, release := make(chan bool, 300), make(chan bool)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer close(release)
	ask := func(userID string) {
		asking.Go(func() { _ = gate.pass(t.Context(), userID, func() error { running <- true; <-release; return nil }) })
	}
	for range 290 {
		ask("greedy")
	}
	await(t, "the first page", running)
	for i := range 5 { // Any one of them may share the greedy user's hash.
		ask(fmt.Sprint("other", i))
	}
	await(t, "another user's page", running)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if wantFailure(t, gate.pass(impatient, "late", nil), resourceExhausted, "try again"); len(running) > 0 {
		t.Errorf("%d pages run at once", maxPagesAtOnce+len(running))
	}
}

func TestTheLastMatchStaysUntilItsCallbacksHaveReturned(t *testing.T) {
	t.Parallel()
	release := make(chan bool)
	h := newHost(t, nil, withRules(func(m *game.Match) { m.End(nil) }),
		OnResult(func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, Outcome) error {
			<-release
			return nil
		}))
	m := h.create(`{"preset": "fps", "game": "test"}`)
	h.join(m, "ann")
	h.passUntil(m, "the players to be let go", func() bool { return m.done })
	if !h.pass(m) {
		t.Error("it stopped, so a stopping Nakama would exit")
	}
	close(release)
	h.passUntil(m, "the match to stop", func() bool { return !h.pass(m) })
}

func TestSignals(t *testing.T) {
	t.Parallel()
	h := newHost(t, nil)
	m := h.create(`{"world": null}`)
	h.join(m, "ann")
	h.passUntil(m, "a turn", func() bool { return h.count("ann", wire.OpTurns) > 0 })
	for _, row := range [][2]string{
		{`hello`, `{"error":"unknown signal`},
		{`{"action": "dance"}`, `{"error":"unknown signal: \"dance\"`},
		{`{"action": "replay"}`, `"turns":[{"turn":1`},
		{`{"action": "remove", "user_id": "bob"}`, `is not in the match`},
		{`{"action": "end", "result": "d29u"}`, `"phase":"ended"`},
		{`{"action": "end", "result": "d29u"}`, `already stopped, with the reason \"finished\"`},
	} {
		if _, answer := (handler{}).MatchSignal(t.Context(), nil, nil, h, h, 0, m, row[0]); !strings.Contains(answer, row[1]) {
			t.Errorf("%s: got %s", row[0], answer)
		}
	}
}
