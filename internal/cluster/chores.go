package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire"
)

const (
	// watchInterval is how often the node looks for slow rules.
	watchInterval  = 100 * time.Millisecond
	reportInterval = time.Second
)

// maintain does the node's chores until ctx ends. None of them waits for a match.
func (l *Local) maintain(ctx context.Context) {
	for watch, report := time.Tick(watchInterval), time.Tick(reportInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-watch:
			for _, m := range l.live.All() {
				m.Watchdog.Watch(now)
			}
		case <-report:
			l.publishGauges()
			l.shedLogs()
		}
	}
}

func (l *Local) publishGauges() {
	matches := l.live.All()
	var players, stuck, unrefereed, refereeLag int
	for _, m := range matches {
		state := m.Summary.Read()
		players, refereeLag = players+state.Players, max(refereeLag, state.Report.RefereeLag)
		if state.Report.NeedsReferee {
			unrefereed++
		}
		if m.Watchdog.StuckIn() != "" {
			stuck++
		}
	}
	logBytes, _ := l.budget.LogBytes()
	metrics := l.node.Metrics
	metrics.Gauge("douki_matches", len(matches))
	metrics.Gauge("douki_stuck_matches", stuck)
	metrics.Gauge("douki_referee_waiting_matches", unrefereed)
	metrics.Gauge("douki_referee_lag_turns", refereeLag)
	metrics.Gauge("douki_players", players)
	metrics.Gauge("douki_log_bytes", logBytes)
}

// shedLogs ends the matches with the largest turn logs while all the logs together are more than the node may hold.
func (l *Local) shedLogs() {
	held, most := l.budget.LogBytes()
	if held <= most {
		return
	}
	type sized struct {
		*Match
		logBytes int
	}
	var playing []sized
	for _, m := range l.live.All() {
		if state := m.Summary.Read(); state.Phase == config.Ended || m.IsOrderedToEnd() {
			held -= state.Report.LogBytes // It is about to free them.
		} else {
			playing = append(playing, sized{m, state.Report.LogBytes})
		}
	}
	slices.SortFunc(playing, func(a, b sized) int { return cmp.Compare(b.logBytes, a.logBytes) })
	for _, m := range playing {
		if held <= most {
			return
		}
		held -= m.logBytes
		l.node.Log.With(telemetry.Fields{"key": m.Key, "log_bytes": m.logBytes}).
			Warn("Douki ends a match, since the turn logs are over twice DOUKI_NODE_LOG_MB")
		l.node.Metrics.Count("douki_matches_shed", 1)
		m.OrderEnd(wire.EndLimit, "the server has no more memory for turn logs")
	}
}
