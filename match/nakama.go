package match

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/preflight"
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
	Address           string
	Port              int
	OutgoingQueueSize int
	MaxRequestBytes   int
	Certificate       string
	name, httpKey     string
	modules           string
	tokenLife         time.Duration
}

// checkNakama reads Nakama's settings, and fails if they are not safe. A studio may have wrapped one of its two objects.
func checkNakama(settings *operator.Settings, initializer runtime.Initializer, nk runtime.NakamaModule) (nakamaConfig, error) {
	c, err := preflight.Read(initializer, nk)
	if err == nil {
		err = preflight.Check(c, settings)
	}
	if faults, ok := errors.AsType[preflight.Faults](err); ok {
		_, _ = os.Stderr.WriteString(faults.Advice()) // The log has the same, in one line.
	}
	return nakamaConfig{
		Address: c["socket.address"], Port: c.Int("socket.port"), Certificate: c["socket.ssl_certificate"],
		OutgoingQueueSize: c.Int("socket.outgoing_queue_size"), MaxRequestBytes: c.Int("socket.max_request_size_bytes"),
		name: c["name"], modules: c["runtime.path"], httpKey: c["runtime.http_key"], tokenLife: time.Duration(c.Int("session.token_expiry_sec")) * time.Second,
	}, err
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
