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
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/transport"
	"github.com/douki/douki/wire"
)

func TestANodeHasBudgetsAndAUserARate(t *testing.T) {
	t.Parallel()
	h := newFakeWith(t, nil, "DOUKI_NODE_MATCHES=3 DOUKI_MATCHES_PER_USER=2 DOUKI_MATCHES_PER_MINUTE=1")
	create := func(userID string) (*loop, error) {
		made, err := h.locate("douki_create", userID, "{}")
		return h.loop(made.Key), err
	}
	for range 3 {
		m, err := create("ann")
		must(t, err)
		m.match.Close()
	}
	_, err := create("ann")
	wantFailure(t, err, failure.ResourceExhausted, "new matches a minute")

	first := h.create("{}")
	h.create("{}")
	h.create("{}")
	_, err = create("bob")
	wantFailure(t, err, failure.Unavailable, "this server is full")
	first.match.Close()
	_, err = create("bob")
	must(t, err)
}

func TestLogsPastTheBudgetRefuseNewMatchesAndThenEndTheLargest(t *testing.T) {
	t.Parallel()
	h := newFakeWith(t, nil, "DOUKI_NODE_LOG_MB=1")
	small, large := h.create(`{"world": null}`), h.create(`{"world": null, "max_players": 12, "late_join": true}`)
	h.join(small, "ann")
	for i := range 12 { // It takes many to fill a node, each within their own share.
		h.join(large, fmt.Sprint("user", i))
	}
	grow := func(turns int) {
		for range turns {
			h.skip(large, 100*time.Millisecond)
			large.match.Inspector.Report(t.Context(), nil)
			next := large.state().Report.Turn + 1
			inputs := make([]runtime.MatchData, 12)
			for i := range inputs {
				inputs[i] = message{user: fmt.Sprint("user", i), op: wire.OpInput, payload: &wire.Input{Turn: next, Ops: [][]byte{make([]byte, 1024)}}}
			}
			h.pass(large, inputs...)
		}
		large.match.Inspector.Report(t.Context(), nil)
	}
	grow(92)
	_, err := h.locate("douki_create", "", "{}")
	if wantFailure(t, err, failure.Unavailable, "MB of turns"); large.state().EndReason != "" {
		t.Error("a match ended within the headroom")
	}
	grow(92)
	h.passUntil(large, "its end", func() bool { return large.state().EndReason != "" })
	if h.pass(small); large.state().EndReason != wire.EndLimit || small.state().EndReason != "" {
		t.Errorf("they ended with %q and %q", large.state().EndReason, small.state().EndReason)
	}
}

type onTick func()

func (onTick) Start(*game.Match)     {}
func (tick onTick) Tick(*game.Match) { tick() }

func TestAStuckRuleIsNamedAndTheOperatorIsStillAnswered(t *testing.T) {
	t.Parallel()
	stuck, release := make(chan bool), make(chan bool)
	h := newFake(t, nil, WithGame("chess", func() Game { return onTick(sync.OnceFunc(func() { close(stuck); <-release })) }))
	defer close(release)
	m := h.create(`{"preset": "mmo", "game": "chess"}`)
	h.join(m, "ann")
	go func() { h.pass(m); h.pass(m) }()
	await(t, "the rule to run", stuck)

	_, err := h.admin(`{"action": "end", "key": %q}`, m.match.Key)
	must(t, err)
	eventually(t, "the log to name the rule", func() bool { return h.log.Has("stuck in chess.Tick") })
	if listed, _ := h.admin(`{"action": "list"}`); len(listed.Matches) != 1 || listed.Matches[0].StuckIn != "chess.Tick" {
		t.Errorf("the list is %+v", listed)
	}
	if h.count("ann", wire.OpEnd) != 1 {
		t.Error("the player was not let go")
	}
}

func TestGhostsAndJoinsThatNeverEnterAreSweptAway(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil)
	m := h.create(`{"preset": "fps", "rejoin_sec": 0}`)
	h.join(m, "ann", "ghost")
	attempt := func(metadata map[string]string) bool {
		_, admitted, _ := handler{h.node}.MatchJoinAttempt(t.Context(), nil, nil, h, h, 0, m, message{user: "late"}, metadata)
		return admitted
	}
	attempt(nil)
	h.listed = h.listed[:1] // Nakama has lost both a leave and a join.
	h.skip(m, transport.SweepInterval)
	h.skip(m, transport.SweepInterval)
	h.pass(m)
	m.match.Inspector.Report(t.Context(), nil)
	if players := m.state().Players; players != 1 || m.match.Summary.Expects("late") {
		t.Errorf("%d players are left", players)
	}
	// A session that is still on record is let in with no second look.
	if attempt(map[string]string{"encoding": "morse"}) {
		t.Error("the socket that never entered is still on record")
	}
}

func TestTheLastMatchStaysUntilItsCallbacksHaveReturned(t *testing.T) {
	t.Parallel()
	release := make(chan bool)
	h := newFake(t, nil, withRules(func(m *game.Match) { m.End(nil) }),
		OnEnd(func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, game.Ending) error {
			<-release
			return nil
		}))
	m := h.create(`{"preset": "fps", "game": "test"}`)
	h.join(m, "ann")
	h.passUntil(m, "the players to be let go", func() bool { return h.node.cluster.Local.Get(m.match.Key) == nil })
	if !h.pass(m) {
		t.Error("it stopped, so a stopping Nakama would exit")
	}
	close(release)
	h.passUntil(m, "the match to stop", func() bool { return !h.pass(m) })
}

func TestSignals(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil)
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
		if _, answer := (handler{h.node}).MatchSignal(t.Context(), nil, nil, h, h, 0, m, row[0]); !strings.Contains(answer, row[1]) {
			t.Errorf("%s: got %s", row[0], answer)
		}
	}
}
