package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

const (
	// warmUp lets the joins' presence events and label updates pass, and UDP take over, before a window opens.
	warmUp = 1500 * time.Millisecond
	// jitWarmUp lets Node and .NET compile most of what they will.
	jitWarmUp = 5 * time.Second
	// profileLength is within the 10 s that Nakama gives an HTTP call.
	profileLength = 8 * time.Second
	// fullLoad is the share of the planned inputs that the bots must have sent.
	fullLoad = 0.98
	// rivalLoad is the share of the ticks that a rival must have sent. A window can be one tick short.
	rivalLoad = 0.95
	// maxRepeats is how many windows of a run are measured again for having fallen behind. Any more stand, with a warning.
	maxRepeats = 15
)

// usage is CPU seconds a second.
type usage struct{ server, worker, postgres, generator float64 }

// watch measures a server's process, and this one, during a wait.
func watch(pid int, wait func() error) (usage, error) {
	generator, err1 := cpuTime(os.Getpid())
	server, err2 := cpuTime(pid)
	began := time.Now()
	err3 := wait()
	serverAfter, err4 := cpuTime(pid)
	generatorAfter, err5 := cpuTime(os.Getpid())
	length := float64(time.Since(began))
	return usage{server: float64(serverAfter-server) / length, generator: float64(generatorAfter-generator) / length}, errors.Join(err1, err2, err3, err4, err5)
}

func (s *server) watch(wait func() error) (usage, error) {
	database := s.Postgres().PID()
	before, began := readChildrenTime(database), time.Now()
	used, err := watch(s.PID(), wait)
	used.postgres = float64(readChildrenTime(database).since(before)) / float64(time.Since(began))
	return used, err
}

// side is one way to serve a workload, and how it did.
type side struct {
	name     string
	plan     load.Plan
	baseline bool // What it loses is reported, and fails nothing.
	guarded  bool
	rival    *rival // Nil for a side that runs in Nakama.
	worker   int    // The process that runs its rules, if any, whose CPU counts as the server's.
	tickRate int    // 0 for a side that is not meant to keep a pace.
	jit      bool   // Its code is compiled as it runs, so it warms up for longer.
	trials   []trial
}

func (d *side) warmUp(ctx context.Context) error {
	if d.jit {
		return pause(ctx, jitWarmUp)
	}
	return pause(ctx, warmUp)
}

// fault says how a trial fell behind, or is empty. One that did has done less work, which would flatter its CPU.
func (d *side) fault(t trial) string {
	planned := float64(d.plan.Matches * d.plan.Players * d.tickRate)
	switch {
	case d.tickRate > 0 && t.Lateness.P99 >= 1000/float64(d.tickRate):
		return "over a tick late"
	case t.PerSecond(t.Inputs) < fullLoad*planned:
		return "too few inputs sent"
	case d.rival != nil && t.PerSecond(t.Messages) < rivalLoad*planned:
		return "too few messages heard"
	case d.plan.WantsDatagrams() && t.OnUDP < d.plan.Matches*d.plan.Players:
		return "not everyone on datagrams"
	case d.plan.WebSocket && t.OnUDP+t.OnWebSocket < d.plan.Matches*d.plan.Players:
		return "not everyone on Douki's socket"
	}
	return ""
}

// trial is one window of one side.
type trial struct {
	usage
	load.Window
	load.Outcome
}

func (d *side) series(measure func(trial) float64) report.Series {
	return report.SeriesOf(d.trials, measure)
}

// play gives a settled server a new crowd, and runs during once it is warm.
func (s *session) play(ctx context.Context, d *side, during func(*server, *load.Crowd) error) (load.Outcome, error) {
	host, err := s.lab.server(ctx, d.guarded)
	if err != nil {
		return load.Outcome{}, err
	}
	host.drops.Store(0)
	outcome, err := host.play(ctx, d, during)
	if err = errors.Join(err, host.settle(ctx)); err != nil {
		return outcome, fmt.Errorf("%s: %w", d.name, err)
	}
	return outcome, nil
}

func (s *server) play(ctx context.Context, d *side, during func(*server, *load.Crowd) error) (load.Outcome, error) {
	crowd, err := load.Start(ctx, s.users, d.plan)
	if err != nil {
		return load.Outcome{}, err
	}
	defer crowd.Close()
	if err = d.warmUp(ctx); err == nil {
		err = during(s, crowd)
	}
	if d.baseline {
		return crowd.Outcome(), err
	}
	outcome := crowd.Drain(ctx)
	if drops := int(s.drops.Load()); drops > outcome.Lost {
		outcome.Lost, outcome.Cause = drops, "a match's input queue overflowed"
	}
	return outcome, err
}

func (s *session) try(ctx context.Context, d *side) (t trial, err error) {
	if d.rival != nil {
		return s.tryRival(ctx, d)
	}
	t.Outcome, err = s.play(ctx, d, func(host *server, crowd *load.Crowd) (err error) {
		window := func() error {
			crowd.Window()
			defer func() { t.Window = crowd.Window() }()
			return pause(ctx, s.Window)
		}
		var worker usage
		t.usage, err = host.watch(func() (err error) {
			if d.worker == 0 {
				return window()
			}
			worker, err = watch(d.worker, window)
			return err
		})
		t.server, t.worker = t.server+worker.server, worker.server
		return errors.Join(err, host.checkReferees(ctx))
	})
	return t, err
}

// measure alternates the sides, and leaves their trials in them.
func (s *session) measure(ctx context.Context, rounds int, sides ...*side) error {
	return alternate(rounds, len(sides), func(round, i int) error {
		return s.addTrial(ctx, sides[i], fmt.Sprintf("round %d of %d", round+1, rounds))
	})
}

// compare measures the sides, and profiles them if that was asked for.
func (s *session) compare(ctx context.Context, sides ...*side) error {
	err := s.measure(ctx, s.Rounds, sides...)
	for i := 0; err == nil && s.Profiles != "" && i < len(sides); i++ {
		err = s.profile(ctx, sides[i])
	}
	return err
}

// addTrial gives a side that fell behind a second window, since a stall of the machine is the usual cause.
func (s *session) addTrial(ctx context.Context, d *side, round string) error {
	for first := true; ; first = false {
		t, err := s.try(ctx, d)
		if err != nil {
			return err
		}
		s.noteLosses(d, t.Outcome)
		s.step("%s: %s used %.3f cores %s", round, d.name, t.server, d.fault(t))
		if d.fault(t) == "" || !first || s.repeats == maxRepeats {
			d.trials = append(d.trials, t)
			return nil
		}
		s.repeats++
	}
}

func (s *session) noteLosses(d *side, o load.Outcome) {
	if !d.baseline && o.Lost+o.Dropped > 0 {
		s.losses = append(s.losses, fmt.Errorf("%s lost %d of %d inputs and %d clients. %s", d.name, o.Lost, o.Sent, o.Dropped, o.Cause))
	}
}

func (s *session) profile(ctx context.Context, d *side) error {
	if d.plan.RelayRate > 0 || d.rival != nil {
		return nil // These run none of our code.
	}
	_, err := s.play(ctx, d, func(host *server, _ *load.Crowd) error {
		profile, err := ask[[]byte](ctx, host, "bench_profile", profileLength.String())
		if err != nil {
			return err
		}
		path := filepath.Join(s.Profiles, d.name+".prof")
		s.step("The profile of %s is in %s", d.name, path)
		return save(path, profile)
	})
	return err
}
