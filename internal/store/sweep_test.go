package store

import (
	"fmt"
	"testing"
	"time"
)

func TestTheSweeperKeepsWhatIsWithinRetentionOrAlive(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	begin(t, s, "old but running", 1)
	for _, age := range []string{"old", "new"} {
		ended, _ := begin(t, s, age+" ended", 1)
		ended.Append(finalRecord())
		released, _ := begin(t, s, age+" released", 1)
		released.Release()
		begin(t, s, age+" abandoned", 1)
	}
	for i := range 2 * sweepMatches {
		s.Create(fmt.Sprint("old ", i), "id", false, time.Now(), newRecorder()).Append(finalRecord(spanOf(1, 1, 8)))
	}
	must(t, s.Flush(bounded(t)))
	d.run(`
INSERT INTO douki_nodes VALUES
    ('old abandoned', now() - interval '25h'), ('new abandoned', now() - interval '23h'), ('idle', now() - interval '1h');
UPDATE douki_matches SET owner = key WHERE key LIKE '% abandoned';
UPDATE douki_matches SET since = now() - interval '23h';
UPDATE douki_matches SET since = now() - interval '25h' WHERE key LIKE 'old %' OR key = 'new abandoned'`)

	eventually(t, "a sweep", func() bool {
		must(t, s.sweep(t.Context()))
		return d.text("SELECT count(*) FROM douki_nodes") == "2"
	})
	const kept = "new abandoned, new ended, new released, old but running"
	d.expect("SELECT string_agg(key, ', ' ORDER BY key) FROM douki_matches", kept)
	d.expect("SELECT string_agg(key, ', ' ORDER BY key) FROM douki_turns", kept)
}

func TestAShortRetentionSparesAMatchThatIsBeingHandedOver(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.nodeWith(Options{Retention: time.Millisecond})
	released, _ := begin(t, s, "released", 1)
	released.Release()
	ended, _ := begin(t, s, "ended", 1)
	ended.Append(finalRecord())
	eventually(t, "the sweeper", func() bool { return d.text("SELECT string_agg(key, ' ') FROM douki_matches") == "released" })
}
