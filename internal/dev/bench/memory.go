package bench

import (
	"context"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

const kibibyte = 1024

// memory tells a match's share from a player's by filling as many matches with few players, and then with many.
// The floor keeps next to nothing of its own, so its row is Nakama's share.
func (s *session) memory(ctx context.Context) error {
	if !s.wants("memory") {
		return nil
	}
	const few, smallWorlds = 2, 100
	lockstep := func(players int) string { return lockstepConfig(config.Optimistic, players, false) }
	t := report.Table{{"Side", "A match without its players", "A player", "A full match"}}
	for _, pair := range [][2]*side{
		{douki("douki", lMatches, few, lockstep(few)), douki("douki", lMatches, lPlayers, lockstep(lPlayers))},
		{baseline("floor", lMatches, few, lockstep(few)), baseline("floor", lMatches, lPlayers, lockstep(lPlayers))},
		{douki("douki_world", smallWorlds, few, worldConfig(wPlayers, few)), douki("douki_world", 1, wPlayers, worldConfig(wPlayers, wPlayers))},
	} {
		small, err := s.weighMatch(ctx, pair[0])
		if err != nil {
			return err
		}
		full, err := s.weighMatch(ctx, pair[1])
		if err != nil {
			return err
		}
		player := (full - small) / float64(pair[1].plan.Players-few)
		t.Add(pair[0].name, small-few*player, player, full)
	}
	s.printTable("Memory: KiB of live heap and stacks in the server, Nakama's sockets included, seconds after the start", t)
	return nil
}

// weighMatch gives the KiB that the server gains for each of a side's matches.
func (s *session) weighMatch(ctx context.Context, d *side) (float64, error) {
	s.step("memory: %s, %d matches of %d", d.name, d.plan.Matches, d.plan.Players)
	host, err := s.lab.server(ctx, false)
	if err != nil {
		return 0, err
	}
	// What earlier matches left behind would be freed between the two readings.
	host.Kill()
	if err := host.Restart(ctx); err != nil {
		return 0, err
	}
	if _, err := host.users.SignIn(ctx, d.plan.Matches*d.plan.Players, nil); err != nil {
		return 0, err
	}
	before, err := ask[float64](ctx, host, "bench_memory", "")
	if err != nil {
		return 0, err
	}
	var during float64
	outcome, err := s.play(ctx, d, func(*server, *load.Crowd) (err error) {
		during, err = ask[float64](ctx, host, "bench_memory", "")
		return err
	})
	s.noteLosses(d, outcome)
	return (during - before) / float64(d.plan.Matches) / kibibyte, err
}
