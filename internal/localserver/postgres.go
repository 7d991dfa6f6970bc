package localserver

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/douki/douki/internal/child"
)

// Postgres is a private PostgreSQL server on loopback. Its methods are for one goroutine at a time.
type Postgres struct {
	cluster *cluster
	port    int
	process *child.Process
}

// StartPostgres starts PostgreSQL with its files in dir, which it sets up if need be.
// It works as root too. The server dies with this program, if it is not stopped before.
func StartPostgres(ctx context.Context, dir string, port int) (*Postgres, error) {
	return startPostgres(ctx, dir, port, "")
}

func startPostgres(ctx context.Context, dir string, port int, archive string) (*Postgres, error) {
	c, err := openCluster(ctx, dir, archive)
	if err != nil {
		return nil, err
	}
	p := &Postgres{cluster: c, port: port}
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// URL is a connection string for the superuser, password included.
func (p *Postgres) URL() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, p.cluster.password),
		Host:     address(p.port),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// PID is that of the main process. Each connection is served by a child of it.
func (p *Postgres) PID() int { return p.process.PID() }

// Freeze suspends the server and its connections, as a stalled disk or network would. Always call thaw.
func (p *Postgres) Freeze() (thaw func(), err error) {
	frozen := []int{p.PID()}
	_ = syscall.Kill(p.PID(), syscall.SIGSTOP) // First, so that it starts no more children.
	all, err := procfs.AllProcs()
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == p.PID() && syscall.Kill(process.PID, syscall.SIGSTOP) == nil {
			frozen = append(frozen, process.PID)
		}
	}
	return func() {
		for _, pid := range frozen {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}, err
}

// Start starts a stopped server again, and returns once it takes connections.
func (p *Postgres) Start(ctx context.Context) error {
	if err := checkFree("tcp", p.port); err != nil {
		return err
	}
	cmd, release, err := p.cluster.command("postgres", dataFolder,
		"-p", strconv.Itoa(p.port),
		"-c", "listen_addresses="+loopback,
		"-c", "unix_socket_directories=",
		"-c", "max_connections=250") // Two Nakama nodes may open 100 each.
	if err != nil {
		return err
	}
	defer release()
	started, err := child.Start("PostgreSQL", cmd, nil, syscall.SIGQUIT)
	if err != nil {
		return err
	}
	p.process = started
	if err := started.Await(ctx, p.ready); err != nil {
		p.Stop()
		if strings.Contains(started.Log(), `lock file "postmaster.pid" already exists`) {
			return fmt.Errorf("another server is using %s; stop it, or choose another data folder", p.cluster.dir)
		}
		return err
	}
	return nil
}

// Stop closes every connection and waits for the server to exit. A second call does nothing.
func (p *Postgres) Stop() { p.process.Stop(syscall.SIGINT) }

// ready reads the server's status from its lock file, as pg_ctl does.
func (p *Postgres) ready(context.Context) bool {
	const pidLine, statusLine = 0, 7
	text, err := os.ReadFile(filepath.Join(p.cluster.dir, dataFolder, "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	return err == nil && len(lines) > statusLine &&
		lines[pidLine] == strconv.Itoa(p.PID()) && strings.TrimSpace(lines[statusLine]) == "ready"
}
