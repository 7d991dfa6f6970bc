package cluster

import (
	"context"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/workers"
)

// callBytes is the largest payload of a match's end call, or 0 if nobody wants one. Workers hear only of their own games.
func (n *Node) callBytes(c config.Match) int {
	for target := range n.CallTargets {
		if target != workers.EndTarget || n.Workers.Owns(c.Game, c.Preset) {
			return n.MaxRequestBytes
		}
	}
	return 0
}

// guard makes a panic fail one call. The call is stored, so it would otherwise kill every node in turn.
func guard(target endcall.Target, log telemetry.Log) endcall.Target {
	return func(ctx context.Context, payload []byte) (err error) {
		defer telemetry.Recover(&err, log)
		return target(ctx, payload)
	}
}

// callWatcher puts the end calls in the log and the metrics.
type callWatcher struct {
	log     telemetry.Log
	metrics telemetry.Metrics
}

func (w callWatcher) Called(call store.Call, err error) {
	if err == nil {
		if call.Target != workers.EndTarget { // Most of those are for nobody.
			w.metrics.Count("douki_end_calls", 1)
		}
		return
	}
	w.metrics.Count("douki_end_call_failures", 1)
	w.log.With(telemetry.Fields{"key": call.Key, "failures": call.Failures + 1}).
		Error("Douki's end call to %s failed, and is kept to be made again: %v", call.Target, err)
}

func (w callWatcher) Failing(count int) { w.metrics.Gauge("douki_end_calls_failing", count) }

func (w callWatcher) StorageFailed(err error) { w.log.Warn("Douki's storage: end calls: %v", err) }
