package bench

import (
	"context"
	"fmt"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/report"
)

func (s *session) strict(ctx context.Context) error {
	if !s.wants("strict_wait_udp") {
		return nil
	}
	const matches, players = 20, 2
	c := lockstepConfig(config.Strict, players, false)
	plain, udp := baseline("plain_strict", matches, players, c), douki("douki_strict_udp", matches, players, c)
	plain.plan.Straggle, udp.plan.Straggle, udp.plan.UDP = true, true, true
	ws := douki("douki_strict_ws", matches, players, c)
	ws.plan.Straggle, ws.plan.WebSocket = true, true
	sides := []*side{plain, udp, ws}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	t := report.Table{{"Side", "Mean wait, ms", "p99 wait, ms", "Turns a round", "Server, cores"}}
	for _, d := range sides {
		t.Add(d.name, d.series(meanLatency), d.series(p99Latency),
			d.series(func(t trial) float64 { return float64(t.Latency.Count) }).Median(), d.series(serverCPU))
	}
	s.printTable(fmt.Sprintf("From the last input of an overdue turn to that turn: %d strict matches at %d turns a second", matches, lTickRate), t)
	s.record("strict_wait_udp", udp.series(meanLatency).Over(plain.series(meanLatency)))
	return nil
}
