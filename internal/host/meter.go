package host

import (
	"time"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/telemetry"
)

// reportInterval keeps the cost of metrics out of the match loop.
const reportInterval = time.Second

// meter is what one match has yet to report.
type meter struct {
	reported   room.Counts
	reportedAt time.Time
	slowest    time.Duration
}

// notePass reports whether reportInterval has gone by.
func (m *meter) notePass(to telemetry.Metrics, began time.Time, took time.Duration) (due bool) {
	m.slowest = max(m.slowest, took)
	if due = began.Sub(m.reportedAt) >= reportInterval; due {
		to.Time("douki_tick_time", m.slowest)
		m.reportedAt, m.slowest = began, 0
	}
	return due
}

func (m *meter) report(to telemetry.Metrics, counts room.Counts) {
	add := func(name string, increase int) {
		if increase > 0 {
			to.Count(name, increase)
		}
	}
	add("douki_inputs", counts.Inputs-m.reported.Inputs)
	add("douki_late_inputs", counts.LateInputs-m.reported.LateInputs)
	add("douki_refused_inputs", counts.RefusedInputs-m.reported.RefusedInputs)
	add("douki_desyncs", counts.Desyncs-m.reported.Desyncs)
	m.reported = counts
}
