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
type lockstepSides struct{ plain, floor, relay, durable, refereed, guarded, idle, udp, durableUDP, bare, browsers, ws *side }

func newLockstepSides() lockstepSides {
	c, durable := lockstepConfig(config.Optimistic, lPlayers, false), lockstepConfig(config.Optimistic, lPlayers, true)
	l := lockstepSides{
		plain:      douki("douki", lMatches, lPlayers, c),
		floor:      baseline("floor", lMatches, lPlayers, c),
		relay:      &side{name: "relayed", baseline: true, plan: load.Plan{Matches: lMatches, Players: lPlayers, RelayRate: lTickRate}},
		durable:    douki("douki_durable", lMatches, lPlayers, durable),
		guarded:    douki("douki_flood_guard", lMatches, lPlayers, c),
		idle:       douki("douki_one_in_five", lMatches, lPlayers, c),
		udp:        douki("douki_udp", lMatches, lPlayers, c),
		bare:       bareSide(),
		browsers:   douki("douki_webtransport_quarter", lMatches/4, lPlayers, c), // Half, with its bots, overloads two cores.
		durableUDP: douki("douki_durable_udp", lMatches, lPlayers, durable),
	}
	l.ws = byWebSocket(douki("douki_ws", lMatches, lPlayers, c), lTickRate)
	l.refereed = douki("douki_refereed", lMatches, lPlayers, strings.Replace(c, "{", `{"referee": "counter", `, 1))
	l.guarded.guarded, l.idle.plan.IdleTicks = true, 4
	l.udp.plan.UDP, l.durableUDP.plan.UDP, l.browsers.plan.OpenSession = true, true, openSession
	for _, d := range []*side{l.plain, l.floor, l.durable, l.refereed, l.guarded, l.idle, l.udp, l.durableUDP, l.browsers} {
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
	include(l.browsers, "webtransport")
	include(l.durableUDP, "durable_late")
	include(l.udp, "udp", "udp_vs_relay", "udp_vs_bare", "durable_late", "webtransport")
	include(l.bare, "udp_vs_bare")
	include(l.floor, "lockstep_vs_floor", "udp")
	include(l.plain, "lockstep_vs_floor", "lockstep_vs_relay", "lockstep_bytes", "durable_cost", "referee_cost", "flood_guard", "idle", "udp", "webtransport")
	include(l.refereed, "referee_cost")
	include(l.durable, "durable_cost")
	include(l.guarded, "flood_guard")
	include(l.relay, "lockstep_vs_relay", "lockstep_bytes", "udp_vs_relay", "ws_vs_relay")
	include(l.ws, "ws_vs_relay")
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
	if l.relay.trials != nil && l.plain.trials != nil {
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
	if l.relay.trials != nil && l.udp.trials != nil {
		s.record("udp_vs_relay", cpuPerDelivery(l.udp, l.relay))
	}
	if l.ws.trials != nil {
		s.record("ws_vs_relay", cpuPerDelivery(l.ws, l.relay))
	}
	if l.bare.trials != nil {
		s.record("udp_vs_bare", cpuRatio(l.udp, l.bare))
	}
	if l.durableUDP.trials != nil {
		s.record("durable_late", l.durableUDP.series(p99Latency).Over(l.udp.series(p99Latency)))
	}
}

func (s *session) printLockstepExtras(l lockstepSides) {
	t := report.Table{{"Measure", "Value"}}
	if l.floor.trials != nil && l.relay.trials != nil {
		t.Add("The floor: CPU for a delivered input / the relay's", cpuPerDelivery(l.floor, l.relay))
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
	if l.udp.trials != nil && s.wants("udp") {
		t.Add("UDP: CPU / that by Nakama's socket", cpuRatio(l.udp, l.plain))
		t.Add("UDP: CPU / the floor's", cpuRatio(l.udp, l.floor))
	}
	if l.browsers.trials != nil {
		t.Add("WebTransport: CPU for a delivered input / that by UDP", cpuPerDelivery(l.browsers, l.udp))
		t.Add("WebTransport: CPU for a delivered input / that by Nakama's socket", cpuPerDelivery(l.browsers, l.plain))
	}
	if len(t) > 1 {
		s.printTable("Beside L", t)
	}
}
