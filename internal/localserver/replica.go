package localserver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/douki/douki/internal/child"
)

// StartReplica copies the server into dir, and starts a standby that streams from it. `SELECT pg_promote()` makes that a primary.
func (p *Postgres) StartReplica(ctx context.Context, dir string, port int) (*Postgres, error) {
	c := *p.cluster
	c.dir = dir
	if err := errors.Join(os.MkdirAll(dir, 0o700), c.own(dir), os.WriteFile(filepath.Join(dir, passwordFile), []byte(c.password), 0o600)); err != nil {
		return nil, err
	}
	cmd, release, err := c.command("pg_basebackup", dataFolder, "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	if err != nil {
		return nil, err
	}
	defer release()
	cmd.Env = append(cmd.Env, "PGHOST="+loopback, "PGPORT="+strconv.Itoa(p.port), "PGUSER="+superuser, "PGPASSWORD="+c.password)
	if err := child.Run(ctx, "pg_basebackup", cmd, nil); err != nil {
		return nil, err
	}
	replica := &Postgres{cluster: &c, port: port}
	if err := replica.Start(ctx); err != nil {
		return nil, err
	}
	return replica, nil
}

// Kill ends the server as a crash would.
func (p *Postgres) Kill() { p.process.Stop(syscall.SIGQUIT) }
