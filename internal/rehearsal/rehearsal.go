// Package rehearsal is `douki room`: a real match on a manual clock, for tests of rules in other languages.
// The test is its worker, and drives it with the requests that docs/workers.md lists.
package rehearsal

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/workers"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

const seedBytes = 16

// Run serves one worker until its input ends.
func Run(in io.Reader, out io.Writer) error {
	r := new(rehearsal)
	hub := workers.New(workers.Options{Log: silence{}, InGo: func(string) bool { return false }, Answer: r.answer})
	hub.Store = noStore{}
	if err := hub.Serve(&pipe{in, out}); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type rehearsal struct {
	mu      sync.Mutex
	rules   *driver
	match   *gametest.Match
	players []*player
	faults  int // How many the test has been told of.
}

type player struct {
	*gametest.Player
	name string
	told int
}

type request struct {
	User    string
	Op      wire.Op
	Message json.RawMessage
	Count   int
	Data    []byte
}

type response struct {
	Messages []message `json:"messages"`
	Faults   []string  `json:"faults"`
	Reply    []byte    `json:"reply"`
}

type message struct {
	User    string          `json:"user"`
	Op      wire.Op         `json:"op"`
	Name    string          `json:"name"`
	Message json.RawMessage `json:"message"`
}

func (r *rehearsal) answer(_ context.Context, version *workers.Version, name string, body []byte) (_ any, err error) {
	if name == "nakama" {
		return nil, errors.New("a room has no Nakama; give it a stand-in")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { // That is how gametest says that the test is wrong.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	var q request
	var reply []byte
	switch {
	case name == "open":
		r.rules.close()
		r.rules = &driver{Version: version, results: make(chan *worker.Result, 1)}
		r.match, r.players, r.faults = gametest.New(r.rules, string(body)), nil, 0
	case r.match == nil:
		return nil, errors.New("open a match first")
	default:
		if err = json.Unmarshal(body, &q); err == nil {
			reply, err = r.step(name, q)
		}
	}
	if err != nil {
		return nil, err
	}
	r.match.Tick(0)
	r.rules.show()
	return r.report(reply), nil
}

func (r *rehearsal) step(name string, q request) (reply []byte, err error) {
	switch name {
	case "join":
		r.players = append(r.players, &player{Player: r.match.Join(q.User), name: q.User})
	case "leave":
		r.find(q.User).Leave()
	case "send":
		m := wire.NewClientMessage(q.Op)
		if m == nil {
			return nil, fmt.Errorf("no client sends op %d", q.Op)
		}
		if err = wire.JSON.Unmarshal(q.Message, m); err == nil {
			r.find(q.User).Send(q.Op, m)
		}
	case "tick":
		r.match.Tick(q.Count)
	case "post":
		r.rules.running().Post(q.Data, func(a rules.Answer) { reply, err = a.Reply, a.Err })
		r.match.Tick(0)
	case "run":
		r.rules.running().Test()
	case "resume":
		r.match.Shutdown()
		r.rules.close()
		resumed, err := r.match.Resume(r.rules)
		if err != nil {
			return nil, err
		}
		resumed.Faults, r.match = r.match.Faults, resumed
	default:
		err = fmt.Errorf("a room takes no request %q", name)
	}
	return reply, err
}

// find gives a user's latest socket.
func (r *rehearsal) find(name string) *player {
	for i := len(r.players) - 1; i >= 0; i-- {
		if r.players[i].name == name {
			return r.players[i]
		}
	}
	panic(fmt.Sprintf("%q has not joined", name))
}

func (r *rehearsal) report(reply []byte) response {
	out := response{Messages: []message{}, Faults: append([]string{}, r.match.Faults[r.faults:]...), Reply: reply}
	r.faults = len(r.match.Faults)
	for _, p := range r.players {
		all := gametest.Received[proto.Message](p.Player)
		for _, m := range all[p.told:] {
			name := string(m.ProtoReflect().Descriptor().Name())
			out.Messages = append(out.Messages, message{p.name, serverOps[name], name, wire.JSON.Marshal(m)})
		}
		p.told = len(all)
	}
	return out
}

var serverOps = func() map[string]wire.Op {
	ops := map[string]wire.Op{}
	for op := range wire.OpRefusal + 1 {
		if m := wire.NewServerMessage(op); m != nil {
			ops[string(m.ProtoReflect().Descriptor().Name())] = op
		}
	}
	return ops
}()

// driver is the rules as gametest has them. It puts each call to the worker at once, and waits for the answer.
type driver struct {
	*workers.Version
	room      *room.Room
	line      host.Line
	results   chan *worker.Result // Nil is a worker that is lost.
	exchanges int
}

func (d *driver) Settings() operator.Settings {
	return operator.Settings{Presets: d.Presets(), Maps: d.Maps()}
}

func (d *driver) Drive(r *room.Room) {
	d.room = r
	calls := r.Rules().Remote()
	if calls == nil {
		return
	}
	calls.SendViews() // A test may ask for one between calls.
	for calls.Flush(); calls.IsDue(); calls.Flush() {
		d.exchange(calls)
	}
}

func (d *driver) running() *rules.Remote {
	if d.room == nil || !d.room.Rules().Commands().AreTaken() {
		panic("the match has not started, or has ended; it starts when its players have joined")
	}
	return d.room.Rules().Remote()
}

// show brings the worker's mirror up to date.
func (d *driver) show() {
	if d.room.Rules().Match().World != nil {
		d.exchange(d.room.Rules().Remote())
	}
}

func (d *driver) exchange(calls *rules.Remote) {
	if d.line == nil {
		if d.line = d.Hire(d); d.line == nil {
			panic("the worker has gone")
		}
	}
	e, _ := calls.Next()
	if len(e.Calls) > 0 {
		d.exchanges++
	}
	seed := sha256.Sum256(fmt.Append(nil, d.room.Seed, d.exchanges))
	e.Seed = seed[:seedBytes]
	d.line.Send(e, false)
	result := <-d.results
	if result == nil {
		panic("the worker has gone")
	}
	d.room.Hear(result)
}

func (d *driver) Hear(_ host.Line, result *worker.Result) { d.results <- result }
func (d *driver) Lose(host.Line, bool)                    { d.results <- nil }

func (d *driver) close() {
	if d != nil && d.line != nil {
		d.line.Close()
		d.line = nil
	}
}
