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
	publish(t, claim.Writer, "id", heard)
	claim.Writer.Append(finalRecord(spanOf(3, 3, 8)))
	heard.saved(t)
	expectReplay(t, s, "running", spanOf(1, 3, 8))
}

func TestADatabaseOfVersion2StillOpens(t *testing.T) {
	t.Parallel()
	fixture, err := os.ReadFile("testdata/v2.sql")
	must(t, err)
	d := newDatabase(t)
	d.run(string(fixture))
	s := d.nodeWith(Options{Retention: 200 * 365 * 24 * time.Hour, CallTargets: []string{"DOUKI_ON_END"}})

	takeOver(t, s, "running", 2)
	key, err := s.ZoneKey(t.Context(), "town")
	must(t, err)
	claim, err := s.Claim(t.Context(), key, nil)
	must(t, err)
	if ann, err := s.Character(t.Context(), "ann"); err != nil || string(ann.Data) != "gold" || string(claim.Saved.World) != "world" {
		t.Errorf("the character is %v, %v, and the world %q", ann, err, claim.Saved.World)
	}
	if page, err := s.Replay(t.Context(), "ended", Reader{UserID: "stranger", Token: "token"}, ""); err != nil || page.End == nil {
		t.Errorf("the shared replay gives %v, %v", page, err)
	}
	if calls, err := s.TakeCalls(t.Context(), "", 9); err != nil || len(calls) != 1 || string(calls[0].Payload) != "{}" {
		t.Errorf("the calls are %v, %v", calls, err)
	}
}

func TestCockroachDBIsRefusedInOneSentence(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.run(`CREATE FUNCTION version() RETURNS text LANGUAGE sql AS $$ SELECT 'CockroachDB CCL v24.1.0' $$`)
	posing := connect(t, postgres.URL()+"&search_path="+d.text("SELECT current_schema")+",pg_catalog")
	if _, err := Open(t.Context(), posing.DB, Options{}); err == nil || !strings.Contains(err.Error(), "Douki needs PostgreSQL") {
		t.Fatalf("got %v", err)
	}
}
