package match

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"
	_ "github.com/jackc/pgx/v5/stdlib"
	"google.golang.org/protobuf/proto"

	douki "github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/logbook"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/wire"
)

const patience = 30 * time.Second

// fake stands in for Nakama where a test needs its calls in one exact order. Package e2e has the real one.
type fake struct {
	runtime.NakamaModule
	runtime.MatchDispatcher
	t      *testing.T
	node   *Node
	onSend func(wire.Op, []byte) // Sees every message, if it is set.

	mu         sync.Mutex
	heard      map[string][]wire.Op // By user.
	listed     []runtime.Presence   // Whom a broadcast to nil reaches, so players should join only one match of a fake.
	toEveryone []wire.Op
	loops      map[string]*loop // By key.
	log        logger
	skipped    atomic.Int64 // How far the matches' clock is ahead.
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

// newFake makes a database of its own if it is given none.
func newFake(t *testing.T, db *sql.DB, options ...Option) *fake {
	return newFakeWith(t, db, "", options...)
}

// newFakeWith takes settings as NAME=value, with spaces between.
func newFakeWith(t *testing.T, db *sql.DB, settings string, options ...Option) *fake {
	if db == nil {
		db = newDatabase(t)
	}
	h := &fake{t: t, heard: map[string][]wire.Op{}, loops: map[string]*loop{}}
	env := map[string]string{"DOUKI_CLIENT_CONFIG": "any"}
	for _, setting := range strings.Fields(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	parsed, err := operator.Load(env)
	must(t, err)
	h.node, err = newNode(nakama{&h.log, db, h}, options)
	must(t, err)
	now := func() time.Time { return time.Now().Add(time.Duration(h.skipped.Load())) }
	must(t, h.node.open(t.Context(), parsed, nakamaConfig{MaxRequestBytes: 256 << 10}, now))
	t.Cleanup(h.node.cluster.Close)
	go h.node.cluster.Serve(t.Context())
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
func (h *fake) UsersGetId(_ context.Context, ids, _ []string) (users []*api.User, _ error) { //nolint:revive // Nakama's name.
	for _, id := range ids {
		if id[0] != 'f' {
			users = append(users, &api.User{Id: id})
		}
	}
	return users, nil
}

func (h *fake) MatchCreate(_ context.Context, _ string, params map[string]any) (string, error) {
	id := rand.Text()
	ctx := context.WithValue(context.Background(), runtime.RUNTIME_CTX_MATCH_ID, id) //nolint:staticcheck // Nakama's key.
	state, _, _ := handler{h.node}.MatchInit(ctx, &h.log, nil, h, params)
	if state == nil {
		return "", runtime.ErrMatchStateFailed
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.loops[state.(*loop).match.Key] = state.(*loop)
	return id, nil
}

func (h *fake) BroadcastMessage(op int64, data []byte, to []runtime.Presence, _ runtime.Presence, _ bool) error {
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

func (h *fake) StreamUserList(uint8, string, string, string, bool, bool) ([]runtime.Presence, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.listed), nil
}

func (h *fake) MatchKick([]runtime.Presence) error                          { return nil }
func (h *fake) MatchLabelUpdate(string) error                               { return nil }
func (h *fake) MetricsTimerRecord(string, map[string]string, time.Duration) {}
func (h *fake) MetricsCounterAdd(string, map[string]string, int64)          {}
func (h *fake) MetricsGaugeSet(name string, _ map[string]string, value float64) {
	h.log.Gauge(name, int(value))
}

// call makes an RPC for a user, or for the server if userID is empty, and decodes its answer.
func (h *fake) call(id, userID, payload string, answer any) error {
	text, err := h.node.api.RPCs()[id](h.t.Context(), douki.Call{Caller: douki.Caller{UserID: userID}, Payload: payload})
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), answer)
}

func (h *fake) locate(id, userID, payload string) (found cluster.Address, _ error) {
	err := h.call(id, userID, payload, &found)
	return found, err
}

type adminAnswer struct{ Matches []cluster.Description }

func (h *fake) admin(format string, args ...any) (answer adminAnswer, _ error) {
	err := h.call("douki_admin", "", fmt.Sprintf(format, args...), &answer)
	return answer, err
}

// loop gives the latest that was started for a key.
func (h *fake) loop(key string) *loop {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.loops[key]
}

func (h *fake) create(text string) *loop {
	made, err := h.locate("douki_create", "", text)
	must(h.t, err)
	return h.loop(made.Key)
}

func (l *loop) state() host.State { return l.match.Summary.Read() }

// occupy keeps a match in one step until release is called.
func (l *loop) occupy() (release func()) {
	entered, released := make(chan bool), make(chan bool)
	go l.match.Do(func() { close(entered); <-released })
	<-entered
	return func() { close(released) }
}

func (h *fake) join(m *loop, userIDs ...string) {
	for _, id := range userIDs {
		if _, admitted, reason := (handler{h.node}).MatchJoinAttempt(h.t.Context(), nil, nil, h, h, 0, m, message{user: id}, nil); !admitted {
			h.t.Fatalf("%s cannot join: %s", id, reason)
		}
		h.mu.Lock()
		h.listed = append(h.listed, message{user: id})
		h.mu.Unlock()
		handler{h.node}.MatchJoin(h.t.Context(), nil, nil, h, h, 0, m, []runtime.Presence{message{user: id}})
	}
}

func (h *fake) leave(m *loop, userID string) {
	h.mu.Lock()
	h.listed = slices.DeleteFunc(h.listed, func(p runtime.Presence) bool { return p.GetUserId() == userID })
	h.mu.Unlock()
	handler{h.node}.MatchLeave(h.t.Context(), nil, nil, h, h, 0, m, []runtime.Presence{message{user: userID}})
}

// pass reports whether the match goes on.
func (h *fake) pass(m *loop, messages ...runtime.MatchData) bool {
	return handler{h.node}.MatchLoop(h.t.Context(), nil, nil, h, h, 0, m, messages) != nil
}

func (h *fake) passUntil(m *loop, what string, holds func() bool) {
	h.t.Helper()
	eventually(h.t, what, func() bool {
		h.pass(m)
		return holds()
	})
}

func (h *fake) count(userID string, op wire.Op) (count int) {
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
func (m message) GetReceiveTime() int64 { return math.MaxInt64 } // It has not waited, by any clock.

type logger struct {
	logbook.Book
	unused
}

// unused is one level deeper than the Book, whose methods therefore win.
type unused struct{ runtime.Logger }

func (l *logger) WithField(string, any) runtime.Logger     { return l }
func (l *logger) WithFields(map[string]any) runtime.Logger { return l }

// skip moves the matches' clock on, and gives one a pass.
func (h *fake) skip(m *loop, length time.Duration) {
	h.skipped.Add(int64(length))
	h.pass(m)
}

// wantFailure checks an RPC's gRPC code, and some of its words.
func wantFailure(t *testing.T, err error, code failure.Code, part string) {
	t.Helper()
	if !failure.Is(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want code %d with %q", err, code, part)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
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
