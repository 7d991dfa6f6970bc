package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/internal/dev/logbook"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

// node is a database and one match, which note what is asked of them. Package store tests the real statements.
type node struct {
	*Accounts
	sync.Mutex
	changed  []store.Account
	debts    map[string]float64
	waiting  []erasure.Erasure
	waitsFor string
	away     bool

	users []string
	stuck bool
	acts  []string
}

type database struct{ *node }

func start(t *testing.T, limits Limits, users ...string) *node {
	n := &node{users: users, debts: map[string]float64{}}
	var err error
	n.Accounts, err = Open(t.Context(), Options{
		Store: database{n}, Matches: func() map[string]Match { return map[string]Match{"k": n} },
		Quotas: NewQuotas(limits), Log: new(logbook.Book), OnError: func(error) { n.note("error") },
	})
	if err != nil {
		t.Fatal(err)
	}
	go n.Run(t.Context())
	return n
}

func (n *node) note(act string) { n.with(func() { n.acts = append(n.acts, act) }) }

func (n *node) with(change func()) {
	n.Lock()
	defer n.Unlock()
	change()
}

// after makes a change, lets some seconds pass, and gives the acts that followed.
func (n *node) after(seconds int, change func()) (acts string) {
	n.with(change)
	time.Sleep(time.Duration(seconds) * time.Second)
	synctest.Wait()
	n.with(func() { acts, n.acts = strings.Join(n.acts, ", "), nil })
	return acts
}

func (n *node) Users(context.Context) (users []string, playing bool) {
	n.with(func() { users, playing = slices.Clone(n.users), !n.stuck })
	return users, playing
}

func (n *node) Expel(_ context.Context, userID, _ string) bool { return n.remove("expel", userID) }

func (n *node) Forget(_ context.Context, e erasure.Erasure) bool { return n.remove("forget", e.UserID) }

func (n *node) remove(act, userID string) (done bool) {
	n.with(func() {
		if done = !n.stuck; done {
			n.users, n.acts = slices.DeleteFunc(n.users, func(id string) bool { return id == userID }), append(n.acts, act+" "+userID)
		}
	})
	return done
}

func (d database) Accounts(context.Context, time.Duration) (changed []store.Account, err error) {
	d.with(func() {
		if d.away {
			err = errors.New("away")
		} else {
			changed, d.changed = d.changed, nil
		}
	})
	return changed, err
}

func (d database) ChargeDisk(_ context.Context, userIDs []string, debtSec []float64) error {
	d.with(func() {
		for i, userID := range userIDs {
			d.debts[userID] += debtSec[i]
			d.changed = append(d.changed, store.Account{Digest: key(userID), DiskDebtSec: d.debts[userID]})
		}
	})
	return nil
}

func (database) SweepAccounts(context.Context, time.Duration) error { return nil }

func (d database) OrderErasure(_ context.Context, userID string) (erasure.Erasure, int, error) {
	d.note("order " + userID)
	return erasure.Erasure{UserID: userID}, 3, nil
}

func (d database) Erasures(context.Context, int) (waiting []erasure.Erasure, _ error) {
	d.with(func() { waiting, d.waiting = d.waiting, nil })
	return waiting, nil
}

func (d database) Flush(context.Context) error { d.note("flush"); return nil }

func (d database) Erase(_ context.Context, e erasure.Erasure, live []string) error {
	d.note("erase " + e.UserID + " from " + strings.Join(live, " "))
	return nil
}

func (d database) FinishErasure(context.Context, erasure.Erasure) (waitsFor string, _ error) {
	d.with(func() { waitsFor = d.waitsFor })
	return waitsFor, nil
}

func key(userID string) []byte { return new(digestOf(userID))[:] }

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func expectRefusal(t *testing.T, got *wire.Refusal, words string) {
	t.Helper()
	if (got == nil) != (words == "") || !strings.Contains(got.GetMessage(), words) {
		t.Errorf("got the refusal %q, want %q", got.GetMessage(), words)
	}
}

func TestTheBarredAreExpelledOnceTheDatabaseAndTheMatchAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, Limits{}, "ann", "bob", "cy")
		news := []store.Account{{Digest: key("ann"), Banned: true}, {Digest: key("bob"), Deleted: true}}
		expect(t, n.after(5, func() { n.changed, n.away, n.stuck = news, true, true }), "error")
		expect(t, n.after(5, func() { n.away = false }), "")
		expectRefusal(t, n.Check("ann"), "banned")
		expectRefusal(t, n.Check("bob"), "deleted")
		expectRefusal(t, n.Check("cy"), "")
		expect(t, n.after(1, func() { n.stuck = false }), "expel ann, expel bob, order bob")
		expect(t, n.after(1, func() { n.users = append(n.users, "ann") }), "expel ann")

		n.after(1, func() { n.changed = []store.Account{{Digest: key("ann")}} })
		expectRefusal(t, n.Check("ann"), "")
	})
}

func TestAnErasureGoesFromTheLiveMatchToItsRowOrSaysWhyNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, Limits{}, "ann", "bob")
		expect(t, n.after(1, func() { n.waiting = []erasure.Erasure{{UserID: "ann"}} }), "forget ann, flush, erase ann from k")

		erase := func(change func()) (int, error) {
			n.with(change)
			ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
			defer cancel()
			return n.Erase(ctx, "bob")
		}
		if _, err := erase(func() { n.stuck = true }); err == nil || !strings.Contains(err.Error(), "match k is stuck") {
			t.Errorf("got %v", err)
		}
		if _, err := erase(func() { n.stuck, n.waitsFor = false, "a node is frozen" }); err == nil || !strings.Contains(err.Error(), "frozen") {
			t.Errorf("got %v", err)
		}
		if matches, err := erase(func() { n.waitsFor = "" }); err != nil || matches != 3 {
			t.Errorf("got %d, %v", matches, err)
		}
	})
}

func playing(turns, annBytes int) limit.Use {
	return limit.Use{Turns: turns, LogBytes: 10*turns + annBytes, Users: []limit.User{
		{ID: "ann", OpBytes: annBytes, Seated: true, Connected: true}, {ID: "bob", Seated: true, Connected: true}, {ID: "fan", Connected: true},
	}}
}

func TestEachPaysForTheirOwnOpsInAllTheirLiveMatches(t *testing.T) {
	q := NewQuotas(Limits{LogBytes: 10_000, DiskBytes: 1 << 30, Matches: 2})
	first, second := q.NewMeter(false, false), q.NewMeter(false, true)
	first.Read(playing(50, 1000))
	first.Read(playing(100, 4000))
	expectRefusal(t, q.CheckJoin("fan"), "")
	second.Read(playing(100, 4999))
	expectRefusal(t, q.CheckJoin("fan"), "in 2 matches")
	expectRefusal(t, q.CheckLog("ann"), "")
	if second.Read(playing(100, 5000)) {
		t.Error("ann ended bob's match")
	}
	expectRefusal(t, q.CheckLog("ann"), "limit for one user")
	expectRefusal(t, q.CheckLog("bob"), "")
	if second.Read(playing(1900, 5000)); !second.Read(playing(1901, 5000)) {
		t.Error("empty turns grow a log without bound")
	}
	expectRefusal(t, q.CheckLog("fan"), "")

	second.Close()
	expectRefusal(t, q.CheckLog("ann"), "")
	first.Close()
	for userID, u := range q.users {
		if u.logBytes != 0 || u.matches != 0 {
			t.Errorf("%s is left with %+v", userID, u)
		}
	}
}

func TestTheShareOfTheDiskCountsEachTurnOnceAndComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, Limits{LogBytes: 1 << 30, DiskBytes: 1 << 20})
		q := n.options.Quotas
		resumed := q.NewMeter(true, true)
		resumed.Read(playing(10_000, 1<<20))
		n.after(1, func() {})
		expectRefusal(t, q.CheckLog("ann"), "")

		resumed.Read(playing(15_000, 2<<20)) // Each of the two owes 105 bytes a durable turn.
		resumed.Close()
		n.after(1, func() {})
		expectRefusal(t, q.CheckLog("ann"), "DOUKI_USER_DISK_MB")
		expectRefusal(t, q.CheckLog("bob"), "")
		n.after(11*60*60, func() {})
		expectRefusal(t, q.CheckLog("ann"), "DOUKI_USER_DISK_MB")
		n.after(2*60*60, func() {})
		expectRefusal(t, q.CheckLog("ann"), "")
	})
}

func TestCatchingUpSlowsToItsRateAndThenRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := NewQuotas(Limits{}), time.Now()
		page := func() *wire.Refusal {
			sent, refusal := q.BeginPage(t.Context(), "ann")
			if refusal == nil {
				sent(1_000_000)
			}
			return refusal
		}
		for range 43 {
			expectRefusal(t, page(), "")
		}
		if took := time.Since(began); took != 10*time.Second || q.MayCatchUp("ann") || !q.MayCatchUp("bob") {
			t.Errorf("43 MB took %v", took)
		}
		go func() { expectRefusal(t, page(), "") }()
		synctest.Wait()
		expectRefusal(t, page(), "1 MB a second")
		expectRefusal(t, q.CheckCatchUp("ann"), "32 MB at once")
		time.Sleep(3 * time.Second)
		expectRefusal(t, q.CheckCatchUp("ann"), "")
	})
}

func TestJoinsHaveARateAcrossMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQuotas(Limits{Matches: 1})
		for range joinRate.Burst {
			expectRefusal(t, q.CheckJoin("ann"), "")
		}
		expectRefusal(t, q.CheckJoin("ann"), "10 joins a second")
		expectRefusal(t, q.CheckJoin("bob"), "")
	})
}

func TestAPanicFailsOneRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, Limits{DiskBytes: 1 << 30}, "ann")
		matches := n.options.Matches
		n.options.Matches = func() map[string]Match {
			n.options.Matches = matches
			panic("a bug")
		}
		for _, want := range []string{"error", "forget ann"} {
			if acts := n.after(1, func() { n.waiting = []erasure.Erasure{{UserID: "ann"}} }); !strings.HasPrefix(acts, want) {
				t.Errorf("it did %q, not %q", acts, want)
			}
		}
	})
}
