package bench

import (
	"context"
	"fmt"

	"github.com/douki/douki/internal/config/parser"
)

func (s *session) world(ctx context.Context) error {
	c := worldConfig(wPlayers, wPlayers)
	plain, naive := douki("douki_world", 1, wPlayers, c), baseline("naive_world", 1, wPlayers, c)
	socket, udp := byWebSocket(douki("douki_world_ws", 1, wPlayers, c), wTickRate), douki("douki_world_udp", 1, wPlayers, c)
	udp.plan.UDP = true
	plain.tickRate, naive.tickRate, udp.tickRate = wTickRate, wTickRate, wTickRate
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
		sides = append(sides, socket)
	}
	if s.wants("world_vs_naive") {
		sides = append(sides, plain, naive)
	}
	if len(sides) == 0 {
		return nil
	}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("W: %d moving players on %d×%[2]d cells at %d ticks a second", wPlayers, wCellsAcross, wTickRate), sides)
	s.printDelays(sides)
	s.recordPair("world_vs_naive", cpuRatio, plain, naive)
	s.recordPair("udp_vs_colyseus", cpuRatio, udp, rival)
	s.recordPair("ws_vs_colyseus", cpuRatio, socket, rival)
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
