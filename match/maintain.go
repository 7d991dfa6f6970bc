package match

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

const (
	// watchInterval is how often the node looks for slow rules. Sampling costs the matches nothing.
	watchInterval = 100 * time.Millisecond
	// slowAfter is the length of a step from which the rule that is running in it is logged.
	slowAfter = 50 * time.Millisecond
	// warnInterval spaces out the warnings about one match.
	warnInterval = time.Minute
)

// maintain does the node's chores until the server stops. None of them waits for a match.
func (n *Node) maintain(ctx context.Context) {
	watch, report := time.NewTicker(watchInterval), time.NewTicker(reportInterval)
	defer watch.Stop()
	defer report.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-watch.C:
			for _, m := range n.live.All() {
				m.watch(now)
			}
		case now := <-report.C:
			n.publishGauges()
			n.shedLogs()
			n.lookups.ForgetIdle(now)
			n.budget.ForgetIdle(now)
		}
	}
}

// watchdog is what the node has logged of one match's slowness.
type watchdog struct {
	trace           *rules.Trace
	slowAt, stuckAt time.Time
}

func (m *instance) watch(now time.Time) {
	w, held := &m.watchdog, m.steps.heldFor()
	if held < slowAfter {
		return
	}
	rule := w.trace.Method()
	fields := map[string]any{"game": m.config.Game, "rule": rule, "ms": held.Milliseconds()}
	switch {
	case held >= stuckAfter && now.Sub(w.stuckAt) >= warnInterval:
		w.stuckAt = now
		m.logger.WithFields(fields).Error("Douki match is stuck in %s", m.stuckIn())
	case held < stuckAfter && rule != "" && now.Sub(w.slowAt) >= warnInterval:
		w.slowAt = now
		m.logger.WithFields(fields).Warn("Douki match is slow in %s.%s", m.config.Game, rule)
	}
}

// stuckIn names what the match is stuck in, such as "chess.Tick". It is "" for a match that is not stuck.
func (m *instance) stuckIn() string {
	if m.steps.heldFor() < stuckAfter {
		return ""
	}
	if rule := m.watchdog.trace.Method(); rule != "" {
		return m.config.Game + "." + rule
	}
	return "the server"
}

// shedLogs ends the matches with the largest turn logs while all the logs together are more than the node may hold.
func (n *Node) shedLogs() {
	held, most := n.budget.LogBytes()
	if held <= most {
		return
	}
	type sized struct {
		*instance
		logBytes int
	}
	var playing []sized
	for _, m := range n.live.All() {
		if status, report := m.summary.read(); status.Phase == config.Ended || m.endOrder.Load() != nil {
			held -= report.LogBytes // It is about to free them.
		} else {
			playing = append(playing, sized{m, report.LogBytes})
		}
	}
	slices.SortFunc(playing, func(a, b sized) int { return cmp.Compare(b.logBytes, a.logBytes) })
	for _, m := range playing {
		if held <= most {
			return
		}
		held -= m.logBytes
		m.logger.WithField("log_bytes", m.logBytes).Warn("Douki ends a match, since the turn logs are over twice DOUKI_NODE_LOG_MB")
		n.nk.MetricsCounterAdd("douki_matches_shed", nil, 1)
		m.orderEnd(wire.EndLimit, "the server has no more memory for turn logs")
	}
}
