package host

import (
	"time"

	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/telemetry"
)

const (
	// slowAfter is the length of a step from which the rule that is running in it is logged.
	slowAfter = 50 * time.Millisecond
	// warnInterval spaces out the warnings about one match.
	warnInterval = time.Minute
)

// Watchdog sees from outside how long a match's step is taking, and in which rule.
type Watchdog struct {
	match           *Match
	trace           *rules.Trace
	slowAt, stuckAt time.Time
}

// Watch logs a step that is taking long. One goroutine calls it now and then, which costs the match nothing.
func (w *Watchdog) Watch(now time.Time) {
	m, held := w.match, w.match.steps.heldFor()
	if held < slowAfter {
		return
	}
	rule := w.trace.Method()
	log := m.ports.Log.With(telemetry.Fields{"game": m.Config.Game, "rule": rule, "ms": held.Milliseconds()})
	switch {
	case held >= stuckAfter && now.Sub(w.stuckAt) >= warnInterval:
		w.stuckAt = now
		log.Error("Douki match is stuck in %s", w.StuckIn())
	case held < stuckAfter && rule != "" && now.Sub(w.slowAt) >= warnInterval:
		w.slowAt = now
		log.Warn("Douki match is slow in %s.%s", m.Config.Game, rule)
	}
}

// StuckIn names what the match is stuck in, such as "chess.Tick". It is "" for a match that is not stuck.
func (w *Watchdog) StuckIn() string {
	if w.match.steps.heldFor() < stuckAfter {
		return ""
	}
	if rule := w.trace.Method(); rule != "" {
		return w.match.Config.Game + "." + rule
	}
	return "the server"
}
