package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/cases/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/devworker"
	"github.com/douki/douki/wire"
)

const (
	countersPerCrew = 4
	// commandPatience outlasts any one fault.
	commandPatience = time.Minute
)

// Commands is what became of those that players gave to rules in workers.
type Commands struct{ CommandsRun, CommandsLost, CommandsRunTwice, WorkersLost int }

// crews are a game in TypeScript and one in C#, each with two workers, and players who count by commands.
type crews struct {
	all      []*crew
	nodes    []string
	log      io.Writer
	calm     atomic.Bool
	counting sync.WaitGroup

	mu    sync.Mutex
	tally Commands
}

type crew struct {
	game    *devworker.Game
	workers [2]*devworker.Worker
	counts  [countersPerCrew]atomic.Int64
}

// hire leaves workers that end with ctx.
func hire(ctx context.Context, nodes [2]*devserver.Server, scratch string, log io.Writer) (_ *crews, err error) {
	k := &crews{nodes: []string{nodes[0].URL(), nodes[1].URL()}, log: log}
	for _, language := range []string{devworker.TypeScript, devworker.CSharp} {
		c := new(crew)
		if c.game, err = devworker.Prepare(ctx, "internal/dev/cases", language, scratch); err != nil {
			return nil, err
		}
		if err := k.replace(ctx, c); err != nil {
			return nil, err
		}
		for i := range c.counts {
			if err := k.seat(ctx, language+[]string{"-yard", "-field"}[i%2], i, &c.counts[i]); err != nil {
				return nil, err
			}
		}
		k.all = append(k.all, c)
	}
	return k, nil
}

// seat asks the node that has activated the game, since the other may not have heard yet.
func (k *crews) seat(ctx context.Context, preset string, i int, count *atomic.Int64) error {
	user, err := client.Authenticate(ctx, client.Server{Addresses: k.nodes}, rand.Text())
	if err != nil {
		return err
	}
	ref, err := user.Find(ctx, fmt.Sprintf(`{"preset": %q}`, preset))
	if err != nil {
		return err
	}
	m, err := user.Join(ctx, ref, client.JoinOptions{UDP: i >= 2})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, m.Close)
	if _, err := client.Await[*wire.Start](ctx, m); err != nil {
		return err
	}
	go func() {
		for range m.Events() { //nolint:revive // A client must take its events.
		}
	}()
	k.counting.Go(func() { k.count(ctx, m, count) })
	return nil
}

// count adds one to a character again and again. Each reply has the sum, and waits for its save.
func (k *crews) count(ctx context.Context, m *client.Match, count *atomic.Int64) {
	for !k.calm.Load() {
		ctx, cancel := context.WithTimeout(ctx, commandPatience)
		reply, err := client.Call(ctx, m, generated.Commands.Try, &generated.Trial{Name: "count"})
		cancel()
		var sum int64
		if err == nil {
			sum, err = strconv.ParseInt(reply.Text, 10, 64)
		}
		if err != nil {
			_, _ = fmt.Fprintf(k.log, "A command to a worker was lost: %v\n", err)
			k.add(Commands{CommandsLost: 1})
			return
		}
		extra := int(sum - count.Swap(sum) - 1)
		k.add(Commands{CommandsRun: 1, CommandsLost: max(0, -extra), CommandsRunTwice: max(0, extra)})
	}
}

func (k *crews) add(more Commands) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := &k.tally
	*t = Commands{t.CommandsRun + more.CommandsRun, t.CommandsLost + more.CommandsLost, t.CommandsRunTwice + more.CommandsRunTwice, t.WorkersLost + more.WorkersLost}
}

// harry does each of its faults to both games at once, and waits for every player to count on after it.
func (k *crews) harry(ctx context.Context) error {
	errs := make([]error, len(k.all))
	var harrying sync.WaitGroup
	for i, c := range k.all {
		harrying.Go(func() {
			for _, fault := range []func(context.Context, *crew) error{k.killEach, k.killBoth, k.freezeEach, k.replace} {
				if errs[i] = errors.Join(fault(ctx, c), c.awaitCounts(ctx)); errs[i] != nil {
					return
				}
			}
		})
	}
	harrying.Wait()
	return errors.Join(errs...)
}

func (k *crews) killEach(ctx context.Context, c *crew) error {
	for i := range c.workers {
		k.kill(c.workers[i])
		if err := errors.Join(c.awaitCounts(ctx), k.start(ctx, c, i)); err != nil {
			return err
		}
	}
	return nil
}

// killBoth leaves the matches with no worker, so they must wait.
func (k *crews) killBoth(ctx context.Context, c *crew) error {
	k.kill(c.workers[0])
	err := c.awaitCounts(ctx) // A call that is open when two workers go counts as having hung them.
	k.kill(c.workers[1])
	return errors.Join(err, k.start(ctx, c, 0), k.start(ctx, c, 1))
}

// freezeEach has a worker answer late, when its matches have gone to the other.
func (k *crews) freezeEach(ctx context.Context, c *crew) error {
	for _, w := range c.workers {
		k.add(Commands{WorkersLost: 1})
		if err := errors.Join(w.Process.Signal(syscall.SIGSTOP), c.awaitCounts(ctx), w.Process.Signal(syscall.SIGCONT), c.awaitCounts(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// replace deploys a new version.
func (k *crews) replace(ctx context.Context, c *crew) error {
	old := c.workers
	if err := errors.Join(c.game.Edit(), k.start(ctx, c, 0), k.start(ctx, c, 1)); err != nil {
		return err
	}
	err := c.workers[0].Activate(ctx)
	if old[0] != nil {
		k.add(Commands{WorkersLost: len(old)})
		err = errors.Join(err, old[0].Stop(syscall.SIGTERM), old[1].Stop(syscall.SIGTERM))
	}
	return err
}

func (k *crews) kill(w *devworker.Worker) {
	k.add(Commands{WorkersLost: 1})
	_ = w.Stop(syscall.SIGKILL) // It reports the signal.
}

func (k *crews) start(ctx context.Context, c *crew, i int) (err error) {
	c.workers[i], err = c.game.Start(ctx, io.Discard, k.nodes...)
	return err
}

// awaitCounts waits for two replies to each player, since the first may have been on its way.
func (c *crew) awaitCounts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	var before [countersPerCrew]int64
	for i := range c.counts {
		before[i] = c.counts[i].Load()
	}
	for i := range c.counts {
		for c.counts[i].Load() < before[i]+2 {
			if time.Sleep(20 * time.Millisecond); ctx.Err() != nil {
				return fmt.Errorf("a player of %s has had no reply for %v", c.game.Name, commandPatience)
			}
		}
	}
	return nil
}

// dismiss waits for the last replies.
func (k *crews) dismiss() Commands {
	k.calm.Store(true)
	k.counting.Wait()
	return k.tally
}
