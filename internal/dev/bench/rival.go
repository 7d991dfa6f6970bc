package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/douki/douki/internal/load"
)

// A rival is a server that needs no Nakama. Each trial has a new process of it.
type rival struct {
	// command prints the server's address once it listens.
	command func(context.Context) (*exec.Cmd, error)
	join    func(ctx context.Context, address string, player int) (rivalBot, error)
}

// rivalBot is one player's connection to a rival. As with Douki's bots, one goroutine reads, and another is its clock.
type rivalBot interface {
	act() error
	// hear waits for a message, and gives the size of its payload.
	hear() (int, error)
	Close() error
}

func (s *session) tryRival(ctx context.Context, d *side) (t trial, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	process, address, err := d.rival.start(ctx)
	if err != nil {
		return t, fmt.Errorf("%s: %w", d.name, err)
	}
	var crowd rivalCrowd
	defer func() {
		cancel()
		crowd.running.Wait()
		_ = process.Wait() // It has been killed.
	}()
	for player := range d.plan.Matches * d.plan.Players {
		bot, err := d.rival.join(ctx, address, player)
		if err != nil {
			return t, fmt.Errorf("%s: player %d: %w", d.name, player, err)
		}
		crowd.add(ctx, bot, time.Second/time.Duration(d.tickRate))
	}
	if err := d.warmUp(ctx); err != nil {
		return t, err
	}
	t.usage, err = watch(process.Process.Pid, func() error {
		crowd.window()
		defer func() { t.Window = crowd.window() }()
		return pause(ctx, s.Window)
	})
	t.Dropped = int(crowd.dropped.Load())
	return t, err
}

func (r *rival) start(ctx context.Context) (process *exec.Cmd, address string, err error) {
	if process, err = r.command(ctx); err != nil {
		return nil, "", err
	}
	process.Stderr, process.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	said, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, "", err
	}
	if address, err = bufio.NewReader(said).ReadString('\n'); err != nil {
		return nil, "", errors.Join(errors.New("it gave no address"), process.Wait())
	}
	return process, strings.TrimSpace(address), nil
}

// rivalCrowd counts what a rival's bots send and hear.
type rivalCrowd struct {
	inputs, messages, payloadBytes, dropped atomic.Int64

	since   time.Time
	running sync.WaitGroup
}

// add has a bot play until ctx ends.
func (c *rivalCrowd) add(ctx context.Context, bot rivalBot, period time.Duration) {
	context.AfterFunc(ctx, func() { _ = bot.Close() })
	c.running.Go(func() {
		for size, err := bot.hear(); err == nil; size, err = bot.hear() {
			c.messages.Add(1)
			c.payloadBytes.Add(int64(size))
		}
		c.dropped.Add(1)
	})
	c.running.Go(func() {
		time.Sleep(rand.N(period))
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for bot.act() == nil {
			c.inputs.Add(1)
			<-ticker.C
		}
	})
}

// window returns the counts since it was last called.
func (c *rivalCrowd) window() load.Window {
	w := load.Window{Length: time.Since(c.since), Inputs: c.inputs.Swap(0), Messages: c.messages.Swap(0), PayloadBytes: c.payloadBytes.Swap(0)}
	c.since = time.Now()
	return w
}
