package match

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"
	_ "github.com/jackc/pgx/v5/stdlib"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const patience = 30 * time.Second

// host stands in for Nakama where a test needs its calls in one exact order. Package e2e has the real one.
type host struct {
	runtime.NakamaModule
	runtime.MatchDispatcher
	t      *testing.T
	node   *Node
	onSend func(wire.Op, []byte) // Sees every message, if it is set.

	mu         sync.Mutex
	heard      map[string][]wire.Op // By user.
	listed     []runtime.Presence   // Whom a broadcast to nil reaches, so players should join only one match of a host.
	toEveryone []wire.Op
	gauges     map[string]float64
	log        logBook
}

var postgres *devserver.Postgres

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "douki-match-")
	if err != nil {
		log.Fatal(err)
	}
	if postgres, err = devserver.StartPostgres(context.Background(), filepath.Join(dir, "postgres"), devserver.FreePort()); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	postgres.Stop()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// newHost makes a database of its own if it is given none.
func newHost(t *testing.T, db *sql.DB, options ...Option) *host {
	return newHostWith(t, db, "", options...)
}

// newHostWith takes settings as NAME=value, with spaces between.
func newHostWith(t *testing.T, db *sql.DB, settings string, options ...Option) *host {
	if db == nil {
		db = newDatabase(t)
	}
	h := &host{t: t, heard: map[string][]wire.Op{}, gauges: map[string]float64{}}
	h.node = newNode(&h.log, db, h)
	env := map[string]string{"DOUKI_CLIENT_CONFIG": "any"}
	for _, setting := range strings.Fields(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	must(t, h.node.configure(env))
	for _, option := range options {
		must(t, option(h.node))
	}
	h.node.nakama.MaxRequestBytes = 256 << 10
	must(t, h.node.openStore(t.Context()))
	t.Cleanup(h.node.store.Close)
	return h
}

func newDatabase(t *testing.T) *sql.DB {
	schema := "test_" + strings.ToLower(rand.Text())
	db, err := sql.Open("pgx", postgres.URL()+"&search_path="+schema)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec("CREATE SCHEMA " + schema)
	must(t, err)
	return db
}

// UsersGetId knows every user whose id does not begin with f.
func (h *host) UsersGetId(_ context.Context, ids, _ []string) (users []*api.User, _ error) { //nolint:revive // Nakama's name.
	for _, id := range ids {
		if id[0] != 'f' {
			users = append(users, &api.User{Id: id})
		}
	}
	return users, nil
}

func (h *host) MatchCreate(_ context.Context, _ string, params map[string]any) (string, error) {
	id := rand.Text()
	ctx := context.WithValue(context.Background(), runtime.RUNTIME_CTX_MATCH_ID, id) //nolint:staticcheck // Nakama's key.
	if state, _, _ := (handler{h.node}).MatchInit(ctx, &h.log, nil, h, params); state == nil {
		return "", runtime.ErrMatchStateFailed
	}
	return id, nil
}

func (h *host) BroadcastMessage(op int64, data []byte, to []runtime.Presence, _ runtime.Presence, _ bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.onSend != nil {
		h.onSend(wire.Op(op), data)
	}
	if to == nil {
		to, h.toEveryone = h.listed, append(h.toEveryone, wire.Op(op))
	}
	for _, presence := range to {
		h.heard[presence.GetUserId()] = append(h.heard[presence.GetUserId()], wire.Op(op))
	}
	return nil
}

func (h *host) StreamUserList(uint8, string, string, string, bool, bool) ([]runtime.Presence, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.listed), nil
}

func (h *host) MatchKick([]runtime.Presence) error                          { return nil }
func (h *host) MatchLabelUpdate(string) error                               { return nil }
func (h *host) MetricsTimerRecord(string, map[string]string, time.Duration) {}
func (h *host) MetricsCounterAdd(string, map[string]string, int64)          {}
func (h *host) MetricsGaugeSet(name string, _ map[string]string, value float64) {
	h.gauges[name] = value
}

func (h *host) create(text string) *instance {
	made, err := h.node.create(h.t.Context(), call{payload: text})
	must(h.t, err)
	return h.node.live.Get(made.Key)
}

func (h *host) join(m *instance, userIDs ...string) {
	for _, id := range userIDs {
		if _, admitted, reason := (handler{}).MatchJoinAttempt(h.t.Context(), nil, nil, h, h, 0, m, message{user: id}, nil); !admitted {
			h.t.Fatalf("%s cannot join: %s", id, reason)
		}
		h.mu.Lock()
		h.listed = append(h.listed, message{user: id})
		h.mu.Unlock()
		handler{}.MatchJoin(h.t.Context(), nil, nil, h, h, 0, m, []runtime.Presence{message{user: id}})
	}
}

func (h *host) leave(m *instance, userID string) {
	h.mu.Lock()
	h.listed = slices.DeleteFunc(h.listed, func(p runtime.Presence) bool { return p.GetUserId() == userID })
	h.mu.Unlock()
	handler{}.MatchLeave(h.t.Context(), nil, nil, h, h, 0, m, []runtime.Presence{message{user: userID}})
}

// pass reports whether the match goes on.
func (h *host) pass(m *instance, messages ...runtime.MatchData) bool {
	return handler{}.MatchLoop(h.t.Context(), nil, nil, h, h, 0, m, messages) != nil
}

func (h *host) passUntil(m *instance, what string, holds func() bool) {
	h.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if h.pass(m); time.Since(began) > patience {
			h.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (h *host) count(userID string, op wire.Op) (count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, heard := range h.heard[userID] {
		if heard == op {
			count++
		}
	}
	return count
}

// message is also the presence of its sender, who has one session.
type message struct {
	runtime.MatchData
	user    string
	op      wire.Op
	payload proto.Message
}

func (m message) GetUserId() string     { return m.user } //nolint:revive // Nakama's name.
func (m message) GetSessionId() string  { return m.user } //nolint:revive // Nakama's name.
func (m message) GetUsername() string   { return m.user }
func (m message) GetOpCode() int64      { return int64(m.op) }
func (m message) GetData() []byte       { return wire.Protobuf.Marshal(m.payload) }
func (m message) GetReceiveTime() int64 { return time.Now().UnixMilli() }

// logBook keeps warnings and errors.
type logBook struct {
	runtime.Logger
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Info(string, ...any)                      {}
func (l *logBook) Error(format string, args ...any)         { l.Warn(format, args...) }
func (l *logBook) WithField(string, any) runtime.Logger     { return l }
func (l *logBook) WithFields(map[string]any) runtime.Logger { return l }

func (l *logBook) Warn(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(&l.text, format+"\n", args...)
}

func (l *logBook) has(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), part)
}

// skip moves a match's clock on, and gives it a pass.
func (h *host) skip(m *instance, length time.Duration) {
	m.do(func() { m.began, m.sweptAt = m.began.Add(-length), m.sweptAt.Add(-length) })
	h.pass(m)
}

// wantFailure checks an RPC's gRPC code, and some of its words.
func wantFailure(t *testing.T, err error, code status, part string) {
	t.Helper()
	if failed, ok := errors.AsType[*runtime.Error](err); !ok || failed.Code != int(code) || !strings.Contains(failed.Message, part) {
		t.Errorf("got %v, want code %d with %q", err, code, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
