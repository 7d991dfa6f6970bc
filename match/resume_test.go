package match

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

func (h *fake) resume(m *loop, userID string) (cluster.Address, error) {
	return h.locate("douki_resume", userID, fmt.Sprintf(`{"key": %q}`, m.match.Key))
}

func TestACrowdFindsItsMatchThroughAnotherNode(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	owner, other := newFake(t, db), newFake(t, db)
	m := owner.create(`{"durable": true, "min_players": 40}`)
	for i := range 40 {
		owner.join(m, fmt.Sprint(i))
	}
	owner.passUntil(m, "the start", func() bool { return owner.count("0", wire.OpStart) > 0 })

	var callers sync.WaitGroup
	for i := range 50 {
		callers.Go(func() {
			found, err := other.resume(m, fmt.Sprint(i))
			want := m.match.Address()
			if revived := other.loop(m.match.Key); revived != nil {
				want = revived.match.Address() // A busy machine can stall the owner for its whole lease.
			}
			if isPlayer := i < 40; isPlayer && found.MatchID != want.MatchID || !isPlayer && !errors.Is(err, host.ErrStranger) {
				t.Errorf("user %d got %v, %v", i, found, err)
			}
		})
	}
	callers.Wait()
}

type stateless struct{}

func (stateless) Start(*game.Match) {}

func TestRulesThatPanicAfterAResumeEndTheMatch(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	first, second := newFake(t, db, WithGame("test", func() Game { return stateless{} })), newFake(t, db, withRules(func(*game.Match) { panic("no") }))
	m := first.create(`{"durable": true, "game": "test", "world": null}`)
	first.join(m, "ann")
	first.passUntil(m, "a turn", func() bool { return first.count("ann", wire.OpTurns) > 0 })
	m.match.Close()
	must(t, first.node.cluster.Store.Flush(t.Context()))

	_, err := second.resume(m, "ann")
	must(t, err)
	revived := second.loop(m.match.Key)
	second.join(revived, "ann")
	second.passUntil(revived, "End", func() bool { return second.count("ann", wire.OpEnd) > 0 })
	page, err := first.node.cluster.Store.Replay(t.Context(), m.match.Key, store.Reader{UserID: "ann"}, "")
	if page.End.GetReason() != wire.EndError || len(page.Turns) == 0 {
		t.Errorf("the replay has %d turns, %v and %v", len(page.Turns), page.End, err)
	}
}
