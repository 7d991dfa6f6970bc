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
type lockstepSides struct{ plain, floor, relay, refereed, socket, udp, durableUDP, bare, browsers *side }

func newLockstepSides() lockstepSides {
	c, durable := lockstepConfig(config.Optimistic, lPlayers, false), lockstepConfig(config.Optimistic, lPlayers, true)
	l := lockstepSides{
		plain:      douki("douki", lMatches, lPlayers, c),
		floor:      baseline("floor", lMatches, lPlayers, c),
		relay:      &side{name: "relayed", baseline: true, plan: load.Plan{Matches: lMatches, Players: lPlayers, RelayRate: lTickRate}},
		socket:     byWebSocket(douki("douki_ws", lMatches, lPlayers, c), lTickRate),
		udp:        douki("douki_udp", lMatches, lPlayers, c),
		bare:       bareSide(),
		browsers:   douki("douki_webtransport_quarter", lMatches/4, lPlayers, c), // Half, with its bots, overloads two cores.
		durableUDP: douki("douki_durable_udp", lMatches, lPlayers, durable),
	}
	l.refereed = douki("douki_refereed", lMatches, lPlayers, strings.Replace(c, "{", `{"referee": "counter", `, 1))
	l.udp.plan.UDP, l.durableUDP.plan.UDP, l.browsers.plan.OpenSession = true, true, openSession
	for _, d := range []*side{l.plain, l.floor, l.refereed, l.udp, l.durableUDP, l.browsers} {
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
	include(l.durableUDP, "durable_late", "durable_cost_udp")
	include(l.udp, "udp_vs_relay", "udp_vs_bare", "durable_late", "durable_cost_udp", "webtransport")
	include(l.bare, "udp_vs_bare")
	include(l.socket, "ws_vs_relay")
	include(l.relay, "lockstep_bytes", "udp_vs_relay", "ws_vs_relay")
	include(l.floor, "lockstep_vs_floor")
	include(l.plain, "lockstep_vs_floor", "lockstep_bytes", "referee_cost")
	include(l.refereed, "referee_cost")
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

// A relay that falls behind delivers less, so its figures go by what was delivered.

func cpuPerDelivery(d, other *side) report.Series {
	cpu := func(t trial) float64 { return t.server / t.PerSecond(t.Delivered) }
	return d.series(cpu).Over(other.series(cpu))
}

func bytesPerDelivery(d, other *side) report.Series {
	bytes := func(t trial) float64 { return float64(t.BytesIn) / float64(t.Delivered) }
	return d.series(bytes).Over(other.series(bytes))
}

func p99Ratio(d, other *side) report.Series {
	return d.series(p99Latency).Over(other.series(p99Latency))
}

func (s *session) recordLockstep(l lockstepSides) {
	s.recordPair("lockstep_vs_floor", cpuRatio, l.plain, l.floor)
	s.recordPair("lockstep_bytes", bytesPerDelivery, l.plain, l.relay)
	s.recordPair("referee_cost", cpuRatio, l.refereed, l.plain)
	s.recordPair("ws_vs_relay", cpuPerDelivery, l.socket, l.relay)
	s.recordPair("udp_vs_relay", cpuPerDelivery, l.udp, l.relay)
	s.recordPair("udp_vs_bare", cpuRatio, l.udp, l.bare)
	s.recordPair("durable_cost_udp", cpuRatio, l.durableUDP, l.udp)
	s.recordPair("durable_late", p99Ratio, l.durableUDP, l.udp)
	if s.wants("webtransport") {
		t := report.Table{{"Measure", "Value"}}
		t.Add("CPU for a delivered input / that by UDP", cpuPerDelivery(l.browsers, l.udp))
		s.printTable("WebTransport", t)
	}
}
