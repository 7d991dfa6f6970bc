package studio

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// DevOptions are those of `douki dev`.
type DevOptions struct {
	// Node is the server. Unless Remote is set, Dev starts it, on Port.
	Node   Node
	Remote bool
	Port   int
	// Docker starts it through Docker Compose, which is the only way on systems other than Linux.
	Docker bool
	// Fresh empties its database first.
	Fresh bool
	// Inspect lets a debugger attach to the worker.
	Inspect bool
}

// A server is one that Dev starts and stops.
type server interface {
	// start starts it. A server with the game's rules in it is built and started again by each call.
	// Only the building gives way to stale.
	start(ctx, stale context.Context) error
	// died is closed if it stops by itself, and failure then says why.
	died() <-chan struct{}
	failure() error
	stop()
}

// inspectPort is where Node's debuggers look.
const inspectPort = 9229

type session struct {
	*Game
	DevOptions
	server   server    // Nil for a remote one.
	workers  []*worker // The newest is last.
	retiring sync.WaitGroup
}

// Dev runs the game, and follows its edits until ctx is done. It leaves nothing running.
func (g *Game) Dev(ctx context.Context, options DevOptions) error {
	alone := flock.New(filepath.Join(scratch, "dev.lock"))
	if locked, err := alone.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("douki dev is already running in this folder")
	}
	defer alone.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{Game: g, DevOptions: options}
	defer s.stop()
	if err := s.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *session) run(ctx context.Context) error {
	edits, err := watch(ctx, s.language.sources)
	if err != nil {
		return err
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	page, err := s.startPage(ctx)
	if err != nil {
		return err
	}
	defer page.stop()

	for ready := false; ctx.Err() == nil; {
		stale, outdate := context.WithCancel(ctx)
		go func() {
			select {
			case <-edits:
				outdate()
			case <-stale.Done():
			}
		}()
		began := time.Now()
		switch loaded, err := s.load(ctx, stale); {
		case err == nil && ready:
			s.Print("Loaded %s in %.1f s", loaded, time.Since(began).Seconds())
		case err == nil:
			ready = true
			s.Print("\nDouki is ready: %sAPI %s. It follows every edit, and Ctrl-C stops it.\nLook inside its matches at %s\n",
				page.invitation(), s.Node.URL, s.Node.Inspector())
		case stale.Err() == nil:
			s.report(err, ready)
		}
		err := s.rest(stale)
		outdate()
		if err != nil {
			return err
		}
	}
	return nil
}

// open does all that an edit cannot mend.
func (s *session) open(ctx context.Context) (err error) {
	switch {
	case s.Remote && s.language.worker == nil:
		return errors.New("rules in Go are part of their server, so leave out --server")
	case s.Remote:
		_, err = s.Node.Publish(ctx, Request{Action: "list"})
	case s.Docker:
		s.server, err = newCompose(ctx, s.Game, s.DevOptions)
	default:
		s.server, err = newNative(ctx, s.Game, s.DevOptions)
	}
	if err != nil {
		return err
	}
	installed := make(chan error, 1)
	go func() { installed <- s.install(ctx) }()
	if s.server != nil && s.language.worker != nil {
		err = s.server.start(ctx, ctx)
	}
	return errors.Join(err, <-installed)
}

// load puts the folder's rules in play. If it fails, those in play go on. It gives up once stale is done, where that is safe.
func (s *session) load(ctx, stale context.Context) (what string, err error) {
	if err := s.install(ctx); err != nil {
		return "", err
	}
	if s.language.worker == nil {
		if err := s.generate(); err != nil {
			return "", err
		}
		return "the plugin", s.server.start(ctx, stale)
	}
	var settings []string
	if s.Inspect {
		settings = append(settings, fmt.Sprint("DOUKI_INSPECT=", inspectPort))
	}
	next, err := s.startWorker(stale, s.Node, settings...)
	if err != nil {
		return "", err
	}
	before, err := s.Node.Publish(ctx, Request{Action: "list"})
	if err == nil {
		err = s.activate(ctx, before, next.Version)
	}
	if err != nil {
		next.StopAll(syscall.SIGKILL)
		return "", err
	}
	// A lockstep match keeps its version, and a world goes back to the last if the new tick fails.
	s.workers = slices.DeleteFunc(s.workers, func(old *worker) bool {
		needed := old.Version != next.Version && before.needs(old.Version)
		if old.releaseDebugger(); !needed {
			s.retire(old)
		}
		return !needed
	})
	s.workers = append(s.workers, next)
	return next.String(), nil
}

func (s *session) activate(ctx context.Context, known Catalogue, v Version) error {
	if known.Game(v.Game).Active == v.ID {
		return nil
	}
	if !known.Development {
		s.Print("%s is not a development server, so %s is registered but not active. douki publish activates it.", s.Node.URL, v)
		return nil
	}
	_, err := s.Node.Publish(ctx, Request{Action: "activate", Game: v.Game, Version: v.ID, Development: true})
	if err != nil && !s.Remote {
		err = fmt.Errorf("%w\nIf what is stored does not matter, start again with douki dev --fresh", err)
	}
	return err
}

func (s *session) report(err error, ready bool) {
	if !errors.Is(err, errShown) {
		s.Print("%v", err)
	}
	if ready && (s.language.worker == nil || len(s.workers) > 0) {
		s.Print("That edit is not in play. The last good rules go on.")
	} else {
		s.Print("The rules do not load. Waiting for an edit.")
	}
}

// rest waits for a reason to load again.
func (s *session) rest(stale context.Context) error {
	var serverDied, workerDied <-chan struct{}
	if s.server != nil {
		serverDied = s.server.died()
	}
	last := len(s.workers) - 1
	if last >= 0 {
		workerDied = s.workers[last].Exited()
	}
	select {
	case <-stale.Done():
	case <-serverDied:
		return s.server.failure()
	case <-workerDied:
		s.Print("The worker has stopped. Its matches wait while another starts.")
		s.workers = s.workers[:last]
		select {
		case <-stale.Done():
		case <-time.After(time.Second): // Rules may end their process each time.
		}
	}
	return nil
}

func (s *session) retire(w *worker) { s.retiring.Go(func() { w.Stop(syscall.SIGTERM) }) }

// stop ends the server first, since its matches need their rules to the last.
func (s *session) stop() {
	s.stopping.Store(true)
	if s.server != nil {
		s.server.stop()
	}
	for _, w := range s.workers {
		s.retire(w)
	}
	s.retiring.Wait()
}
