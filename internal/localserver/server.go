// Package localserver runs Nakama on loopback, with a private PostgreSQL, on Linux. It serves `douki dev` and `make run`.
package localserver

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/douki/douki/internal/child"
)

// Server is a running Nakama with its database. Kill, Shutdown, Restart and Stop must not run
// beside any other method.
type Server struct {
	options   Options
	temporary bool // whether Stop removes the data folder
	database  database
	postgres  *Postgres
	nakama    *child.Process
}

// Start starts the database, migrates it, and returns once Nakama answers calls.
// ctx bounds only that. The server dies with this program, if it is not stopped before.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{options: options}
	for _, step := range []func(context.Context) error{s.prepare, s.openDatabase, s.migrate, s.startNakama} {
		if err := step(ctx); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) prepare(context.Context) (err error) {
	o := &s.options
	if err = o.Prepare(); err == nil && o.Data == "" {
		s.temporary = true
		o.Data, err = os.MkdirTemp("", "douki-")
	}
	return err
}

func (s *Server) openDatabase(ctx context.Context) (err error) {
	o := &s.options
	if o.DatabaseURL == "" {
		_, _ = fmt.Fprintln(o.Progress, "Starting PostgreSQL in", o.Data)
		if s.postgres, err = startPostgres(ctx, filepath.Join(o.Data, "postgres"), o.Port+postgresOffset, o.PostgresArchive); err != nil {
			return err
		}
		o.DatabaseURL = s.postgres.URL()
	}
	s.database, err = parseDatabase(o.DatabaseURL)
	return err
}

func (s *Server) migrate(ctx context.Context) error {
	// Nakama's migration is not safe beside another, and two nodes may share a database. They share a config too.
	turn := flock.New(s.options.Config, flock.SetFlag(os.O_RDONLY))
	if _, err := turn.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return err
	}
	defer turn.Close()
	return child.Run(ctx, "Nakama's migration of the database", s.database.command(s.options.Nakama, "migrate", "up"), nil)
}

func (s *Server) startNakama(ctx context.Context) error {
	o := &s.options
	if err := o.checkPorts(false); err != nil {
		return err
	}
	if err := o.linkPlugins(); err != nil {
		return err
	}
	started, err := child.Start("Nakama", s.database.command(o.Nakama, o.flags()...), o.Output, syscall.SIGKILL)
	if err != nil {
		return err
	}
	s.nakama = started
	return started.Await(ctx, func(ctx context.Context) bool {
		return Answers(ctx, s.URL()+"/healthcheck") && Answers(ctx, s.ConsoleURL())
	})
}

// Answers reports whether a GET of url succeeds.
func Answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	// Nothing is sent or believed, so any certificate will do.
	direct := http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := direct.RoundTrip(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// URL is the API's address, such as http://127.0.0.1:7350.
func (s *Server) URL() string {
	if slices.Contains(s.options.Flags, "--socket.ssl_certificate") {
		return "https://" + s.options.hostPort(0)
	}
	return "http://" + s.options.hostPort(0)
}

// ConsoleURL is the address of Nakama's console.
func (s *Server) ConsoleURL() string { return "http://" + address(s.options.Port+consoleOffset) }

// MetricsURL is where Prometheus would scrape, if Options.Metrics was set.
func (s *Server) MetricsURL() string { return "http://" + address(s.options.Port+metricsOffset) }

// DatabaseURL lets a second node, or a test, use this server's database.
func (s *Server) DatabaseURL() string { return s.options.DatabaseURL }

// Port is the API port.
func (s *Server) Port() int { return s.options.Port }

// PID is Nakama's. Restart changes it.
func (s *Server) PID() int { return s.nakama.PID() }

// Postgres is the private database, or nil if Options named another.
func (s *Server) Postgres() *Postgres { return s.postgres }

// Log is the end of what Nakama has printed since it last started.
func (s *Server) Log() string { return s.nakama.Log() }

// Exited is closed when Nakama has gone. Restart replaces it.
func (s *Server) Exited() <-chan struct{} { return s.nakama.Exited() }

// Wait returns nil when ctx is done, or an error as soon as Nakama exits.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.nakama.Exited():
		return s.nakama.Failure()
	}
}

// Kill ends Nakama with no warning, as a crash would. The database stays up.
func (s *Server) Kill() { s.nakama.Stop(syscall.SIGKILL) }

// Shutdown stops Nakama gracefully, as a redeployment would. The database stays up.
func (s *Server) Shutdown() { s.nakama.Stop(syscall.SIGTERM) }

// Restart starts Nakama again, after a Shutdown if it is still running.
func (s *Server) Restart(ctx context.Context) error {
	s.Shutdown()
	return s.startNakama(ctx)
}

// Stop stops Nakama first, so that it can save its matches, and then the database. A second call does nothing.
func (s *Server) Stop() {
	if s.nakama != nil {
		s.Shutdown()
	}
	if s.postgres != nil {
		s.postgres.Stop()
	}
	if s.temporary {
		_ = os.RemoveAll(s.options.Data) // It is in the system's temporary folder.
	}
}
