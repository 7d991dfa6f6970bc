package store

import (
	"testing"
	"time"
)

func TestARequestIsTakenOnceOrNever(t *testing.T) {
	t.Parallel()
	d, ctx := newDatabase(t), t.Context()
	options := Options{Retention: time.Hour, Standing: func() Standing { return Standing{Address: "there", Vacancies: []string{"duel"}} }}
	other, s := d.nodeWith(options), d.nodeWith(options)
	peers, err := s.Peers(ctx, "duel")
	if err != nil || len(peers) != 1 || !peers[0].HasVacancy {
		t.Fatalf("the peers are %v, %v", peers, err)
	}
	for _, id := range []string{"answered", "withdrawn", "stale"} {
		must(t, s.PostRequest(ctx, other.ID(), Request{id, []byte("hi")}))
	}
	d.run(`UPDATE douki_requests SET made_at = now() - interval '2 minutes' WHERE id = 'stale'`)
	_, err = s.CollectAnswer(ctx, "withdrawn", true)
	expectError(t, err, ErrUnheard)

	taken, err := other.TakeRequests(ctx, time.Minute)
	if again, _ := other.TakeRequests(ctx, time.Minute); err != nil || len(taken) != 1 || taken[0].ID != "answered" || len(again) > 0 {
		t.Fatalf("it took %v and then %v, with %v", taken, again, err)
	}
	if answer, err := s.CollectAnswer(ctx, "answered", false); answer != nil || err != nil {
		t.Errorf("before the answer: %q, %v", answer, err)
	}
	must(t, other.PostAnswer(ctx, "answered", []byte("ho")))
	if answer, err := s.CollectAnswer(ctx, "answered", true); string(answer) != "ho" || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
	_, err = s.CollectAnswer(ctx, "stale", false)
	expectError(t, err, ErrUnheard)
	d.expect(`SELECT count(*) FROM douki_requests`, "0")
}

func TestALockHasOneHolderUntilItLapses(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	try := func(holder string) bool {
		held, err := s.TryLock(t.Context(), "duel", holder, time.Hour)
		must(t, err)
		return held
	}
	if !try("ann") || try("bob") {
		t.Error("the first holder is not the only one")
	}
	d.run(`UPDATE douki_find_locks SET until = now() - interval '1 second'`)
	took := try("bob")
	if must(t, s.Unlock(t.Context(), "duel", "ann")); !took || try("cid") {
		t.Error("the lapsed holder still counts")
	}
}
