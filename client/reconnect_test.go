package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/wire"
)

// reconnectCase is one of those that every client must agree with. docs/clients.md has their format.
type reconnectCase struct {
	Name                      string
	Spectator, Durable, Lobby bool
	Before, Loss              string
	Nodes                     []map[string][]string
	Events, Joined            string
	Seconds                   []float64
}

type httpAnswer struct {
	Status int
	Body   string
}

func TestReconnecting(t *testing.T) {
	var file struct {
		Answers map[string]httpAnswer
		Cases   []reconnectCase
	}
	text, err := os.ReadFile("transcripts/reconnecting.json")
	if err = errors.Join(err, json.Unmarshal(text, &file)); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			synctest.Test(t, (&scriptedNodes{reconnectCase: c, answers: file.Answers}).play)
		})
	}
}

// scriptedNodes serves a case over pipes, so that its two minutes take no real time.
type scriptedNodes struct {
	reconnectCase
	answers map[string]httpAnswer
	t       *testing.T
	hosts   []string
	client  *Client
	conns   chan net.Conn

	mu      sync.Mutex
	first   *peer
	offline bool
	joined  string
}

func (s *scriptedNodes) play(t *testing.T) {
	s.t, s.conns = t, make(chan net.Conn)
	for i := range s.Nodes {
		s.hosts = append(s.hosts, fmt.Sprintf("node%d.invalid:7350", i+1))
	}
	server := &http.Server{Handler: s}
	go func() { _ = server.Serve(s) }()
	t.Cleanup(func() { _ = server.Close() })
	calls := &http.Client{Transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true}}
	c, err := FromToken(Server{Addresses: s.hosts, HTTPClient: calls, Dial: s.dial}, token("first", time.Hour), token("refresh", time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	m, err := c.Join(t.Context(), Ref{ID: "first"}, JoinOptions{Spectator: s.Spectator})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	synctest.Wait()
	s.client = c

	began := time.Now()
	s.act(s.first, s.Loss)
	var events []string
	for event := range m.Events() {
		if name := nameInCases(event); name != "" {
			if events = append(events, name); len(events) == len(strings.Fields(s.Events)) {
				break
			}
		}
	}
	if got := strings.Join(events, " "); got != s.Events {
		t.Errorf("got %q, want %q", got, s.Events)
	}
	if took := time.Since(began).Seconds(); s.Seconds != nil && (took < s.Seconds[0] || took > s.Seconds[1]) {
		t.Errorf("it took %v s, want %v", took, s.Seconds)
	}
	if synctest.Wait(); s.Joined != "" && s.joined != s.Joined {
		t.Errorf("it joined %q, want %q", s.joined, s.Joined)
	}
}

func nameInCases(event Event) string {
	switch event := event.(type) {
	case *wire.Turn:
		return "turn"
	case *wire.End:
		return "end"
	case Status:
		if event.State == Closed && event.Err != nil {
			return "closed:" + codeInCases(event.Err)
		}
		return fmt.Sprint(event.State)
	}
	return ""
}

func codeInCases(err error) string {
	codes := []string{"disconnected", "ended", "gone", "malformed"}
	for i, sentinel := range []error{ErrDisconnected, ErrEnded, ErrGone, ErrMalformed} {
		if errors.Is(err, sentinel) {
			return codes[i]
		}
	}
	if refused, ok := errors.AsType[*JoinError](err); ok {
		return refused.Code
	}
	if removal, ok := errors.AsType[*wire.Refusal](err); ok {
		return removal.Code
	}
	if _, ok := errors.AsType[*HTTPError](err); ok {
		return "http"
	}
	return err.Error()
}

// answer takes a node's next answer on a route. The last one repeats.
func (s *scriptedNodes) answer(host, route string) string {
	if s.offline {
		return "silent"
	}
	node := s.Nodes[slices.Index(s.hosts, host)]
	script := node[route]
	if len(script) == 0 {
		return "not_found"
	}
	node[route] = script[min(1, len(script)-1):]
	return script[0]
}

func (s *scriptedNodes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/ws" {
		s.serveSocket(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, answered := s.answers[s.answer(r.Host, path.Base(r.URL.Path))]
	if !answered {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write([]byte(reply.Body))
}

func (s *scriptedNodes) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	p, steps := &peer{t: s.t, conn: conn}, "welcome"
	id := p.read().GetMatchJoin().GetMatchId()
	s.mu.Lock()
	switch {
	case s.Before != "":
		steps, s.Before = s.Before, ""
	case s.first == nil:
		s.first = p
	default:
		node, _, _ := strings.Cut(r.Host, ".")
		steps, s.joined = s.answer(r.Host, id), node+" "+id
	}
	s.mu.Unlock()
	go s.act(p, steps)
	for p.read().Message != nil { // A pipe has no buffer, so the client's writes need a reader.
		continue
	}
}

func (s *scriptedNodes) act(p *peer, steps string) {
	for step := range strings.SplitSeq(steps, ", ") {
		switch verb, code, _ := strings.Cut(step, " "); verb {
		case "welcome":
			welcome := &wire.Welcome{Key: "key", Slot: 1, Label: fmt.Sprintf(`{"douki": 1, "tick_rate": 10, "durable": %t}`, s.Durable)}
			if s.Spectator {
				welcome.Slot = 0
			}
			if p.send(wire.OpWelcome, welcome); !s.Lobby {
				p.send(wire.OpStart, testStart)
			}
		case "not_found":
			p.refuse(rtapi.Error_MATCH_NOT_FOUND, "Match not found")
		case "reject":
			p.refuse(rtapi.Error_MATCH_JOIN_REJECTED, code+": no")
		case "busy":
			p.refuse(rtapi.Error_MATCH_JOIN_REJECTED, "Match is not currently accepting join requests")
		case "refusal":
			p.send(wire.OpRefusal, &wire.Refusal{Code: code})
		case "shutdown":
			p.send(wire.OpEnd, &wire.End{Reason: wire.EndShutdown})
		case "eviction":
			notice := &rtapi.Notifications{Notifications: []*api.Notification{{Code: -7}}}
			p.write(&rtapi.Envelope{Message: &rtapi.Envelope_Notifications{Notifications: notice}})
		case "bad_world":
			p.sendRaw(wire.OpWorld, []byte{0xff})
		case "close", "silent":
			_ = p.conn.Close()
		case "hang":
		case "offline", "online":
			s.mu.Lock()
			s.offline = verb == "offline"
			s.mu.Unlock()
		case "pause", "resume":
			s.client.SetPaused(verb == "pause")
		case "network":
			s.client.NetworkChanged()
		case "turn":
			p.send(wire.OpTurns, &wire.Turns{Turns: []*wire.Turn{{Turn: 1}}})
		case "wait":
			length, _ := time.ParseDuration(code + "s")
			time.Sleep(length)
		default:
			s.t.Errorf("unknown step %q", step)
		}
	}
}

func (s *scriptedNodes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	s.conns <- far
	return near, nil
}

func (s *scriptedNodes) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.t.Context().Done():
		return nil, net.ErrClosed
	}
}

func (*scriptedNodes) Close() error   { return nil }
func (*scriptedNodes) Addr() net.Addr { return new(net.TCPAddr) }
