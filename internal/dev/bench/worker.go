package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/douki/douki/internal/dev/ranked"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

// worker measures the ranked example's referee, as a process of its own.
func (s *session) worker(ctx context.Context) error {
	if !s.wants("worker") {
		return nil
	}
	const matches = 150
	host, err := s.lab.server(ctx, false)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "douki-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	node, err := ranked.Worker(ctx, scratch, host.Server)
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _, _ = node.Process.Kill(), node.Wait() }()

	duels := douki("duels", matches, 2, `{"preset": "moba", "tick_rate": 30, "max_players": 2, "referee": "duel", "version": "1",
		"lockstep": {"late_turns": 60, "kick_turns": 120}}`)
	var perCore report.Series
	for range s.Rounds {
		_, err := s.play(ctx, duels, func(host *server, _ *load.Crowd) error {
			began := time.Now()
			before, err1 := cpuTime(node.Process.Pid)
			err2 := pause(ctx, s.Window)
			after, err3 := cpuTime(node.Process.Pid)
			perCore = append(perCore, matches*float64(time.Since(began))/float64(after-before))
			return errors.Join(err1, err2, err3, host.checkReferees(ctx))
		})
		if err != nil {
			return err
		}
	}
	s.printTable(fmt.Sprintf("One TypeScript worker, judging %d duels at 30 turns a second", matches),
		report.Table{{"Measure", "Value"}, {"Matches for a core", perCore}})
	return nil
}
