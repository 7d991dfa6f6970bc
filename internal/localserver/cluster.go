package localserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/douki/douki/internal/child"
)

const (
	superuser    = "postgres"
	dataFolder   = "cluster"
	passwordFile = "password"
	nobodyID     = 65534
)

// A cluster is PostgreSQL's files in one folder, with the programs and the user that can run them.
type cluster struct {
	dir      string
	programs programs
	password string
	owner    *syscall.Credential // nil unless we are root, as which PostgreSQL refuses to run
}

func openCluster(ctx context.Context, dir, archive string) (*cluster, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the database's folder cannot be made (%w); choose another data folder", err)
	}
	version, err := os.ReadFile(filepath.Join(dir, dataFolder, "PG_VERSION"))
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, fmt.Errorf("the database cannot be read (%w); run as the user who made it, or choose another data folder", err)
	}
	c := &cluster{dir: dir, owner: unprivileged()}
	if c.programs, err = findPostgres(strings.TrimSpace(string(version)), archive); err != nil {
		return nil, err
	}
	if isNew {
		return c, c.create(ctx)
	}
	password, err := os.ReadFile(filepath.Join(dir, passwordFile))
	c.password = string(password)
	return c, err
}

// create runs initdb under another name first, so that an interrupted run leaves no half of a cluster.
func (c *cluster) create(ctx context.Context) error {
	const draft = dataFolder + ".new"
	c.password = rand.Text()
	password := filepath.Join(c.dir, passwordFile)
	err := errors.Join(
		os.RemoveAll(filepath.Join(c.dir, draft)),
		os.WriteFile(password, []byte(c.password), 0o600),
		c.own(c.dir),
		c.own(password))
	if err != nil {
		return err
	}
	cmd, release, err := c.command("initdb", draft, "--username", superuser, "--auth", "scram-sha-256",
		"--pwfile", c.path(passwordFile), "--encoding", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	defer release()
	if err := child.Run(ctx, "initdb", cmd, nil); err != nil {
		return err
	}
	return os.Rename(filepath.Join(c.dir, draft), filepath.Join(c.dir, dataFolder))
}

// command prepares one of PostgreSQL's programs. Call release once it has started.
func (c *cluster) command(program, folder string, args ...string) (cmd *exec.Cmd, release func(), err error) {
	dir, err := os.Open(c.dir)
	if err != nil {
		return nil, nil, err
	}
	cmd = c.programs.command(program, append([]string{"-D", c.path(folder)}, args...)...)
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	return cmd, func() { _ = dir.Close() }, nil
}

// path names one of the cluster's files for a command. Root's folders may be closed to the owner,
// who therefore comes in by the descriptor that command hands down; no permission has to change.
func (c *cluster) path(name string) string {
	if c.owner != nil {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(c.dir, name)
}

func (c *cluster) own(path string) error {
	if c.owner == nil {
		return nil
	}
	return os.Chown(path, int(c.owner.Uid), int(c.owner.Gid))
}

// unprivileged is the user that root runs PostgreSQL as: the system's own for it, or else nobody.
func unprivileged() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	if account, err := user.Lookup("postgres"); err == nil {
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		}
	}
	return &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
}
