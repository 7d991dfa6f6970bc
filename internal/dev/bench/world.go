package bench

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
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

// recordCost counts PostgreSQL's CPU with the server's, on both sides, since that is where a recording goes.
func (s *session) recordCost(ctx context.Context) error {
	if !s.wants("record_cost") {
		return nil
	}
	c := worldConfig(wPlayers, wPlayers)
	plain, recorded := douki("douki_world", 1, wPlayers, c), douki("douki_world_recorded", 1, wPlayers, strings.Replace(c, `"world": {`, `"world": {"record": true, `, 1))
	plain.tickRate, recorded.tickRate = wTickRate, wTickRate
	if err := cmp.Or(s.measure(ctx, (closeRounds-1)*s.Rounds, plain, recorded), s.compare(ctx, plain, recorded)); err != nil {
		return err
	}
	s.printSides("W, without and with a recording", []*side{plain, recorded})
	var ratios report.Series
	for i, t := range recorded.trials {
		ratios = append(ratios, (t.server+t.postgres)/(plain.trials[i].server+plain.trials[i].postgres))
	}
	s.record("record_cost", ratios)

	var perTick float64
	_, err := s.play(ctx, recorded, func(host *server, _ *load.Crowd) (err error) {
		perTick, err = recordedBytesPerTick(ctx, host.DatabaseURL(), s.Window)
		return err
	})
	t := report.Table{{"Measure", "Value"}}
	t.Add("MB an hour", perTick*wTickRate*time.Hour.Seconds()/(1<<20))
	t.Add("PostgreSQL's cores, without", plain.series(postgresCPU))
	t.Add("PostgreSQL's cores, with", recorded.series(postgresCPU))
	s.printTable("W's recording", t)
	return err
}

// recordedBytesPerTick leaves out the stretches from before it, in which the players came. It waits long enough for a few keyframes.
func recordedBytesPerTick(ctx context.Context, databaseURL string, window time.Duration) (bytes float64, _ error) {
	const query = `
SELECT sum(octet_length(frames))::float8 / sum(last_tick - first_tick + 1) FROM douki_stretches
WHERE made_at > now() - make_interval(secs => $1) AND octet_length(frames) > 0`
	const leastWindow, saveGap = 15 * time.Second, 5 * time.Second
	db, err := sql.Open("pgx", databaseURL)
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	window = max(window, leastWindow)
	if err = pause(ctx, saveGap+window); err == nil {
		err = db.QueryRowContext(ctx, query, window.Seconds()).Scan(&bytes)
	}
	return bytes, err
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
