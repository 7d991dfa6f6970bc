package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/report"
)

const (
	// maxBots keeps the search within the usual limits on open files and ports.
	maxBots = 8000
	// attempts is how many windows a number of players gets, since one stall of the machine spoils a window.
	attempts = 2
	// saturated is the share of its cores at which a process counts as having none to spare.
	saturated = 0.85
)

// workload can be had in any multiple of step players.
type workload struct {
	name                  string
	tickRate, start, step int
	sized                 func(players int) *side
}

var workloads = []workload{
	{"L", lTickRate, lMatches * lPlayers, 20 * lPlayers, func(players int) *side {
		return douki("L", players/lPlayers, lPlayers, lockstepConfig(config.Optimistic, lPlayers, false))
	}},
	{"L by UDP", lTickRate, 3 * lMatches * lPlayers, 50 * lPlayers, func(players int) *side {
		d := douki("L by UDP", players/lPlayers, lPlayers, lockstepConfig(config.Optimistic, lPlayers, false))
		d.plan.UDP = true
		return d
	}},
	{"W", wTickRate, 2 * wPlayers, wPlayers, func(players int) *side {
		matches := (players + wPlayers - 1) / wPlayers
		return douki("W", matches, players/matches, worldConfig(players/matches, players/matches))
	}},
}

// capacity gives the server one core, and the bots the others. It overloads the server on purpose,
// so a loss here ends the search and does not fail the run.
func (s *session) capacity(ctx context.Context) (err error) {
	if !s.wants("capacity") {
		return nil
	}
	host, err := s.lab.server(ctx, false)
	if err != nil {
		return err
	}
	all, first, others, err := splitCores()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pin(os.Getpid(), all)) }()
	if err := errors.Join(pin(host.PID(), first), pin(host.Postgres().PID(), others), pin(os.Getpid(), others)); err != nil {
		return err
	}
	runtime.SetDefaultGOMAXPROCS()
	if _, err := ask[int](ctx, host, "bench_cores", ""); err != nil {
		return err
	}
	for _, w := range workloads {
		if err := s.findCapacity(ctx, w, others.Count()); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) findCapacity(ctx context.Context, w workload, botCores int) error {
	t := report.Table{{"Players", "Server, cores", "Bots, cores", "Inputs/s", "p99 lateness, ms", "p99 latency, ms", "Verdict"}}
	limit := fmt.Sprintf("the search stops at %d", maxBots)
	most, err := search(w.start, w.step, maxBots, func(players int) (bool, error) {
		for range attempts {
			d := w.sized(players)
			d.tickRate = w.tickRate
			result, err := s.try(ctx, d)
			if ctx.Err() != nil {
				return false, err
			}
			verdict := judge(d, result, err)
			s.step("capacity: %s with %d players: %s", w.name, players, verdict)
			if err != nil {
				t.Add(players, "", "", "", "", "", verdict)
				limit = "more could not be seated"
				continue
			}
			t.Add(players, result.server, result.generator, result.PerSecond(result.Inputs), result.Lateness.P99, result.Latency.P99, verdict)
			if verdict == holds {
				return true, nil
			}
			limit = blame(result.usage, botCores)
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	s.printTable(fmt.Sprintf("Capacity for %s: the server on one core, the bots on %d more", w.name, botCores), t)
	s.printf("\nOne core holds %d players of %s, to within %d; %s.\n", most, w.name, w.step, limit)
	return nil
}

const holds = "holds"

func judge(d *side, t trial, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case t.Lost+t.Dropped > 0:
		return fmt.Sprintf("lost %d inputs and %d clients", t.Lost, t.Dropped)
	}
	return cmp.Or(d.fault(t), holds)
}

func blame(u usage, botCores int) string {
	switch bots, server := u.generator >= saturated*float64(botCores), u.server >= saturated; {
	case bots && server:
		return "beyond that both the server and the bots were out of CPU, so this is a lower bound"
	case bots:
		return "the bots were the limit, so this is a lower bound"
	case server:
		return "the server's core was the limit"
	}
	return "neither side was out of CPU on average, so bursts or other work on the machine were the limit"
}

// search finds the greatest multiple of step, up to most, that passes: by doubling from start, and then by halving the gap.
func search(start, step, most int, passes func(int) (bool, error)) (int, error) {
	low, high := 0, most+step // What passed, and what did not.
	for next := start; high-low > step; {
		ok, err := passes(next)
		if err != nil {
			return 0, err
		}
		if ok {
			low = next
		} else {
			high = next
		}
		if next = (low + high) / 2 / step * step; high > most {
			next = min(2*low, most)
		}
	}
	return low, nil
}
