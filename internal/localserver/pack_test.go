package localserver

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestThePackedPostgresUsesItsOwnFiles(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "postgres.tar.gz")
	must(t, PackPostgres(archive))
	p, err := startPostgres(t.Context(), t.TempDir(), FreePort(), archive)
	must(t, err)
	defer p.Stop()
	conn, err := pgx.Connect(t.Context(), p.URL())
	must(t, err)
	defer func() { _ = conn.Close(t.Context()) }()

	var share, mapped string
	_, err = conn.Exec(t.Context(), "create extension pg_trgm; set timezone = 'UTC'")
	must(t, err, conn.QueryRow(t.Context(), "select setting, pg_read_file('/proc/self/maps') from pg_config where name = 'SHAREDIR'").Scan(&share, &mapped))
	home := filepath.Dir(p.cluster.programs.libraries)
	if !strings.HasPrefix(share, home) {
		t.Errorf("it reads %s", share)
	}
	for line := range strings.Lines(mapped) {
		name := filepath.Base(line)
		if strings.Contains(name, ".so") && !strings.Contains(line, home) && !ofGlibc.MatchString(name) && !strings.HasPrefix(name, "ld-") {
			t.Errorf("it has loaded %s", line)
		}
	}
	if licences, _ := filepath.Glob(home + "/usr/share/doc/libssl*/copyright"); len(licences) == 0 {
		t.Error("a library lacks its licence")
	}
}
