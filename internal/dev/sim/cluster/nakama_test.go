package cluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/rtapi"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/transport"
	"github.com/douki/douki/wire"
)

// This file is as much of Nakama as Douki needs, and of package match between the two.

type claims struct {
	UserID  string            `json:"uid"`
	Expires int64             `json:"exp"`
	Vars    map[string]string `json:"vrs"`
}

func tokenFor(userID string, vars map[string]string) string {
	text, _ := json.Marshal(claims{userID, time.Now().Add(24 * time.Hour).Unix(), vars})
	return "header." + base64.RawURLEncoding.EncodeToString(text) + ".signature"
}

// callerOf takes any request without a session for the server's.
func callerOf(r *http.Request) api.Caller {
	var c claims
	if parts := strings.Split(r.Header.Get("Authorization"), "."); len(parts) == 3 {
		text, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(text, &c)
	}
	return api.Caller{UserID: c.UserID, Vars: c.Vars}
}

func (p *process) AuthenticateTokenGenerate(userID, _ string, expires int64, vars map[string]string) (string, int64, error) {
	return tokenFor(userID, vars), expires, nil
}

func (p *process) StreamUserList(_ uint8, id, _, node string, _, _ bool) ([]runtime.Presence, error) {
	if l := p.loop(id + "." + node); l != nil {
		return l.presences(), nil
	}
	return nil, nil
}

var statuses = map[failure.Code]int{
	failure.InvalidArgument: 400, failure.NotFound: 404, failure.AlreadyExists: 409, failure.PermissionDenied: 403,
	failure.ResourceExhausted: 429, failure.FailedPrecondition: 400, failure.Internal: 500, failure.Unavailable: 503,
}

func (p *process) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.awaitThaw()
	rpc := p.api.RPCs()[path.Base(r.URL.Path)]
	if rpc == nil {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			p.serve(conn, callerOf(r))
		}
		return
	}
	payload, _ := io.ReadAll(r.Body)
	if path.Base(r.URL.Path) == "douki_referee" {
		payload = withoutReplays(payload)
	}
	answer, err := rpc(r.Context(), api.Call{Caller: callerOf(r), Payload: string(payload)})
	if p.awaitThaw(); err != nil {
		text, _ := json.Marshal(failure.Of(err))
		answer = string(text)
		w.WriteHeader(statuses[failure.Of(err).Code])
	}
	p.sim.checkKnown(answer)
	_, _ = io.WriteString(w, answer)
}

// withoutReplays has a referee ask for live matches alone, since the twin has no appeals.
func withoutReplays(payload []byte) []byte {
	var request map[string]any
	_ = json.Unmarshal(payload, &request) // It is the worker's own.
	delete(request, "replays")
	payload, _ = json.Marshal(request)
	return payload
}

// session is one socket, and its presence in a match.
type session struct {
	runtime.Presence
	api.Caller
	id   string
	conn *websocket.Conn
	out  chan *rtapi.Envelope
}

func (s *session) GetUserId() string    { return s.UserID } //nolint:revive // Nakama's name.
func (s *session) GetSessionId() string { return s.id }     //nolint:revive // Nakama's name.
func (s *session) GetUsername() string  { return s.UserID }

func (s *session) send(envelope *rtapi.Envelope) {
	select {
	case s.out <- envelope:
	default:
		_ = s.conn.Close() // As Nakama does when the queue is full.
	}
}

type matchData struct {
	*session
	sent *rtapi.MatchDataSend
	at   time.Time
}

func (d matchData) GetOpCode() int64      { return d.sent.OpCode }
func (d matchData) GetData() []byte       { return d.sent.Data }
func (d matchData) GetReliable() bool     { return true }
func (d matchData) GetReceiveTime() int64 { return d.at.UnixMilli() }

func (p *process) serve(conn *websocket.Conn, caller api.Caller) {
	s := &session{Caller: caller, id: rand.Text(), conn: conn, out: make(chan *rtapi.Envelope, socketQueue)}
	open, hangUp := context.WithCancel(p.life)
	defer hangUp()
	go func() {
		defer conn.Close()
		for {
			select {
			case envelope := <-s.out:
				p.awaitThaw()
				_ = conn.WriteMessage(websocket.BinaryMessage, wire.Protobuf.Marshal(envelope)) // Its reader learns of a failure.
			case <-open.Done():
				return
			}
		}
	}()
	var joined *loop
	defer func() { joined.leave(s) }()
	for {
		envelope := new(rtapi.Envelope)
		if _, data, err := conn.ReadMessage(); err != nil || wire.Protobuf.Unmarshal(data, envelope) != nil {
			return
		}
		p.awaitThaw()
		switch message := envelope.Message.(type) {
		case *rtapi.Envelope_Ping:
			s.send(&rtapi.Envelope{Cid: envelope.Cid, Message: &rtapi.Envelope_Pong{Pong: new(rtapi.Pong)}})
		case *rtapi.Envelope_MatchJoin:
			joined.leave(s)
			l := p.loop(message.MatchJoin.GetMatchId())
			if joined = l; l == nil || !l.post(func() { l.join(s, message.MatchJoin.Metadata) }) {
				s.refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
			}
		case *rtapi.Envelope_MatchDataSend:
			data := matchData{s, message.MatchDataSend, time.Now()}
			if l := joined; l == nil || !l.post(func() { l.inbox = append(l.inbox, data) }) {
				time.Sleep(time.Millisecond) // What was queued for it goes out first.
				return                       // Nakama closes a socket that sends to no match.
			}
		}
	}
}

func (s *session) refuse(code rtapi.Error_Code, message string) {
	s.send(&rtapi.Envelope{Message: &rtapi.Envelope_Error{Error: &rtapi.Error{Code: int32(code), Message: message}}})
}

// loop is Nakama's goroutine for one match.
type loop struct {
	runtime.MatchDispatcher
	process *process
	match   *cluster.Match
	sockets *transport.Sockets
	life    context.Context
	calls   chan func()
	inbox   []runtime.MatchData

	mu      sync.Mutex
	present []runtime.Presence
}

func (p *process) loop(id string) *loop {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.loops[id]
}

func (p *process) launch(_ context.Context, key string) error {
	if p.stopping.Load() {
		return errors.New("shutdown in progress")
	}
	m, err := p.node.Local.Prepared(key)
	if err != nil {
		return err
	}
	id, log := fmt.Sprintf("%s.%s", rand.Text(), p.machine.name), p.log.With(telemetry.Fields{"key": key})
	life, stop := context.WithCancel(p.life)
	l := &loop{process: p, match: m, sockets: transport.New(&p.shared, id, log), life: life, calls: make(chan func(), 1024)}
	p.sim.starting.Store(id, true)
	defer p.sim.starting.Delete(id)
	if err := p.node.Local.Start(life, m, id, log, l.sockets); err != nil {
		stop()
		return err
	}
	l.sockets.Attach(l)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loops[id] = l
	go func() {
		l.run()
		stop()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.loops, id)
	}()
	return nil
}

func (l *loop) run() {
	for tick := time.Tick(time.Second / time.Duration(l.match.LoopRate())); ; {
		select {
		case <-l.life.Done():
			return
		case call := <-l.calls:
			l.process.awaitThaw()
			call()
		case <-tick:
			l.process.awaitThaw()
			finished := l.sockets.Pass(l.inbox)
			if l.inbox = nil; finished && !l.match.IsKept() {
				return
			}
		}
	}
}

// post reports false if the loop has stopped.
func (l *loop) post(call func()) bool {
	select {
	case l.calls <- call:
	case <-l.life.Done():
	}
	return l.life.Err() == nil
}

func (l *loop) join(s *session, metadata map[string]string) {
	err := l.process.api.CheckJoin(s.Caller, metadata)
	if err == nil {
		err = l.sockets.Admit(s, metadata)
	}
	if err != nil {
		l.process.sim.reach("join refused")
		s.refuse(rtapi.Error_MATCH_JOIN_REJECTED, err.Error())
		return
	}
	l.mu.Lock()
	l.present = append(slices.Clip(l.present), s)
	l.mu.Unlock()
	l.sockets.Enter([]runtime.Presence{s})
}

func (l *loop) leave(s runtime.Presence) {
	if l == nil {
		return
	}
	l.post(func() {
		l.mu.Lock()
		was := len(l.present)
		l.present = slices.DeleteFunc(slices.Clone(l.present), func(p runtime.Presence) bool { return p.GetSessionId() == s.GetSessionId() })
		left := len(l.present) < was
		l.mu.Unlock()
		if left {
			l.sockets.Leave([]runtime.Presence{s})
		}
	})
}

func (l *loop) presences() []runtime.Presence {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.present
}

func (l *loop) BroadcastMessage(op int64, data []byte, to []runtime.Presence, _ runtime.Presence, _ bool) error {
	envelope := &rtapi.Envelope{Message: &rtapi.Envelope_MatchData{MatchData: &rtapi.MatchData{OpCode: op, Data: slices.Clone(data)}}}
	for _, p := range l.presences() {
		if to == nil || slices.ContainsFunc(to, func(wanted runtime.Presence) bool { return wanted.GetSessionId() == p.GetSessionId() }) {
			p.(*session).send(envelope)
		}
	}
	return nil
}

func (l *loop) MatchKick(presences []runtime.Presence) error {
	for _, p := range presences {
		l.leave(p)
	}
	return nil
}

func (l *loop) MatchLabelUpdate(string) error { return nil }
