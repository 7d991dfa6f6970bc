package localserver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestPostgresKeepsItsDataInAPrivateFolder(t *testing.T) {
	parent := t.TempDir()
	if err := os.Chmod(parent, 0o700); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(parent, "my data", "postgres")
	start := func() *Postgres {
		p, err := StartPostgres(t.Context(), dir, FreePort())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Stop)
		return p
	}
	execute := func(url, query string) error {
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(t.Context()) }()
		_, err = conn.Exec(t.Context(), query)
		return err
	}

	first := start()
	if err := execute(first.URL(), "create table kept ()"); err != nil {
		t.Fatal(err)
	}
	if execute(strings.Replace(first.URL(), first.cluster.password, "wrong", 1), "select 1") == nil {
		t.Error("a wrong password was accepted")
	}
	if _, err := StartPostgres(t.Context(), dir, FreePort()); err == nil || !strings.Contains(err.Error(), "another server is using") {
		t.Errorf("a second server in the same folder: %v", err)
	}

	first.Stop()
	if err := first.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	first.Stop()
	if err := execute(start().URL(), "select from kept"); err != nil {
		t.Fatal(err)
	}
}
