// Package bench measures Douki beside its alternatives. docs/performance.md gives the method.
// It needs Linux, whose clocks and affinity masks it uses.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/dev/report"
)

// Options say what to measure, and for how long.
type Options struct {
	// Only picks some of Names. Empty means all.
	Only []string
	// Rounds is how often each side of a pair has its turn.
	Rounds int
	// Window is how long each of those is measured.
	Window time.Duration
	// Profiles, if set, is a folder for CPU profiles, taken in windows of their own.
	Profiles string
	// Chart, if set, is where the SVG goes.
	Chart string
	// Out gets the results, and Progress a line for each step.
	Out, Progress io.Writer
}

// closeRounds multiplies the rounds of the figures whose margin is smaller than a machine's noise.
const closeRounds = 3

// target is the most that a figure may be. With a limit of 0, the figure is only printed.
type target struct {
	name  string
	limit float64
}

var targets = []target{
	{"lockstep_vs_floor", 1.1}, {"lockstep_bytes", 0.12}, {"referee_cost", 1.15},
	{"world_vs_naive", 0.45}, {"world_bytes", 0.44}, {"world_encode", 0.06}, {"world_filtered", 0.2}, {"world_growth", 12},
	{"state_bytes", 0.5}, {"state_encode", 0.1},
	{"crowd_events", 1.3}, {"durable_world_cost", 1.15}, {"save_growth", 2}, {"sight_cost", 1.5}, {"record_cost", 1.1}, {"chase_growth", 12}, {"queue_growth", 1.5},
	{"ws_vs_colyseus", 0.33}, {"ws_vs_relay", 0.25}, {"durable_cost_udp", 1.25},
	{"udp_vs_colyseus", 0.17}, {"udp_vs_relay", 0.15}, {"udp_vs_bare", 1.5}, {"strict_wait_udp", 0.06}, {"durable_late", 1.15},
	{"snapshot_cost", 1.5}, {"path_length", 1.03}, {"path_vs_recast", 1}, {"bodies_vs_rapier", 0.5},
	{"rules_vs_colyseus", 0.6}, {"rules_vs_colyseus_csharp", 0}, {"rules_vs_colyseus_socket", 0}, {"worker_late", 1.15}, {"worker_late_csharp", 0},
}

// Names lists what can be measured: the figures, and then what is only reported.
func Names() (names []string) {
	for _, t := range targets {
		names = append(names, t.name)
	}
	return append(names, "webtransport", "worker", "memory")
}

// session is one run.
type session struct {
	Options
	lab     lab
	figures map[string]report.Series
	repeats int
	losses  []error // Douki's, which fail the run once all is printed.
}

// Run prints tables, and then a line for each figure. It fails if Douki loses an input or a client.
// A figure that misses its target is named, and is no error.
func Run(ctx context.Context, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	s := &session{Options: options, figures: map[string]report.Series{}, lab: lab{progress: options.Progress}}
	defer s.lab.close()
	s.printf("%s\n%d rounds of %v. A cell is the median, with the least and the most in brackets.\n", describeMachine(), s.Rounds, s.Window)
	for _, part := range []func(context.Context) error{s.encoding, s.growth, s.chase, s.pathLength, s.geometry, s.snapshots, s.lockstep, s.strict, s.world, s.sight, s.recordCost, s.crowd, s.durableWorld, s.saveGrowth, s.worker, s.rules, s.queue, s.memory} {
		if err := cmp.Or(part(ctx), ctx.Err()); err != nil {
			s.printFigures()                      // Those so far took minutes.
			err = cmp.Or(context.Cause(ctx), err) // An interruption explains whatever else failed.
			return errors.Join(append(s.losses, err)...)
		}
	}
	s.printFigures()
	return errors.Join(append(s.losses, s.writeChart())...)
}

func (o Options) check() error {
	for _, name := range o.Only {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("%q is not measured here; choose from %s", name, strings.Join(Names(), ", "))
		}
	}
	if o.Rounds < 1 || o.Window < time.Second {
		return fmt.Errorf("%d rounds of %v measure nothing; ask for at least 1 round of 1s", o.Rounds, o.Window)
	}
	return nil
}

func (s *session) wants(names ...string) bool {
	return len(s.Only) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Only, name) })
}

func (s *session) record(name string, ratios report.Series) {
	if s.wants(name) {
		s.figures[name] = ratios
	}
}

// recordPair records a figure of two sides, which have been measured if it is wanted.
func (s *session) recordPair(name string, ratio func(d, other *side) report.Series, d, other *side) {
	if s.wants(name) {
		s.figures[name] = ratio(d, other)
	}
}

// alternate gives each of count sides one turn in each round. Every other round runs backwards,
// so that a drift in the machine's speed favours nobody.
func alternate(rounds, count int, turn func(round, side int) error) error {
	for round := range rounds {
		for side := range count {
			if round%2 == 1 {
				side = count - 1 - side
			}
			if err := turn(round, side); err != nil {
				return err
			}
		}
	}
	return nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
