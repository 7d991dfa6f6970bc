package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/internal/dev/sim/twin"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// world is some nodes on one database.
type world struct {
	*testing.T
	tables store.Tables
	backUp func() (restore func())

	mu     sync.Mutex
	errors []string
}

// onBoth runs a case on PostgreSQL and on its twin.
func onBoth(t *testing.T, run func(*world)) {
	t.Parallel()
	t.Run("twin", func(t *testing.T) { onTwin(t, run) })
	t.Run("PostgreSQL", func(t *testing.T) {
		w := &world{T: t}
		w.tables, w.backUp = store.NewPostgres(t)
		run(w)
	})
}

// onTwin is for a case that takes minutes.
func onTwin(t *testing.T, run func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		db := twin.New()
		direct := func(_ context.Context, _ string, statement func() error) error { return statement() }
		run(&world{T: t, tables: twin.Tables{Database: db, Link: direct}, backUp: func() func() {
			backup := db.Snapshot()
			return func() { db.Restore(backup, false) }
		}})
	})
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

type node struct {
	*store.Node
	w      *world
	frozen atomic.Bool
}

// freezable stops a node's heartbeats, without which it heals nothing.
type freezable struct {
	store.Tables
	frozen *atomic.Bool
}

func (f freezable) Beat(ctx context.Context, m store.Mark, beat int64, s *store.Standing) (store.Pulse, error) {
	if f.frozen.Load() {
		return store.Pulse{}, errors.New("frozen")
	}
	return f.Tables.Beat(ctx, m, beat, s)
}

func (w *world) node() *node {
	n := &node{w: w}
	var err error
	n.Node, err = store.Start(w.Context(), freezable{w.tables, &n.frozen}, store.Options{CallTargets: []string{"target"}, OnError: func(err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.errors = append(w.errors, err.Error())
	}})
	w.must(err)
	w.Cleanup(n.Close)
	return n
}

// goBack restores a backup, which each node's heartbeat has since outgrown.
func (w *world) goBack(restore func(), nodes ...*node) {
	for _, n := range nodes {
		w.must(n.Beat(w.Context()))
	}
	restore()
}

func (w *world) await(what string, holds func() bool) { w.Helper(); store.Eventually(w, what, holds) }

func (w *world) awaitError(text string) {
	w.Helper()
	w.await("the report "+text, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return slices.ContainsFunc(w.errors, func(e string) bool { return strings.Contains(e, text) })
	})
}

// match is a writer, and the log that a room would have.
type match struct {
	*store.Writer
	n    *node
	last turns
	lost atomic.Pointer[error]
}

func (m *match) Saved(journal.Record) {}
func (m *match) Lost(err error)       { m.lost.Store(&err) }

// turns is a log of so many.
type turns uint32

func (l turns) Last() lockstep.Turn { return lockstep.Turn(l) }
func (l turns) Bytes() int          { return 16 * int(l) }
func (l turns) At(turn lockstep.Turn) []byte {
	return store.SpanOf(uint32(turn), uint32(turn), 8).Data[2:]
}

func (n *node) create(key string, durable bool) *match {
	m := &match{n: n}
	m.Writer = n.Create(key, "id", durable, time.Now(), m)
	return m.save(journal.Record{Label: "label", State: []byte("first"), Players: []string{"ann"}, Start: &wire.Start{Seed: 7}, Call: []byte("lost")})
}

func (n *node) claim(key string) (*match, journal.Saved) {
	claim, err := n.Claim(n.w.Context(), key, nil)
	if n.w.must(err); claim.Writer == nil {
		n.w.Fatalf("match %s runs on another node", key)
	}
	m := &match{Writer: claim.Writer, n: n}
	if all := claim.Saved.Turns; len(all) > 0 {
		m.last = turns(all[len(all)-1].Last)
	}
	m.Listen(m)
	m.Publish("id")
	n.w.must(n.FlushMatch(n.w.Context(), key))
	return m, claim.Saved
}

func (n *node) wake(zone string) (_ *match, ground string) {
	n.w.must(n.AddZone(n.w.Context(), zone, zone, true, `{"game": "gold"}`, []byte("blank"), nil))
	m, saved := n.claim(zone)
	return m, string(saved.World)
}

func (m *match) save(record journal.Record) *match {
	m.Append(record)
	m.n.w.must(m.n.Flush(m.n.w.Context()))
	return m
}

func (m *match) play(count turns) *match {
	m.last += count
	return m.save(journal.Record{Turns: []journal.Span{store.SpanOf(uint32(m.last-count+1), uint32(m.last), 8)}, Log: m.last})
}

func (m *match) end(result string) *match {
	return m.save(journal.Record{End: &wire.End{Result: []byte(result)}, Call: []byte(result)})
}

func (m *match) release() {
	m.Release()
	m.n.w.must(m.n.Flush(m.n.w.Context()))
}

func (m *match) awaitLoss(want error) {
	m.n.w.Helper()
	m.n.w.await("the match to be lost", func() bool { return m.lost.Load() != nil })
	if got := *m.lost.Load(); !errors.Is(got, want) {
		m.n.w.Fatalf("it was lost with %v, want %v", got, want)
	}
}

// admit gives ann's stay in a zone.
func (n *node) admit(zone string) int64 {
	c, err := n.Character(n.w.Context(), "ann")
	if n.w.must(err); c.Zone == "" {
		c.Zone = zone
		c.Stay, err = n.Settle(n.w.Context(), c)
	}
	if n.w.must(err); c.Zone != zone {
		n.w.Fatalf("ann is in %q, and not %q", c.Zone, zone)
	}
	return c.Stay
}

// trade saves what is on a zone's ground and in ann's purse, and sends her to another zone if one is named.
func (m *match) trade(stay int64, ground, purse int, to string) {
	m.save(journal.Record{World: fmt.Append(nil, ground), Characters: []journal.Character{{UserID: "ann", Stay: stay, Data: fmt.Append(nil, purse), Zone: to}}})
}

// expectGold wakes the town and the mine on a node, and compares them and ann with "town mine purse zone".
func (n *node) expectGold(want string) {
	n.w.Helper()
	_, town := n.wake("town")
	_, mine := n.wake("mine")
	c, err := n.Character(n.w.Context(), "ann")
	if got := fmt.Sprintf("%s %s %s %s", town, mine, c.Data, c.Zone); got != want || err != nil {
		n.w.Fatalf("got %q, %v, want %q", got, err, want)
	}
}

func (n *node) expectTurns(key string, last uint32, state string) {
	n.w.Helper()
	_, saved := n.claim(key)
	if !bytes.Equal(store.Joined(saved.Turns), store.SpanOf(1, last, 8).Data) || string(saved.State) != state {
		n.w.Fatalf("match %s has the state %q and the turns %v, want %q and %d", key, saved.State, saved.Turns, state, last)
	}
}

func (n *node) expectCalls(want ...string) {
	n.w.Helper()
	var got []string
	n.w.await("the end calls", func() bool {
		calls, _ := n.TakeCalls(n.w.Context(), "", 9)
		for _, c := range calls {
			got = append(got, c.Key+" "+string(c.Payload))
			n.w.must(n.FinishCall(n.w.Context(), c))
		}
		return len(got) >= len(want)
	})
	if slices.Sort(got); !slices.Equal(got, want) {
		n.w.Fatalf("the end calls are %q, want %q", got, want)
	}
}

func TestMatchesAreWrittenAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		a := w.node()
		busy, idle, ended, casual := a.create("busy", true).play(5), a.create("idle", true).play(5), a.create("ended", true), a.create("casual", false)
		restore := w.backUp()
		busy.play(19).save(journal.Record{State: []byte("later")})
		idle.play(40_000).save(journal.Record{State: []byte("later")})
		ended.play(3).end("ann")
		casual.play(3).end("bob")
		a.create("young", true).play(2)
		w.goBack(restore, a)

		busy.play(1).release()
		w.awaitError("has gone back")
		for _, key := range []string{"ended", "casual"} {
			if _, err := a.Claim(w.Context(), key, nil); !errors.Is(err, store.ErrEnded) {
				w.Errorf("%s gives %v", key, err)
			}
		}
		a.expectCalls("casual bob", "ended ann")
		a.expectTurns("busy", 25, "later")
		a.expectTurns("idle", 40_005, "later")
		a.expectTurns("young", 2, "first")
	})
}

func TestAMatchIsWrittenAgainThoughItsEarlierOwnerIsGone(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		moved, idle := a.create("moved", true).play(5), a.create("idle", true).play(5)
		restore := w.backUp()
		moved.play(5).save(journal.Record{State: []byte("later")}).release()
		idle.play(5).release()
		a.create("young", true).play(2).release()
		a.Close()
		moved, _ = b.claim("moved")
		b.claim("idle")
		b.claim("young")
		moved.play(2)
		w.goBack(restore, b)

		moved.play(1)
		b.expectTurns("moved", 13, "later")
		b.expectTurns("idle", 10, "first")
		b.expectTurns("young", 2, "first")
	})
}

func TestAnEpochIsNeverGivenTwice(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		a.create("k", true).play(5).release()
		restore := w.backUp()
		first, _ := a.claim("k")
		first.play(3)
		w.must(a.Beat(w.Context()))
		a.frozen.Store(true)
		restore()
		second, _ := b.claim("k")
		a.frozen.Store(false)

		first.play(1).awaitLoss(store.ErrFenced)
		second.play(1)
		b.expectTurns("k", 6, "first")
	})
}

// journey has ann, who is new, take 5 coins in the town, drop 2 in the mine, and come back and take 1. The mine then sleeps.
func journey(w *world, a, b *node) (town, mine *match, restore func()) {
	town, _ = a.wake("town")
	mine, _ = b.wake("mine")
	town.save(journal.Record{World: []byte("50")})
	mine.save(journal.Record{World: []byte("50")})
	restore = w.backUp()
	town.trade(a.admit("town"), 45, 5, "mine")
	mine.trade(b.admit("mine"), 52, 3, "town")
	town.trade(a.admit("town"), 44, 4, "")
	mine.release()
	return town, mine, restore
}

func TestAJourneyBetweenTwoNodesIsWrittenAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		town, _, restore := journey(w, a, b)
		stay := a.admit("town")
		w.goBack(restore, a, b)
		town.trade(stay, 43, 5, "")
		a.expectGold("43 52 5 town")
	})
}

func TestAZoneGoesBackIfNobodyHoldsTheRestOfAJourney(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		town, _, restore := journey(w, a, b)
		b.Close()
		w.goBack(restore, a)
		town.awaitLoss(store.ErrRolledBack)
		w.awaitError(`zone "town": the database has lost some of its saves`)
		a.expectGold("45 50 5 mine")
	})
}

func TestZonesThatWereMadeOrHandedOverAreWrittenAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		restore := w.backUp()
		town, _, _ := journey(w, a, b)
		town.release()
		town, _ = b.wake("town")
		town.trade(b.admit("town"), 40, 8, "")
		w.goBack(restore, a, b)
		town.release()
		a.expectGold("40 52 8 town")
	})
}

func TestAZoneThatEndedLetsTheSameCharactersGoAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		a, b := w.node(), w.node()
		town, _ := a.wake("town")
		cave, _ := b.wake("cave")
		restore := w.backUp()
		town.trade(a.admit("town"), 45, 5, "cave")
		cave.end("closed")
		town.trade(a.admit("town"), 44, 6, "")
		w.must(a.Beat(w.Context()))
		a.frozen.Store(true) // So that the cave is first.
		w.goBack(restore, b)
		w.awaitError("has gone back")
		a.frozen.Store(false)
		a.expectGold("44  6 town")
	})
}

func TestAZoneGoesBackIfItsEarlierOwnerIsGone(t *testing.T) {
	onTwin(t, func(w *world) {
		a, b := w.node(), w.node()
		town, _, restore := journey(w, a, b)
		town.release()
		a.Close()
		town, _ = b.wake("town")
		town.save(journal.Record{World: []byte("44")})
		w.goBack(restore, b)
		town.awaitLoss(store.ErrRolledBack)
		b.expectGold("50 50  ")
	})
}

func TestAnOldBackupKeepsEndingsAndRunningMatchesAndSaysWhatIsLost(t *testing.T) {
	onTwin(t, func(w *world) {
		a := w.node()
		running, ended := a.create("running", true).play(1), a.create("ended", true).play(1)
		town, _, restore := journey(w, a, a)
		running.play(9)
		ended.play(9).end("ann")
		a.expectCalls("ended ann")
		time.Sleep(time.Hour)
		restore()

		town.awaitLoss(store.ErrRolledBack)
		w.awaitError("match ended: the database has lost some of its saves, and this node holds its ending, but no longer turns 2 to 10")
		a.expectCalls("ended ann")
		a.expectTurns("running", 10, "first")
		a.expectGold("50 50  ")
	})
}

func TestAnOutageExpiresNothing(t *testing.T) {
	onTwin(t, func(w *world) {
		a := w.node()
		_, _, restore := journey(w, a, a)
		w.must(a.Beat(w.Context()))
		a.frozen.Store(true)
		time.Sleep(5 * time.Minute)
		restore()
		a.frozen.Store(false)
		a.expectGold("44 52 4 town")
	})
}

func TestAMatchThatWasTakenForLostGetsNoSecondEnding(t *testing.T) {
	onTwin(t, func(w *world) {
		a, b := w.node(), w.node()
		idle, ending := a.create("idle", false), a.create("ending", false)
		a.frozen.Store(true)
		b.expectCalls("ending lost", "idle lost")
		ending.end("ann").awaitLoss(store.ErrFenced)
		if a.HasLease() {
			w.Error("the frozen node thinks that it has its lease")
		}
		a.frozen.Store(false)
		idle.awaitLoss(store.ErrFenced)
		w.await("the lease", a.HasLease)
		b.expectCalls()
	})
}

func TestACallIsMadeAgainIfTheDatabaseWentBackDuringIt(t *testing.T) {
	onBoth(t, func(w *world) {
		a := w.node()
		a.create("k", true).end("ann")
		calls, err := a.TakeCalls(w.Context(), "k", 1)
		w.must(err)
		w.goBack(w.backUp(), a)
		w.must(a.FinishCall(w.Context(), calls[0]))
		a.expectCalls("k ann")
	})
}
