package match

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"strconv"
	"strings"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/store"
)

// The names under which calls wait in the database.
const (
	settingTarget = "DOUKI_ON_END"
	goTarget      = "match.OnEnd"
)

// EndFunc receives an Ending. If it returns an error or panics, it is called again later.
type EndFunc func(ctx context.Context, logger runtime.Logger, db *sql.DB, nk runtime.NakamaModule, ending game.Ending) error

func (n *Node) callTargets() map[string]endcall.Target {
	targets := map[string]endcall.Target{}
	if onEnd := n.settings.OnEnd; strings.Contains(onEnd, "://") {
		targets[settingTarget] = endcall.ToURL(onEnd, cmp.Or(n.settings.OnEndSecret, n.nakama.httpKey))
	} else if onEnd != "" {
		targets[settingTarget] = endcall.ToRPC(n.nakama.ownURL(), n.nakama.httpKey, onEnd)
	}
	if len(n.onEnd) > 0 {
		targets[goTarget] = n.callGo
	}
	return targets
}

// ownURL is where this process reaches its own API.
func (c nakamaConfig) ownURL() string {
	scheme, host := "http://", strings.Trim(c.Address, "[]")
	if c.Certificate != "" {
		scheme = "https://"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(c.Port))
}

func (n *Node) callGo(ctx context.Context, payload []byte) (err error) {
	defer recoverInto(&err, n.logger)
	for _, receive := range n.onEnd {
		var ending game.Ending
		if err := json.Unmarshal(payload, &ending); err != nil {
			return err
		}
		if err := receive(ctx, n.logger.WithField("key", ending.Key), n.db, n.nk, ending); err != nil {
			return err
		}
	}
	return nil
}

// callWatcher puts the end calls in the log and the metrics.
type callWatcher struct{ *Node }

func (w callWatcher) Called(call store.Call, err error) {
	if err == nil {
		w.nk.MetricsCounterAdd("douki_end_calls", nil, 1)
		return
	}
	w.nk.MetricsCounterAdd("douki_end_call_failures", nil, 1)
	w.logger.WithFields(map[string]any{"key": call.Key, "failures": call.Failures + 1}).
		Error("Douki's end call to %s failed, and is kept to be made again: %v", call.Target, err)
}

func (w callWatcher) Failing(count int) {
	w.nk.MetricsGaugeSet("douki_end_calls_failing", nil, float64(count))
}

func (w callWatcher) StorageFailed(err error) { w.logger.Warn("Douki's storage: end calls: %v", err) }
