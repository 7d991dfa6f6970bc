package bench

import "github.com/douki/douki/internal/dev/report"

func serverCPU(t trial) float64   { return t.server }
func postgresCPU(t trial) float64 { return t.postgres }
func meanLatency(t trial) float64 { return t.Latency.Mean }
func p99Latency(t trial) float64  { return t.Latency.P99 }

// printSides shows that the sides met the same load, and what each made of it.
func (s *session) printSides(title string, sides []*side) {
	t := report.Table{{"Side", "Server, cores", "Bots, cores", "Inputs/s", "Delivered/s", "Messages/s", "Payload B/s a client", "Socket B/s a client", "Clients lost"}}
	for _, d := range sides {
		rate := func(count func(trial) int64, among int) float64 {
			return d.series(func(t trial) float64 { return t.PerSecond(count(t)) }).Median() / float64(among)
		}
		clients, dropped := d.plan.Matches*d.plan.Players, 0
		for _, t := range d.trials {
			dropped += t.Dropped
		}
		t.Add(d.name, d.series(serverCPU), d.series(func(t trial) float64 { return t.generator }).Median(),
			rate(func(t trial) int64 { return t.Inputs }, 1),
			rate(func(t trial) int64 { return t.Delivered }, 1),
			rate(func(t trial) int64 { return t.Messages }, 1),
			rate(func(t trial) int64 { return t.PayloadBytes }, clients),
			rate(func(t trial) int64 { return t.BytesIn }, clients), dropped)
	}
	s.printTable(title, t)
	for _, d := range sides {
		for round, t := range d.trials {
			if fault := d.fault(t); fault != "" {
				s.printf("\nWarning: %s fell behind in round %d (%s), so its CPU reads low there. Is the machine idle?\n", d.name, round+1, fault)
			}
		}
	}
}

// printDelays leaves out the baselines, since neither the floor nor a relay returns an input to its sender.
func (s *session) printDelays(sides []*side) {
	t := report.Table{{"Side", "Mean latency, ms", "p99 latency, ms", "p99 lateness, ms", "PostgreSQL, cores"}}
	for _, d := range sides {
		if !d.baseline {
			t.Add(d.name, d.series(meanLatency), d.series(p99Latency),
				d.series(func(t trial) float64 { return t.Lateness.P99 }), d.series(postgresCPU))
		}
	}
	s.printTable("Latency is from an input to its return; lateness is how far behind its schedule a turn or a tick came.", t)
}
