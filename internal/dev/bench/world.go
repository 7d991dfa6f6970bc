package bench

import (
	"context"
	"fmt"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/report"
)

func (s *session) world(ctx context.Context) error {
	if !s.wants("world_vs_naive", "udp_vs_colyseus", "ws_vs_colyseus") {
		return nil
	}
	c := worldConfig(wPlayers, wPlayers)
	ours, naive := douki("douki_world", 1, wPlayers, c), baseline("naive_world", 1, wPlayers, c)
	guarded, udp := douki("douki_world_flood_guard", 1, wPlayers, c), douki("douki_world_udp", 1, wPlayers, c)
	guarded.guarded, udp.plan.UDP = true, true
	ours.tickRate, naive.tickRate, guarded.tickRate, udp.tickRate = wTickRate, wTickRate, wTickRate, wTickRate
	ws := byWebSocket(douki("douki_world_ws", 1, wPlayers, c), wTickRate)
	var sides []*side
	var rival *side
	if s.wants("udp_vs_colyseus") {
		sides = append(sides, udp)
	}
	if s.wants("udp_vs_colyseus", "ws_vs_colyseus") {
		w, err := parser.BuiltinPresets().Parse([]byte(c))
		if err != nil {
			return err
		}
		colyseus, err := s.lab.colyseus(ctx)
		if err != nil {
			return err
		}
		rival = colyseus.side(w)
		sides = append(sides, rival)
	}
	if s.wants("ws_vs_colyseus") {
		sides = append(sides, ws)
	}
	if s.wants("world_vs_naive", "flood_guard") {
		sides = append(sides, ours)
	}
	if s.wants("world_vs_naive") {
		sides = append(sides, naive)
	}
	if s.wants("flood_guard") {
		sides = append(sides, guarded)
	}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("W: %d moving players on %d×%[2]d cells at %d ticks a second", wPlayers, wCellsAcross, wTickRate), sides)
	s.printDelays(sides)
	if naive.trials != nil {
		s.record("world_vs_naive", cpuRatio(ours, naive))
	}
	if udp.trials != nil {
		s.record("udp_vs_colyseus", cpuRatio(udp, rival))
	}
	if ws.trials != nil {
		s.record("ws_vs_colyseus", cpuRatio(ws, rival))
	}
	if rival != nil {
		t := report.Table{{"Side", "CPU / the Colyseus server's"}}
		for _, d := range sides {
			if !d.baseline {
				t.Add(d.name, cpuRatio(d, rival))
			}
		}
		s.printTable("W beside a whole Colyseus server", t)
	}
	return nil
}

// crowd puts everyone in one cell, where every event has the most hearers.
func (s *session) crowd(ctx context.Context) error {
	if !s.wants("crowd_events") {
		return nil
	}
	const players = 300
	c := fmt.Sprintf(`{"preset": "mmo", "tick_rate": %d, "min_players": %d, "max_players": %[2]d,
		"world": {"authority": "client", "cell_size": %d, "bounds": [0, 0, %d, %[4]d]}}`, wTickRate, players, wCellSize, wCellSize-1)
	quiet, emoting := douki("douki_crowd", 1, players, c), douki("douki_crowd_events", 1, players, c)
	quiet.tickRate, emoting.tickRate, emoting.plan.EventTicks = wTickRate, wTickRate, wTickRate
	if err := s.compare(ctx, quiet, emoting); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("%d walkers in one cell, without and with an event a second from each", players), []*side{quiet, emoting})
	s.record("crowd_events", cpuRatio(emoting, quiet))
	return nil
}
