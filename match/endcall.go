package match

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"strconv"
	"strings"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/telemetry"
)

// The names under which calls wait in the database.
const (
	settingTarget = "DOUKI_ON_END"
	goTarget      = "match.OnEnd"
)

func (n *Node) callTargets(settings operator.Settings, server nakamaConfig) map[string]endcall.Target {
	targets := map[string]endcall.Target{}
	if onEnd := settings.OnEnd; strings.Contains(onEnd, "://") {
		targets[settingTarget] = endcall.ToURL(onEnd, cmp.Or(settings.OnEndSecret, server.httpKey))
	} else if onEnd != "" {
		targets[settingTarget] = endcall.ToRPC(server.ownURL(), server.httpKey, onEnd)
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
	defer telemetry.Recover(&err, nakamaLog{n.nakama.logger})
	for _, receive := range n.onEnd {
		var ending game.Ending
		if err := json.Unmarshal(payload, &ending); err != nil {
			return err
		}
		if err := receive(ctx, n.nakama.logger.WithField("key", ending.Key), n.nakama.db, n.nakama.nk, ending); err != nil {
			return err
		}
	}
	return nil
}
