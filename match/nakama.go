package match

import (
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"strconv"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/telemetry"
)

// nakama is what Nakama gives a plugin, and passes on to a studio's own functions.
type nakama struct {
	logger runtime.Logger
	db     *sql.DB
	nk     runtime.NakamaModule
}

// nakamaConfig is what Douki needs of Nakama's own settings.
type nakamaConfig struct {
	Address           string `json:"address"`
	Port              int    `json:"port"`
	OutgoingQueueSize int    `json:"outgoing_queue_size"`
	MaxRequestBytes   int    `json:"max_request_size_bytes"`
	Certificate       string `json:"ssl_certificate"`
	httpKey           string
	tokenLife         time.Duration
}

// readNakamaConfig goes through JSON, since Nakama's SocketConfig has methods for few of its settings.
func readNakamaConfig(initializer runtime.Initializer) nakamaConfig {
	c := nakamaConfig{MaxRequestBytes: 256 << 10}
	if server, err := initializer.GetConfig(); err == nil {
		data, _ := json.Marshal(server.GetSocket())
		_ = json.Unmarshal(data, &c)
		c.httpKey = server.GetRuntime().GetHTTPKey()
		c.tokenLife = time.Duration(server.GetSession().GetTokenExpirySec()) * time.Second
	}
	return c
}

// awaitStart watches for Nakama's own port to open, since no hook tells a plugin that start-up is over.
func (c nakamaConfig) awaitStart(ctx context.Context) {
	const poll = 5 * time.Millisecond
	for ; c.Port != 0 && ctx.Err() == nil; time.Sleep(poll) {
		if conn, err := net.Dial("tcp", net.JoinHostPort(c.Address, strconv.Itoa(c.Port))); err == nil {
			_ = conn.Close() // Nothing was sent.
			return
		}
	}
}

type nakamaLog struct{ runtime.Logger }

func (l nakamaLog) With(fields telemetry.Fields) telemetry.Log {
	return nakamaLog{l.WithFields(fields)}
}

type nakamaMetrics struct{ nk runtime.NakamaModule }

func (m nakamaMetrics) Count(name string, increase int) {
	m.nk.MetricsCounterAdd(name, nil, int64(increase))
}
func (m nakamaMetrics) Gauge(name string, value int) { m.nk.MetricsGaugeSet(name, nil, float64(value)) }
func (m nakamaMetrics) Time(name string, took time.Duration) {
	m.nk.MetricsTimerRecord(name, nil, took)
}

func callerOf(ctx context.Context) (c api.Caller) {
	c.UserID, _ = ctx.Value(runtime.RUNTIME_CTX_USER_ID).(string)
	c.Vars, _ = ctx.Value(runtime.RUNTIME_CTX_VARS).(map[string]string)
	return c
}

// adaptRPC gives an RPC Nakama's signature and its kind of error.
func adaptRPC(rpc api.RPC) func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, string) (string, error) {
	return func(ctx context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, payload string) (string, error) {
		answer, err := rpc(ctx, api.Call{Caller: callerOf(ctx), Payload: payload})
		if failed := failure.Of(err); failed != nil {
			return "", runtime.NewError(failed.Message, int(failed.Code))
		}
		return answer, nil
	}
}
