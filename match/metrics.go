package match

import (
	"context"
	"time"

	"github.com/douki/douki/internal/room"
)

// metricsInterval keeps the cost of metrics out of the match loop. No metric has labels, so none grows with the matches.
const metricsInterval = time.Second

// meter is what one match has yet to report.
type meter struct {
	reported   room.Counts
	reportedAt time.Time
	slowest    time.Duration
}

func (m *meter) notePass(n *Node, r *room.Room, began time.Time) {
	m.slowest = max(m.slowest, time.Since(began))
	if began.Sub(m.reportedAt) >= metricsInterval {
		n.nk.MetricsTimerRecord("douki_tick_time", nil, m.slowest)
		m.reportedAt, m.slowest = began, 0
		m.report(n, r.Counts())
	}
}

func (m *meter) report(n *Node, counts room.Counts) {
	add := func(name string, increase int) {
		if increase > 0 {
			n.nk.MetricsCounterAdd(name, nil, int64(increase))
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

// keepHouse does the node's chores until the server stops.
func (n *Node) keepHouse(ctx context.Context) {
	ticker := time.NewTicker(metricsInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			n.publishGauges()
			n.lookups.forgetIdle(now)
		}
	}
}

func (n *Node) publishGauges() {
	n.mu.Lock()
	matches, players := len(n.live), int64(0)
	for _, m := range n.live {
		players += m.players.Load()
	}
	n.mu.Unlock()
	sessions := 0
	if n.udp != nil {
		sessions = n.udp.Sessions()
	}
	n.nk.MetricsGaugeSet("douki_matches", nil, float64(matches))
	n.nk.MetricsGaugeSet("douki_players", nil, float64(players))
	n.nk.MetricsGaugeSet("douki_udp_sessions", nil, float64(sessions))
}
