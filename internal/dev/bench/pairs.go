package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

// lockstepSides are the ways to serve L.
type lockstepSides struct{ plain, floor, relay, durable, refereed, guarded, idle, udp *side }

func newLockstepSides() lockstepSides {
	c := lockstepConfig(config.Optimistic, lPlayers, false)
	l := lockstepSides{
		plain:   douki("douki", lMatches, lPlayers, c),
		floor:   baseline("floor", lMatches, lPlayers, c),
		relay:   &side{name: "relayed", baseline: true, plan: load.Plan{Matches: lMatches, Players: lPlayers, RelayRate: lTickRate}},
		durable: douki("douki_durable", lMatches, lPlayers, lockstepConfig(config.Optimistic, lPlayers, true)),
		guarded: douki("douki_flood_guard", lMatches, lPlayers, c),
		idle:    douki("douki_one_in_five", lMatches, lPlayers, c),
		udp:     douki("douki_udp", lMatches, lPlayers, c),
	}
	l.refereed = douki("douki_refereed", lMatches, lPlayers, strings.Replace(c, "{", `{"referee": "counter", `, 1))
	l.guarded.guarded, l.idle.plan.IdleTicks, l.udp.plan.UDP = true, 4, true
	for _, d := range []*side{l.plain, l.floor, l.durable, l.refereed, l.guarded, l.idle, l.udp} {
		d.tickRate = lTickRate
	}
	return l
}

func (s *session) lockstep(ctx context.Context) error {
	l := newLockstepSides()
	var sides []*side
	include := func(d *side, names ...string) {
		if s.wants(names...) {
			sides = append(sides, d)
		}
	}
	// The sides of the closest pairs are neighbours in time.
	include(l.udp, "udp")
	include(l.floor, "lockstep_vs_floor", "udp")
	include(l.plain, "lockstep_vs_floor", "lockstep_vs_relay", "lockstep_bytes", "durable_cost", "referee_cost", "flood_guard", "idle", "udp")
	include(l.refereed, "referee_cost")
	include(l.durable, "durable_cost")
	include(l.guarded, "flood_guard")
	include(l.relay, "lockstep_vs_relay", "lockstep_bytes")
	include(l.idle, "idle")
	if len(sides) == 0 {
		return nil
	}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("L: %d optimistic matches of %d players at %d turns a second, with %d bytes a turn from each",
		lMatches, lPlayers, lTickRate, load.OpBytes), sides)
	s.printDelays(sides)
	s.recordLockstep(l)
	s.printLockstepExtras(l)
	return s.refineFloor(ctx)
}

// refineFloor gives Douki and the floor their further rounds, without the other sides.
func (s *session) refineFloor(ctx context.Context) error {
	if !s.wants("lockstep_vs_floor") {
		return nil
	}
	l, rounds := newLockstepSides(), (closeRounds-1)*s.Rounds
	if err := s.measure(ctx, rounds, l.plain, l.floor); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("L: %d more rounds beside the floor", rounds), []*side{l.floor, l.plain})
	s.record("lockstep_vs_floor", append(s.figures["lockstep_vs_floor"], cpuRatio(l.plain, l.floor)...))
	return nil
}

func cpuRatio(d, other *side) report.Series { return d.series(serverCPU).Over(other.series(serverCPU)) }

func cpuPerDelivery(d, other *side) report.Series {
	cpu := func(t trial) float64 { return t.server / t.PerSecond(t.Delivered) }
	return d.series(cpu).Over(other.series(cpu))
}

func (s *session) recordLockstep(l lockstepSides) {
	if l.floor.trials != nil {
		s.record("lockstep_vs_floor", cpuRatio(l.plain, l.floor))
	}
	if l.relay.trials != nil {
		// A relay that falls behind delivers less, so both its figures go by what was delivered.
		bytes := func(t trial) float64 { return float64(t.BytesIn) / float64(t.Delivered) }
		s.record("lockstep_vs_relay", cpuPerDelivery(l.plain, l.relay))
		s.record("lockstep_bytes", l.plain.series(bytes).Over(l.relay.series(bytes)))
	}
	if l.refereed.trials != nil {
		s.record("referee_cost", cpuRatio(l.refereed, l.plain))
	}
	if l.durable.trials != nil {
		s.record("durable_cost", cpuRatio(l.durable, l.plain))
	}
}

func (s *session) printLockstepExtras(l lockstepSides) {
	t := report.Table{{"Measure", "Value"}}
	for _, d := range []*side{l.floor, l.udp} {
		if d.trials != nil && l.relay.trials != nil {
			t.Add(d.name+": CPU for a delivered input / the relay's", cpuPerDelivery(d, l.relay))
		}
	}
	if l.durable.trials != nil {
		t.Add("Durable: PostgreSQL's cores", l.durable.series(postgresCPU))
		t.Add("Durable: added mean latency, ms", l.durable.series(meanLatency).Minus(l.plain.series(meanLatency)))
	}
	if l.guarded.trials != nil {
		perInput := func(t trial) float64 { return 1e6 * t.server / t.PerSecond(t.Inputs) }
		t.Add("Flood guard: CPU / that without", cpuRatio(l.guarded, l.plain))
		t.Add("Flood guard: added CPU for an input, µs", l.guarded.series(perInput).Minus(l.plain.series(perInput)))
	}
	if l.idle.trials != nil {
		t.Add("One input in five: CPU / that with all", cpuRatio(l.idle, l.plain))
	}
	if l.udp.trials != nil {
		t.Add("UDP: CPU / that by WebSocket", cpuRatio(l.udp, l.plain))
		t.Add("UDP: CPU / the floor's", cpuRatio(l.udp, l.floor))
		t.Add("UDP: clients on that path at the end", l.udp.series(func(t trial) float64 { return float64(t.OnUDP) }))
	}
	if len(t) > 1 {
		s.printTable("Beside L", t)
	}
}

func (s *session) strict(ctx context.Context) error {
	if !s.wants("strict_wait") {
		return nil
	}
	const matches, players = 20, 2
	c := lockstepConfig(config.Strict, players, false)
	ours, plain := douki("douki_strict", matches, players, c), baseline("plain_strict", matches, players, c)
	ours.plan.Straggle, plain.plan.Straggle = true, true
	if err := s.compare(ctx, ours, plain); err != nil {
		return err
	}
	t := report.Table{{"Side", "Mean wait, ms", "p99 wait, ms", "Turns a round", "Server, cores"}}
	for _, d := range []*side{ours, plain} {
		t.Add(d.name, d.series(meanLatency), d.series(func(t trial) float64 { return t.Latency.P99 }),
			d.series(func(t trial) float64 { return float64(t.Latency.Count) }).Median(), d.series(serverCPU))
	}
	s.printTable(fmt.Sprintf("From the last input of an overdue turn to that turn: %d strict matches at %d turns a second", matches, lTickRate), t)
	s.record("strict_wait", ours.series(meanLatency).Over(plain.series(meanLatency)))
	return nil
}

func (s *session) world(ctx context.Context) error {
	if !s.wants("world_vs_naive") {
		return nil
	}
	c := worldConfig(wPlayers, wPlayers)
	ours, naive, guarded := douki("douki_world", 1, wPlayers, c), baseline("naive_world", 1, wPlayers, c), douki("douki_world_flood_guard", 1, wPlayers, c)
	guarded.guarded = true
	ours.tickRate, naive.tickRate, guarded.tickRate = wTickRate, wTickRate, wTickRate
	sides := []*side{naive, ours}
	if s.wants("flood_guard") {
		sides = append(sides, guarded)
	}
	if err := s.compare(ctx, sides...); err != nil {
		return err
	}
	s.printSides(fmt.Sprintf("W: %d moving players on %d×%[2]d cells at %d ticks a second", wPlayers, wCellsAcross, wTickRate), sides)
	s.printDelays(sides)
	s.record("world_vs_naive", cpuRatio(ours, naive))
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
