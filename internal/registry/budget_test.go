package registry

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// reserve expects a refusal with these words, or with "" none.
func reserve(t *testing.T, b *Budget, origin Origin, words string) *Reservation {
	t.Helper()
	reservation, refusal := b.Reserve(origin)
	if (refusal == nil) != (words == "") || refusal != nil && !strings.Contains(refusal.Error(), words) {
		t.Fatalf("%+v got %v, want %q", origin, refusal, words)
	}
	return reservation
}

func TestAUsersLiveMatchesCountByEveryRoute(t *testing.T) {
	b := NewBudget(Limits{Matches: 9, LogBytes: 9, MatchesPerUser: 2, MatchesPerMinute: 9})
	duel := Origin{Matched: []string{"ann", "bob"}}
	reserve(t, b, Origin{Creator: "ann"}, "")
	matched := reserve(t, b, duel, "")
	reserve(t, b, Origin{Creator: "ann"}, "2 matches")
	reserve(t, b, duel, "2 matches")
	if b.CheckUser("ann") == nil || b.CheckUser("bob") != nil {
		t.Error("ann alone is at the limit")
	}
	matched.Release()
	matched.Release()
	reserve(t, b, duel, "")
	reserve(t, b, duel, "2 matches")
}

func TestOneUsersRateSpoilsNobodyElsesMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, ann := NewBudget(Limits{Matches: 9, LogBytes: 9, MatchesPerUser: 2, MatchesPerMinute: 1}), Origin{Creator: "ann"}
		for range 3 {
			reserve(t, b, ann, "").Release()
		}
		reserve(t, b, ann, "a minute")
		reserve(t, b, Origin{Matched: []string{"ann", "bob"}}, "")
		time.Sleep(time.Minute + time.Second)
		reserve(t, b, ann, "")
	})
}

func TestAFullNodeStillTakesMatchesOver(t *testing.T) {
	b := NewBudget(Limits{Matches: 2, LogBytes: 100, MatchesPerUser: 1, MatchesPerMinute: 1})
	first := reserve(t, b, Origin{}, "")
	first.SetLogBytes(100)
	reserve(t, b, Origin{}, "MB of turns")
	for range 3 {
		reserve(t, b, Origin{Resumed: true}, "")
	}
	reserve(t, b, Origin{Resumed: true}, "runs 4 matches")
	first.Release()
	first.SetLogBytes(500)
	if held, _ := b.LogBytes(); held != 0 || b.HasRoom() {
		t.Errorf("it holds %d bytes, or has room beside three matches", held)
	}
}
