package cluster

import (
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

// callWatcher puts the end calls in the log and the metrics.
type callWatcher struct {
	log     telemetry.Log
	metrics telemetry.Metrics
}

func (w callWatcher) Called(call store.Call, err error) {
	if err == nil {
		w.metrics.Count("douki_end_calls", 1)
		return
	}
	w.metrics.Count("douki_end_call_failures", 1)
	w.log.With(telemetry.Fields{"key": call.Key, "failures": call.Failures + 1}).
		Error("Douki's end call to %s failed, and is kept to be made again: %v", call.Target, err)
}

func (w callWatcher) Failing(count int) { w.metrics.Gauge("douki_end_calls_failing", count) }

func (w callWatcher) StorageFailed(err error) { w.log.Warn("Douki's storage: end calls: %v", err) }
