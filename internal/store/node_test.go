package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"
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
	_, err := s.Claim(impatient, "queued", nil)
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

func TestARowThatWasDeletedOnPurposeIsNotWrittenAgain(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	_, heard := begin(t, s, "deleted", 1)
	must(t, s.Beat(t.Context()))
	d.run("DELETE FROM douki_matches; DELETE FROM douki_turns")
	restore := d.backUp()
	must(t, s.Beat(t.Context()))
	restore()
	expectError(t, heard.lost(t), ErrFenced)
	d.expect("SELECT count(*) FROM douki_matches", "0")
}

func TestEveryConnectionLeavesAServerThatTakesNoWrites(t *testing.T) {
	t.Parallel()
	name := "switch_" + strings.ToLower(rand.Text())
	admin := connect(t, postgres.URL())
	admin.run("CREATE DATABASE " + name)
	d := connect(t, strings.Replace(postgres.URL(), "/postgres?", "/"+name+"?", 1))
	s := d.nodeWith(Options{Retention: time.Hour, Standing: func() Standing { return Standing{} }})
	w, heard := begin(t, s, "k", 1)
	listener := `SELECT max(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = '` + name + `'`

	// A session keeps this setting, as a connection to an old primary keeps its server.
	admin.run("ALTER DATABASE " + name + " SET default_transaction_read_only = on")
	since := admin.text("SELECT now()")
	eventually(t, "the old sessions to end", func() bool {
		return admin.text(`SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = '`+name+`' AND backend_start < '`+since+`'`) == "0"
	})
	w.Append(turnRecord(2))
	eventually(t, "a listener", func() bool { return admin.text(listener) != "" })
	old := admin.text(listener)
	for _, pool := range []*sql.DB{s.work, s.reads, s.peers} {
		eventually(t, "a connection", func() bool { return pool.Ping() == nil })
	}
	var stale *sql.Conn
	eventually(t, "a connection to hold", func() bool {
		var err error
		stale, err = s.reads.Conn(t.Context())
		return err == nil && stale.PingContext(t.Context()) == nil
	})
	defer stale.Close()
	admin.run("ALTER DATABASE " + name + " RESET ALL")

	const write = "DELETE FROM douki_turns WHERE false"
	if _, err := stale.ExecContext(t.Context(), write); err == nil {
		t.Fatal("the old session took a write")
	}
	for _, pool := range []*sql.DB{s.work, s.reads, s.peers} {
		_, err := pool.Exec(write)
		must(t, err)
	}
	heard.saved(t)
	eventually(t, "a new listener", func() bool { return !slices.Contains([]string{"", old}, admin.text(listener)) })
	takeOver(t, s, "k", 2)
}

func TestACommitWaitsForTheDiskWhateverTheDefault(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	for given, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		var got string
		must(t, connect(t, d.url+"&synchronous_commit="+given).node().commits.QueryRow("SHOW synchronous_commit").Scan(&got))
		if got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}
