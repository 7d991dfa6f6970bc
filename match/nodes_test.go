package match

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/wire"
)

// twoNodes share a database, and know of each other.
func twoNodes(t *testing.T, options ...Option) (one, two *fake) {
	db := newDatabase(t)
	one, two = newFakeWith(t, db, "DOUKI_PUBLIC_URL=http://one", options...), newFakeWith(t, db, "DOUKI_PUBLIC_URL=http://two", options...)
	for _, h := range []*fake{one, two} {
		eventually(t, "the other node", func() bool {
			peers, _ := h.node.cluster.Store.Peers(t.Context(), "")
			return h.node.cluster.Store.HasPeers() && len(peers) == 1 && peers[0].HasRoom
		})
	}
	return one, two
}

// drive runs a match's loop until the test ends.
func (h *fake) drive(m *loop) {
	go func() {
		for tick := time.Tick(10 * time.Millisecond); h.t.Context().Err() == nil && h.pass(m); {
			<-tick
		}
	}()
}

func keyOf(m *loop) string { return fmt.Sprintf(`{"key": %q}`, m.match.Key) }

func TestARushOnTwoNodesFillsEachMatch(t *testing.T) {
	t.Parallel()
	one, two := twoNodes(t)
	var mu sync.Mutex
	seated := map[string]int{}
	var users sync.WaitGroup
	for i := range 1000 {
		users.Go(func() {
			found, err := []*fake{one, two}[i%2].locate("douki_find", fmt.Sprint(i), `{"preset": "moba", "any_node": true}`)
			if err != nil || found.Elsewhere != (found.URL != []string{"http://one", "http://two"}[i%2]) {
				t.Errorf("user %d got %+v, %v", i, found, err)
			}
			mu.Lock()
			defer mu.Unlock()
			seated[found.Key]++
		})
	}
	users.Wait()
	for key, count := range seated {
		if count != 10 {
			t.Errorf("match %s has %d of its 10 seats held", key, count)
		}
	}
}

func TestOneUserHasARateOfCalls(t *testing.T) {
	t.Parallel()
	h := newFake(t, nil)
	var err error
	for calls := 0; err == nil && calls < 2000; calls++ {
		_, err = h.locate("douki_find", "ann", `{"preset": "mmo", "any_node": true}`)
	}
	wantFailure(t, err, failure.ResourceExhausted, "calls a second")
	_, err = h.locate("douki_find", "bob", `{"preset": "mmo", "any_node": true}`)
	must(t, err)
}

func TestAnyNodeAnswersForAMatchThatIsNotDurable(t *testing.T) {
	t.Parallel()
	one, two := twoNodes(t)
	m := one.create(`{"preset": "hybrid"}`)
	one.join(m, "ann", "bob")
	one.passUntil(m, "a turn", func() bool { return one.count("ann", wire.OpTurns) > 0 })

	if found, err := two.locate("douki_resume", "ann", keyOf(m)); err != nil || found.URL != "http://one" || !found.Elsewhere {
		t.Errorf("a player's resume got %+v, %v", found, err)
	}
	_, err := two.locate("douki_resume", "cid", keyOf(m))
	wantFailure(t, err, failure.NotFound, "not one of its players")

	var page struct{ Turns []any }
	if err := two.call("douki_replay", "", fmt.Sprintf(`{"key": %q, "live": true}`, m.match.Key), &page); err != nil || len(page.Turns) == 0 {
		t.Errorf("the live replay has %d turns, and %v", len(page.Turns), err)
	}

	world := one.create(`{"preset": "fps"}`)
	one.join(world, "dee")
	var history struct{ Matches []cluster.Entry }
	if err := two.call("douki_matches", "dee", "", &history); err != nil || len(history.Matches) != 1 {
		t.Errorf("the user's list is %+v, and %v", history, err)
	}

	_, err = two.admin(`{"action": "remove", "key": %q, "user_id": "bob"}`, m.match.Key)
	if must(t, err); m.state().Players != 1 {
		t.Errorf("%d players are left", m.state().Players)
	}
}

func TestNoMatchIsCalledGoneWhileANodeIsSilent(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	h := newFake(t, db)
	_, err := db.Exec(`INSERT INTO douki_nodes (id, alive_at, address, has_room, load, vacancies)
		VALUES ('frozen', now() + interval '1 hour', 'http://frozen', true, 0, '{}')`)
	must(t, err)
	eventually(t, "the other node", h.node.cluster.Store.HasPeers)
	_, err = h.admin(`{"action": "end", "key": "abc"}`)
	wantFailure(t, err, failure.Unavailable, "http://frozen, which does not answer")
	_, err = h.locate("douki_resume", "ann", `{"key": "abc"}`)
	wantFailure(t, err, failure.Unavailable, "does not answer")

	_, err = db.Exec(`UPDATE douki_nodes SET alive_at = now() WHERE id = 'frozen'`) // As if it had just been killed.
	must(t, err)
	_, err = h.locate("douki_resume", "ann", `{"key": "abc"}`)
	wantFailure(t, err, failure.NotFound, "the match is gone")
}

// brittle rules panic in one hook.
type brittle struct{ hook string }

func (brittle) Start(*game.Match)                {}
func (b brittle) Left(*game.Match, game.Player)  { b.fail("Left") }
func (b brittle) Stopped(*game.Match, game.Stop) { b.fail("Stopped") }

func (b brittle) fail(hook string) {
	if hook == b.hook {
		panic("a bug")
	}
}

func TestAnOrderOverWhichTheRulesPanicFails(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	for hook, order := range map[string]string{"Left": `"remove", "user_id": "ann"`, "Stopped": `"end", "result": "d29u"`} {
		h := newFake(t, db, WithGame("test", func() Game { return brittle{hook} }))
		m := h.create(`{"preset": "fps", "game": "test"}`)
		h.join(m, "ann")
		h.pass(m)
		_, err := h.admin(`{"key": %q, "action": %s}`, m.match.Key, order)
		wantFailure(t, err, failure.Internal, "was not done")
	}
}

// sticky rules stop in their next tick, once, when they are told to.
type sticky struct {
	stick          *atomic.Bool
	stuck, release chan bool
}

func (sticky) Start(*game.Match)                {}
func (sticky) Save(*game.Match) ([]byte, error) { return nil, nil }
func (sticky) Load(*game.Match, []byte) error   { return nil }

func (s sticky) Tick(*game.Match) {
	if s.stick.Swap(false) {
		close(s.stuck)
		<-s.release
	}
}

func TestAStuckDurableMatchFailsADrainAndCanStillBeEndedForGood(t *testing.T) {
	t.Parallel()
	rules := sticky{new(atomic.Bool), make(chan bool), make(chan bool)}
	defer close(rules.release)
	one, two := twoNodes(t, WithGame("test", func() Game { return rules }))
	m := one.create(`{"preset": "fps", "game": "test", "durable": true}`)
	one.join(m, "ann")
	one.drive(m)
	eventually(t, "the start", func() bool { return one.count("ann", wire.OpStart) > 0 })
	rules.stick.Store(true)
	await(t, "the rule to run", rules.stuck)

	_, err := one.admin(`{"action": "drain"}`)
	wantFailure(t, err, failure.Unavailable, m.match.Key+" is stuck in test.Tick")
	_, err = one.admin(`{"action": "end", "key": %q}`, m.match.Key)
	must(t, err)
	_, err = two.locate("douki_resume", "ann", keyOf(m))
	wantFailure(t, err, failure.FailedPrecondition, "has ended")
}

func TestADurableMatchIsHandedOverWhenDrainAnswersAndCanBeEndedWhileNoNodeRunsIt(t *testing.T) {
	t.Parallel()
	one, two := twoNodes(t)
	m := one.create(`{"durable": true, "min_players": 1}`)
	one.join(m, "ann", "bob")
	one.drive(m)
	eventually(t, "the start", func() bool { return one.count("ann", wire.OpStart) > 0 })
	_, err := two.admin(`{"action": "remove", "key": %q, "user_id": "ann"}`, m.match.Key)
	must(t, err)
	for _, h := range []*fake{one, two} {
		_, err = h.admin(`{"action": "remove", "key": %q, "user_id": "ann"}`, m.match.Key)
		wantFailure(t, err, failure.NotFound, "is not in the match")
	}
	_, err = one.admin(`{"action": "drain"}`)
	must(t, err)

	_, err = two.admin(`{"action": "end", "key": %q}`, m.match.Key)
	must(t, err)
	_, err = one.locate("douki_resume", "bob", keyOf(m))
	wantFailure(t, err, failure.FailedPrecondition, "has ended")
}

func TestAStoppingNodeHandsItsMatchToAnotherBeforeAnyPlayerAsks(t *testing.T) {
	t.Parallel()
	one, two := twoNodes(t)
	m := one.create(`{"durable": true, "min_players": 1}`)
	one.join(m, "ann")
	one.drive(m)
	eventually(t, "a turn", func() bool { return one.count("ann", wire.OpTurns) > 0 })
	handler{one.node}.MatchTerminate(t.Context(), nil, nil, nil, one, 0, m, 60)
	eventually(t, "the match on the other node", func() bool { return two.node.cluster.Local.Get(m.match.Key) != nil })
	eventually(t, "the end on this one", func() bool { return one.count("ann", wire.OpEnd) == 1 })
}

func TestAPlayerFollowsAHandoverWithoutAskingTheNextNode(t *testing.T) {
	t.Parallel()
	var hold atomic.Bool
	building, proceed := make(chan bool), make(chan bool)
	one, two := twoNodes(t, WithGame("test", func() Game {
		if hold.Swap(false) {
			close(building)
			<-proceed
		}
		return sticky{stick: new(atomic.Bool)}
	}))
	m := one.create(`{"preset": "fps", "game": "test", "durable": true}`)
	one.join(m, "ann")
	one.drive(m)
	eventually(t, "the start", func() bool { return one.count("ann", wire.OpStart) > 0 })
	hold.Store(true)
	handler{one.node}.MatchTerminate(t.Context(), nil, nil, nil, one, 0, m, 60)
	await(t, "the next node to build the match", building)

	var calls sync.WaitGroup
	var found cluster.Address
	var err error
	calls.Go(func() { found, err = one.node.cluster.Resume(t.Context(), m.match.Key, "ann", true) })
	// A call that gives up leaves its request behind, if it made one.
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if early, err := one.node.cluster.Resume(impatient, m.match.Key, "ann", true); err == nil {
		t.Errorf("a resume got %+v before any node ran the match", early)
	}
	var requests int
	if err := one.node.nakama.db.QueryRow(`SELECT count(*) FROM douki_requests`).Scan(&requests); err != nil || requests != 1 {
		t.Errorf("there are %d requests, want the offer alone: %v", requests, err)
	}
	close(proceed)
	calls.Wait()
	must(t, err)
	if want := two.loop(m.match.Key).match.Address(); found.MatchID != want.MatchID || found.URL != want.URL || !found.Elsewhere {
		t.Errorf("the player got %+v, want %+v elsewhere", found, want)
	}
}

func TestARepeatedOrderFailsUntilTheFirstIsSaved(t *testing.T) {
	t.Parallel()
	for name, order := range map[string]func(context.Context, *cluster.Node, string) error{
		"drain": func(ctx context.Context, n *cluster.Node, _ string) error { return n.Drain(ctx) },
		"end": func(ctx context.Context, n *cluster.Node, key string) error {
			_, err := n.Command(ctx, cluster.Order{Action: cluster.End, Key: key})
			return err
		},
	} {
		db := newDatabase(t)
		h := newFake(t, db)
		m := h.create(`{"durable": true, "min_players": 1}`)
		h.join(m, "ann")
		h.passUntil(m, "the start", func() bool { return h.count("ann", wire.OpStart) > 0 })
		must(t, h.node.cluster.Store.Flush(t.Context()))
		locked, err := db.Begin()
		must(t, err)
		_, err = locked.Exec(`SELECT FROM douki_matches FOR UPDATE`)
		must(t, err)
		for try := range 4 {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			if order(ctx, h.node.cluster, m.match.Key) == nil {
				t.Errorf("%s succeeded at try %d, with nothing saved", name, try+1)
			}
			cancel()
			h.skip(m, 5*time.Second)
		}
		must(t, locked.Rollback())
		must(t, order(t.Context(), h.node.cluster, m.match.Key))
	}
}

func TestADrainMissesNoDurableMatchThatIsBeingBuilt(t *testing.T) {
	t.Parallel()
	var whileBuilding func()
	h := newFake(t, nil, WithGame("test", func() Game {
		if whileBuilding != nil {
			whileBuilding()
		}
		return sticky{stick: new(atomic.Bool)}
	}))
	whileBuilding = func() { must(t, h.node.cluster.Drain(t.Context())) }
	_, err := h.locate("douki_create", "ann", `{"preset": "fps", "game": "test", "durable": true}`)
	wantFailure(t, err, failure.Unavailable, "no new matches")
	if left := h.node.cluster.Local.All(); len(left) > 0 {
		t.Errorf("the drained node runs %d matches", len(left))
	}
}
