package match

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/uuid/v5"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/workers"
)

// The names under which calls wait in the database.
const (
	settingTarget = "DOUKI_ON_END"
	goTarget      = "match.OnEnd"
)

var errSharedSecret = errors.New("DOUKI_ON_END is a URL, so DOUKI_ON_END_SECRET must be set, and not to Nakama's HTTP key, " +
	"with which the web service could do all that the server can; `openssl rand -hex 32` makes one")

func (n *Node) callTargets(ctx context.Context, settings operator.Settings, server nakamaConfig) (map[string]endcall.Target, error) {
	targets := map[string]endcall.Target{
		workers.EndTarget: func(ctx context.Context, payload []byte) error { return n.cluster.Workers.CallEnded(ctx, payload) },
	}
	switch isURL := strings.Contains(settings.OnEnd, "://"); {
	case isURL && (settings.OnEndSecret == "" || settings.OnEndSecret == server.httpKey):
		return nil, errSharedSecret
	case isURL:
		targets[settingTarget] = endcall.ToURL(settings.OnEnd, settings.OnEndSecret)
	case settings.OnEnd != "":
		rpc := endcall.NewRPC(server.grpcURL(), server.httpKey, settings.OnEnd, n.strangersToken)
		targets[settingTarget] = rpc.Call
		go func() {
			server.awaitStart(ctx)
			if err := rpc.Check(ctx); err != nil {
				n.nakama.logger.Error("DOUKI_ON_END: %v", err)
			}
		}()
	}
	if len(n.onEnd) > 0 {
		targets[goTarget] = n.callGo
	}
	return targets, nil
}

// strangersToken is the session of a player who has no account.
func (n *Node) strangersToken() (string, error) {
	token, _, err := n.nakama.nk.AuthenticateTokenGenerate(uuid.Must(uuid.NewV4()).String(), "douki-probe", time.Now().Add(time.Minute).Unix(), nil)
	return token, err
}

// grpcURL is where this process reaches its own gRPC API.
func (c nakamaConfig) grpcURL() string {
	scheme, host := "http://", strings.Trim(c.Address, "[]")
	if c.Certificate != "" {
		scheme = "https://"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(c.Port-1))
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
