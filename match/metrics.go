package match

import (
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/room"
)

// reportInterval keeps the cost of metrics out of the match loop. No metric has labels, so none grows with the matches.
const reportInterval = time.Second

// meter is what one match has yet to report.
type meter struct {
	reported   room.Counts
	reportedAt time.Time
	slowest    time.Duration
}

// notePass reports whether reportInterval has gone by.
func (m *meter) notePass(nk runtime.NakamaModule, began time.Time) (due bool) {
	m.slowest = max(m.slowest, time.Since(began))
	if due = began.Sub(m.reportedAt) >= reportInterval; due {
		nk.MetricsTimerRecord("douki_tick_time", nil, m.slowest)
		m.reportedAt, m.slowest = began, 0
	}
	return due
}

func (m *meter) report(nk runtime.NakamaModule, counts room.Counts) {
	add := func(name string, increase int) {
		if increase > 0 {
			nk.MetricsCounterAdd(name, nil, int64(increase))
		}
	}
	add("douki_inputs", counts.Inputs-m.reported.Inputs)
	add("douki_late_inputs", counts.LateInputs-m.reported.LateInputs)
	add("douki_refused_inputs", counts.RefusedInputs-m.reported.RefusedInputs)
	add("douki_desyncs", counts.Desyncs-m.reported.Desyncs)
	m.reported = counts
}

func (n *Node) recordCommit(took time.Duration) {
	n.nk.MetricsTimerRecord("douki_commit_time", nil, took)
}

func (n *Node) publishGauges() {
	matches := n.live.All()
	var players, stuck, sessions, unrefereed, refereeLag int
	for _, m := range matches {
		status, report := m.summary.read()
		players, refereeLag = players+status.Players, max(refereeLag, report.RefereeLag)
		if report.NeedsReferee {
			unrefereed++
		}
		if m.stuckIn() != "" {
			stuck++
		}
	}
	if udp := n.transport.UDP; udp != nil {
		sessions = udp.Sessions()
	}
	browsers := 0
	if server := n.transport.WebTransport; server != nil {
		browsers = server.Sessions()
	}
	logBytes, _ := n.budget.LogBytes()
	n.nk.MetricsGaugeSet("douki_matches", nil, float64(len(matches)))
	n.nk.MetricsGaugeSet("douki_stuck_matches", nil, float64(stuck))
	n.nk.MetricsGaugeSet("douki_referee_waiting_matches", nil, float64(unrefereed))
	n.nk.MetricsGaugeSet("douki_referee_lag_turns", nil, float64(refereeLag))
	n.nk.MetricsGaugeSet("douki_players", nil, float64(players))
	n.nk.MetricsGaugeSet("douki_udp_sessions", nil, float64(sessions))
	n.nk.MetricsGaugeSet("douki_webtransport_sessions", nil, float64(browsers))
	n.nk.MetricsGaugeSet("douki_log_bytes", nil, float64(logBytes))
}
