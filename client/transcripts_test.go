package client

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

var updateTranscripts = flag.Bool("update", false, "rewrite the transcripts' hex and outcomes from their text")

// TestTranscripts plays the files that every client must agree with. docs/clients.md has their format.
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("transcripts/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(string(text), "\n")
			got := transcribe(t, want)
			if *updateTranscripts {
				if err := os.WriteFile(path, []byte(strings.Join(got, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			for i := range max(len(got), len(want)) {
				if i >= min(len(got), len(want)) || got[i] != want[i] {
					t.Fatalf("%s:%d:\ngot  %q\nwant %q", path, i+1, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
				}
			}
		})
	}
}

// transcribe takes each step in lines, and gives the lines again with the outcomes that it saw.
func transcribe(t *testing.T, lines []string) (out []string) {
	var a *actor
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, " "):
		case line == "" || line[0] == '#':
			out = append(out, line)
		case strings.HasPrefix(line, "case "):
			a, out = newActor(t), append(out, line)
		default:
			step, text, described := strings.Cut(line, " | ")
			words := strings.Fields(step)
			var message proto.Message
			if described {
				message = parseMessage(t, text)
				words[len(words)-1] = toHex(wire.Protobuf.Marshal(message))
				line = strings.Join(words, " ") + " | " + text
			}
			out = append(out, line)
			a.events, a.sent, a.rest = nil, nil, nil
			a.take(words, message)
			for _, outcome := range slices.Concat(a.events, a.sent, a.rest) {
				out = append(out, "  "+outcome)
			}
		}
	}
	return out
}

func parseMessage(t *testing.T, text string) proto.Message {
	name, fields, _ := strings.Cut(text, " ")
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("douki.v1." + name))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	message := kind.New().Interface()
	if err := prototext.Unmarshal([]byte(fields), message); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return message
}

func nameOf(message proto.Message) string { return string(message.ProtoReflect().Descriptor().Name()) }

// describe gives a message's hex and text. It evens out the spaces, which prototext varies on purpose.
func describe(message proto.Message) string {
	fields, _ := prototext.MarshalOptions{EmitASCII: true}.Marshal(message)
	text := strings.Fields(nameOf(message) + " " + string(fields))
	return toHex(wire.Protobuf.Marshal(message)) + " | " + strings.Join(text, " ")
}

func toHex(data []byte) string { return cmp.Or(hex.EncodeToString(data), "-") }

// actor is one case's client: a stream, and perhaps a runner that takes its events.
type actor struct {
	t       *testing.T
	stream  stream
	pending pending
	welcome *wire.Welcome
	offline bool

	runner *Runner
	inbox  []Event
	game   tally
	held   []byte
	throws bool
	view   *WorldView

	events, sent, rest []string
}

func newActor(t *testing.T) *actor {
	a := &actor{t: t}
	a.stream = stream{nextTurn: 1, emit: a.emit, ack: func(turn uint32) { _ = a.Send(&wire.Ack{Turn: turn}) }}
	return a
}

func (a *actor) Welcome() *wire.Welcome { return a.welcome }

func (a *actor) recap() []Event { return a.stream.view.recap() }

func (a *actor) Poll() (event Event) {
	if len(a.inbox) > 0 {
		event, a.inbox = a.inbox[0], a.inbox[1:]
	}
	return event
}

func (a *actor) Send(message proto.Message) error {
	if a.offline {
		return ErrDisconnected
	}
	op, _ := wire.ClientOp(message)
	a.sent = append(a.sent, fmt.Sprintf("sent %d %s", op, describe(message)))
	return nil
}

func (a *actor) sendAll(messages []proto.Message) {
	for _, message := range messages {
		_ = a.Send(message)
	}
}

func (a *actor) emit(event Event) {
	switch {
	case !a.pending.observe(event):
	case a.runner != nil || a.view != nil:
		a.inbox = append(a.inbox, event)
	default:
		a.note(event)
	}
}

func (a *actor) note(event Event) {
	var line string
	switch e := event.(type) {
	case proto.Message:
		line = "event " + nameOf(e) + " " + describe(e)
	case *Snapshot:
		line = fmt.Sprintf("snapshot %d %s", e.Turn, toHex(e.State))
	case Lost:
		op, _ := wire.ClientOp(e.Message)
		line = fmt.Sprintf("lost %d %s", op, describe(e.Message))
	case *Fault:
		line = "fault"
	case Status:
		line = "status " + string(e.State)
	case *Repair:
		line = fmt.Sprintf("repair %s %d %s %s", e.Outcome, e.Desync.Turn, toHex(e.Before), toHex(e.After))
	case *Dropped:
		line = "dropped " + reason(e.Err)
		for _, op := range e.Ops {
			line += " " + toHex(op)
		}
	}
	a.events = append(a.events, line)
}

func reason(err error) string {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Code
	}
	for word, cause := range map[string]error{
		"over": errOver, "shutdown": errShutdown, "malformed": ErrMalformed, "unfair_draw": ErrUnfairDraw,
		"missed": ErrMissed, "expired": ErrExpired, "skipped": ErrSkipped, "closed": ErrClosed,
	} {
		if errors.Is(err, cause) {
			return word
		}
	}
	return err.Error()
}

func (a *actor) number(word string) uint32 {
	n, err := strconv.ParseUint(word, 10, 32)
	if err != nil {
		a.t.Fatal(err)
	}
	return uint32(n)
}

func (a *actor) bytes(word string) []byte {
	if word == "-" {
		return nil
	}
	data, err := hex.DecodeString(word)
	if err != nil {
		a.t.Fatal(err)
	}
	return data
}

func (a *actor) take(words []string, message proto.Message) {
	switch words[0] {
	case "from":
		a.stream.nextTurn = a.number(words[1])
	case "connect":
		a.connect(message.(*wire.Welcome))
	case "disconnect":
		a.offline = true
		a.emit(Status{State: Reconnecting})
	case "receive":
		a.receive(wire.Op(a.number(words[1])), a.bytes(words[2]))
	case "send":
		if a.pending.keep(message); !a.offline {
			a.pending.sent(message)
		}
	case "second":
		if ping := a.pending.ping(false); ping != nil {
			_ = a.Send(ping)
		}
		a.sendAll(a.pending.unconfirmed())
	case "view":
		for _, entity := range a.stream.view.list() {
			a.rest = append(a.rest, "entity "+describe(entity))
		}
	case "runner":
		a.startRunner(words[1:])
	case "update":
		a.update(time.Duration(a.number(words[1])) * time.Millisecond)
	case "queue":
		if a.runner.Queue(a.bytes(words[1])) != nil {
			a.rest = append(a.rest, "refused")
		}
	case "hold":
		a.held = a.bytes(words[1])
	case "rollback":
		a.runner.SetRollback(a.number(words[1]))
	case "corrupt":
		a.game.drift = a.number(words[1])
	case "throw":
		a.throws = true
	case "worldview":
		a.startView()
	default:
		a.callView(words)
	}
}

func (a *actor) startView() {
	var err error
	if a.view, err = NewWorldView(a, WorldViewOptions{}); err != nil {
		a.t.Fatal(err)
	}
	smooth.OnAnyEnter(a.view, func(e smooth.Entity) { a.events = append(a.events, fmt.Sprint("entered ", e.ID)) })
	smooth.OnAnyLeave(a.view, func(e smooth.Entity) { a.events = append(a.events, fmt.Sprint("left ", e.ID)) })
}

func (a *actor) callView(words []string) {
	var x, y float64
	_, _ = fmt.Sscan(strings.Join(words[1:], " "), &x, &y) // Some steps have no y.
	switch words[0] {
	case "frame":
		a.view.Update(time.Duration(x) * time.Millisecond)
		for _, e := range a.view.Entities() {
			pose := a.view.Pose(e.ID)
			a.rest = append(a.rest, fmt.Sprint("drawn ", e.ID, whole(e.X), whole(e.Y), whole(pose.Z), whole(pose.Yaw)))
		}
	case "steer":
		a.view.Steer(x, y)
	case "step":
		a.view.Step(x, y)
	case "face":
		a.view.Face(uint16(x))
	case "height":
		a.view.SetHeight(int32(x))
	default:
		a.t.Fatalf("%q is not a step", words[0])
	}
}

var errThrown = errors.New("the game's own bug")

func (a *actor) mayThrow() {
	if a.throws {
		a.throws = false
		panic(errThrown)
	}
}

func (a *actor) connect(welcome *wire.Welcome) {
	wasOffline := a.offline
	a.welcome, a.offline = welcome, false
	a.stream.welcomed(welcome)
	for _, lost := range a.pending.lost(welcome.GetEventsHeard()) {
		a.emit(lost)
	}
	if a.sendAll(a.pending.reconnected()); wasOffline {
		a.emit(Status{State: Connected})
	}
}

func (a *actor) receive(op wire.Op, data []byte) {
	err := a.stream.receive(op, data)
	if travel, ok := errors.AsType[travelError](err); ok {
		a.stream.depart(travel.to)
		a.rest = append(a.rest, "stop travel")
	} else if err != nil {
		a.rest = append(a.rest, "stop "+reason(err))
	}
}

func (a *actor) startRunner(settings []string) {
	var options RunnerOptions
	for _, setting := range settings {
		switch name, value, _ := strings.Cut(setting, "="); name {
		case "rollback":
			options.Rollback = a.number(value)
		case "steps":
			options.StepsPerUpdate = a.number(value)
		case "repeat":
			options.RepeatOps = true
		case "held":
			options.Input = func(uint32) []byte { a.mayThrow(); return a.held }
		case "confirmed":
			options.Confirmed = func(turn *wire.Turn, state []byte) {
				a.rest = append(a.rest, fmt.Sprintf("confirmed %d %s", turn.Turn, toHex(state)))
				a.mayThrow()
			}
		default:
			a.t.Fatalf("%q is not a runner's setting", setting)
		}
	}
	var err error
	a.runner, err = NewRunner(a, func(start *wire.Start) smooth.Game { a.game.total = start.Seed; return &a.game }, options)
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *actor) update(now time.Duration) {
	defer func() {
		if cause := recover(); cause == any(errThrown) {
			a.rest = append(a.rest, "threw")
		} else if cause != nil {
			panic(cause)
		}
	}()
	events, err := a.runner.Update(now)
	if err != nil {
		a.t.Fatal(err)
	}
	for _, event := range events {
		a.note(event)
	}
	p := a.runner.Progress()
	a.rest = append(a.rest, fmt.Sprintf("game %s confirmed=%d shown=%d behind=%d rollbacks=%d delay=%d",
		toHex(a.game.Save()), p.Confirmed, p.Shown, p.Behind, p.Rollbacks, a.runner.InputDelay()))
	if p.MissedInputs > 0 {
		a.rest = append(a.rest, fmt.Sprint("missed ", p.MissedInputs))
	}
}

// tally is the transcripts' game.
type tally struct{ total, drift uint32 }

func (g *tally) Step(turn *wire.Turn) {
	g.total += 1 + g.drift
	for _, input := range turn.Inputs {
		for _, b := range slices.Concat(input.Ops...) {
			g.total = g.total*31 + input.Slot + uint32(b)
		}
	}
}

func (g *tally) Save() []byte { return binary.BigEndian.AppendUint32(nil, g.total) }

func (g *tally) Load(state []byte) error {
	g.total = binary.BigEndian.Uint32(state)
	return nil
}
