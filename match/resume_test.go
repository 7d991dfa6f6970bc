package match

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

func (h *host) resume(m *instance, userID string) (address, error) {
	return h.node.resume(h.t.Context(), call{userID, fmt.Sprintf(`{"key": %q}`, m.key)})
}

func TestACrowdFindsItsMatchThroughAnotherNode(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	owner, other := newHost(t, db), newHost(t, db)
	m := owner.create(`{"durable": true, "min_players": 40}`)
	for i := range 40 {
		owner.join(m, fmt.Sprint(i))
	}
	owner.passUntil(m, "the start", func() bool { return owner.count("0", wire.OpStart) > 0 })

	var callers sync.WaitGroup
	for i := range 50 {
		callers.Go(func() {
			found, err := other.resume(m, fmt.Sprint(i))
			want := m.address()
			if revived := other.node.live.Get(m.key); revived != nil {
				want = revived.address() // A busy machine can stall the owner for its whole lease.
			}
			if isPlayer := i < 40; isPlayer && found.MatchID != want.MatchID || !isPlayer && !errors.Is(err, errNoResume) {
				t.Errorf("user %d got %v, %v", i, found, err)
			}
		})
	}
	callers.Wait()
}

func TestRulesThatPanicAfterAResumeEndTheMatch(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	first, second := newHost(t, db, withRules(func(*game.Match) {})), newHost(t, db, withRules(func(*game.Match) { panic("no") }))
	m := first.create(`{"durable": true, "game": "test"}`)
	first.join(m, "ann")
	first.passUntil(m, "a turn", func() bool { return first.count("ann", wire.OpTurns) > 0 })
	m.close()
	must(t, first.node.store.Flush(t.Context()))

	_, err := second.resume(m, "ann")
	must(t, err)
	revived := second.node.live.Get(m.key)
	second.join(revived, "ann")
	second.passUntil(revived, "End", func() bool { return second.count("ann", wire.OpEnd) > 0 })
	page, err := first.node.store.Replay(t.Context(), m.key, store.Reader{UserID: "ann"}, "")
	if page.End.GetReason() != wire.EndError || len(page.Turns) == 0 {
		t.Errorf("the replay has %d turns, %v and %v", len(page.Turns), page.End, err)
	}
}
