package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"
)

// fill takes every connection of some pools until the test ends.
func fill(t *testing.T, pools ...*sql.DB) {
	for _, db := range pools {
		for range db.Stats().MaxOpenConnections {
			conn, err := db.Conn(bounded(t))
			must(t, err)
			t.Cleanup(func() { _ = conn.Close() })
		}
	}
}

func TestCommitsAndHeartbeatsNeedNoOtherPool(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	watcher := connect(t, postgres.URL()+"&search_path="+d.text("SELECT current_schema"))
	d.SetMaxOpenConns(3)
	fill(t, d.DB, s.work, s.reads)

	const lastBeat = "SELECT alive_at FROM douki_nodes"
	before := watcher.text(lastBeat)
	begin(t, s, "key", 20)
	eventually(t, "a heartbeat", func() bool { return watcher.text(lastBeat) != before })
}

func TestClaimsQueueWhileLiveMatchesCommit(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	old, s := d.node(), d.node()
	w, _ := begin(t, old, "queued", 3)
	w.Release()
	must(t, old.Flush(bounded(t)))

	must(t, s.loads.Acquire(bounded(t), maxLoads))
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := s.Claim(impatient, "queued")
	expectError(t, err, context.DeadlineExceeded)
	d.expect("SELECT epoch FROM douki_matches", "1")
	begin(t, s, "live", 20)
	s.loads.Release(maxLoads)
	takeOver(t, s, "queued", 3)
}

func TestAReplayWhoseServerDiedSaysThatItIsLostAndServerCodeIsTold(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	options := Options{Retention: time.Hour, CallTargets: []string{"target"}}
	dying, heard := d.nodeWith(options), newRecorder()
	record := finalRecord(spanOf(1, 3, 8))
	record.End, record.Call = nil, []byte("lost")
	dying.Create("key", "id", false, time.Now(), heard).Append(record)
	heard.saved(t)
	dying.Close()
	d.run("UPDATE douki_nodes SET alive_at = now() - interval '1 minute'")

	s := d.nodeWith(options)
	eventually(t, "the replay to count as lost", func() bool {
		_, err := s.Replay(t.Context(), "key", Reader{UserID: "ann"}, "")
		return errors.Is(err, ErrLost)
	})
	must(t, s.callForLost(t.Context()))
	if calls, err := s.TakeCalls(t.Context(), "", 9); err != nil || len(calls) != 1 || string(calls[0].Payload) != "lost" {
		t.Errorf("got %v, %v", calls, err)
	}
}

func TestEraseTakesAUsersEndedMatchesAndNobodyElses(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	for i := range sweepMatches + 2 {
		record := finalRecord(spanOf(1, 2, 8))
		if i == 0 {
			record.Players = []string{"bob"}
		}
		s.Create(fmt.Sprint("ended", i), "id", false, time.Now(), newRecorder()).Append(record)
	}
	begin(t, s, "running", 1)
	if erased, running, err := s.Erase(t.Context(), "ann"); err != nil || erased != sweepMatches+1 || running != 1 {
		t.Errorf("got %d, %d, %v", erased, running, err)
	}
	d.expect("SELECT string_agg(DISTINCT key, ' ') FROM douki_turns", "ended0 running")
}
