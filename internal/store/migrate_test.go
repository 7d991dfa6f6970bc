package store

import (
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error {
			s, err := Open(t.Context(), d.DB, Options{Retention: time.Hour})
			if err == nil {
				s.Close()
			}
			return err
		})
	}
	must(t, nodes.Wait())
	d.expect("SELECT count(*) FROM douki_nodes", "4")
}

func TestANewerSchemaIsRefusedByName(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.node()
	d.run("INSERT INTO douki_migrations (version) VALUES (99)")
	if _, err := Open(t.Context(), d.DB, Options{}); err == nil || !strings.Contains(err.Error(), "schema version 99") {
		t.Fatalf("got %v", err)
	}
}

func TestADatabaseOfVersion1StillOpens(t *testing.T) {
	t.Parallel()
	fixture, err := os.ReadFile("testdata/v1.sql")
	must(t, err)
	d := newDatabase(t)
	d.run(string(fixture))
	s := d.nodeWith(Options{Retention: 200 * 365 * 24 * time.Hour})

	expectReplay(t, s, "ended", spanOf(1, 2, 8))
	claim, heard := takeOver(t, s, "running", 2), newRecorder()
	if string(claim.Saved.State) != "state" {
		t.Errorf("the state is %q", claim.Saved.State)
	}
	must(t, claim.Writer.Publish(t.Context(), "id", heard))
	claim.Writer.Append(finalRecord(spanOf(3, 3, 8)))
	heard.saved(t)
	expectReplay(t, s, "running", spanOf(1, 3, 8))
}
