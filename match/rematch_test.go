package match

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

// playDuel gives a match of two that has ended.
func (h *fake) playDuel(first, second string) *loop {
	m := h.create(`{"preset": "moba", "lobby_timeout_sec": 600}`)
	h.join(m, first, second)
	h.passUntil(m, "a turn", func() bool {
		h.skip(m, time.Second)
		return m.state().Report.Turn > 0
	})
	must(h.t, m.match.End(h.t.Context(), nil))
	must(h.t, h.node.cluster.Store.Flush(h.t.Context()))
	return m
}

func TestARematchIsOneMatchOnAnyNodeAndAnOfferThatNobodyTakesBlamesNobody(t *testing.T) {
	t.Parallel()
	endings := make(chan game.Ending, 8)
	one, two := twoNodes(t, OnEnd(func(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, e game.Ending) error {
		if e.Reason == wire.EndCancelled {
			endings <- e
		}
		return nil
	}))
	ann, bob, cid := userNumbered(1), userNumbered(2), userNumbered(3)
	withBob, withCid := one.playDuel(ann, bob), one.playDuel(ann, cid)
	offer := func(first *loop) *loop {
		found, err := one.locate("douki_rematch", ann, keyOf(first))
		must(t, err)
		return one.loop(found.Key)
	}
	expectBlameless := func(m *loop) {
		t.Helper()
		if e := await(t, "the end call", endings); e.Key != m.match.Key || len(e.Absences) > 0 {
			t.Errorf("got %+v", e)
		}
	}

	withdrawn := offer(withCid)
	ignored := offer(withBob)
	expectBlameless(withdrawn)
	for _, anyNode := range []bool{false, true} {
		found, err := two.locate("douki_rematch", bob, fmt.Sprintf(`{"key": %q, "any_node": %v}`, withBob.match.Key, anyNode))
		if err != nil || found.Key != ignored.match.Key || !found.Elsewhere {
			t.Errorf("the other node gave %+v, %v", found, err)
		}
	}
	one.join(ignored, ann)
	one.skip(ignored, 30*time.Second)
	expectBlameless(ignored)

	quit := offer(withBob)
	one.join(quit, ann)
	one.pass(quit, message{user: ann, op: wire.OpQuit, payload: &wire.Quit{}})
	expectBlameless(quit)
}
