package room_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

// table is a room with named clients, a clock and a database around it.
// The clients "a" and "a2" are two sockets of the user "a".
type table struct {
	t       testing.TB
	room    *room.Room
	host    room.Host
	passes  int
	clients map[string]*room.Client
	heard   transcript

	databaseAway bool
	queued       []journal.Record
	saved        journal.Saved
}

func newTable(t testing.TB, text string, matched bool) *table {
	t.Helper()
	host := room.Host{MaxLogBytes: 64 << 20}
	text, hasCall := strings.CutSuffix(text, " call")
	if hasCall {
		host.MaxCallBytes = 256 << 10
	}
	text, seats, _ := strings.Cut(text, " seats=")
	text, logBytes, small := strings.Cut(text, " log=")
	if small {
		host.MaxLogBytes, _ = strconv.Atoi(logBytes)
	}
	text, invited, _ := strings.Cut(text, " invited=")
	c, err := parser.BuiltinPresets().Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	c.Invited = strings.Fields(strings.ReplaceAll(invited, ",", " "))
	for i, user := range strings.Fields(strings.ReplaceAll(seats, ",", " ")) {
		c.Seats = append(c.Seats, config.Seat{UserID: user, Team: uint32(i%2 + 1), Data: "deck-" + user})
		c.MinPlayers, c.MaxPlayers = i+1, i+1
	}
	identity := room.Identity{Key: "key", Config: c, Seed: 6260, Secret: bytes.Repeat([]byte{7}, 32), Matched: matched}
	return &table{t: t, room: room.New(identity, host), host: host, clients: map[string]*room.Client{}}
}

// do carries out one command, and returns what it made the room say.
func (m *table) do(line string) []string {
	words := strings.Fields(line)
	command, args := words[0], words[1:]
	if !m.act(command, args) && !m.speak(command, args) {
		m.t.Fatalf("unknown command %q", line)
	}
	m.drain()
	return m.heard.take()
}

func (m *table) act(command string, args []string) bool {
	switch command {
	case "join", "admit":
		for name := range strings.SplitSeq(args[0], ",") {
			if m.admit(name, args[1:]) && command == "join" {
				m.room.Enter(m.clients[name])
			}
		}
	case "enter":
		m.room.Enter(m.clients[args[0]])
	case "leave":
		m.room.Leave(m.clients[args[0]])
	case "tick":
		m.run(m.number(append(args, "1")[0]) * room.LoopRate(m.room.Config) / m.room.Config.TickRate)
	case "between":
		m.room.SealOverdue()
	case "wait":
		length, err := time.ParseDuration(args[0])
		if err != nil {
			m.t.Fatal(err)
		}
		m.run(int(length * time.Duration(room.LoopRate(m.room.Config)) / time.Second))
	case "hold":
		m.heard.note(fmt.Sprint("held: ", m.room.Hold(args[0])))
	case "hire":
		m.heard.note(fmt.Sprint("hired: ", m.room.Referee().Hire(args[0])))
	case "finish":
		m.room.Finish([]byte(args[0]))
	case "ban":
		m.room.Ban(args[0])
	case "status":
		m.heard.note(fmt.Sprintf("%+v done=%v", m.room.View().Status(), m.room.View().Done()))
	case "shutdown":
		m.room.Shutdown()
	case "database":
		m.databaseAway = args[0] == "away"
	case "crash":
		m.resume()
	default:
		return false
	}
	return true
}

// speak sends a message from each of the clients that the first argument lists.
func (m *table) speak(command string, args []string) bool {
	var op wire.Op
	var message proto.Message
	number := func(i int) uint32 { return uint32(m.number(args[i])) }
	switch command {
	case "input":
		input := &wire.Input{Turn: number(1)}
		for _, text := range args[2:] {
			input.Ops = append(input.Ops, expand(text))
		}
		op, message = wire.OpInput, input
	case "idle":
		op, message = wire.OpInput, &wire.Input{Turn: number(1), Idle: true}
	case "pick":
		op, message = wire.OpPick, &wire.Pick{Data: expand(args[1])}
	case "pause", "unpause":
		op, message = wire.OpPause, &wire.Pause{Paused: command == "pause"}
	case "quit":
		op, message = wire.OpQuit, &wire.Quit{}
	case "ready":
		op, message = wire.OpReady, &wire.Ready{}
	case "checksum":
		op, message = wire.OpChecksum, &wire.Checksum{Turn: number(1), Value: number(2)}
	case "hashed": // A client, a turn, and the state whose checksum it reports.
		op, message = wire.OpChecksum, &wire.Checksum{Turn: number(1), Value: terms.Checksum([]byte(args[2]))}
	case "testify":
		hash := sha256.Sum256([]byte(args[2]))
		op, message = wire.OpSnapshot, &wire.Snapshot{Turn: number(1), Hash: hash[:], Size: uint32(len(args[2])), Data: []byte(args[2]), Desync: new(true)}
	case "result":
		op, message = wire.OpResult, &wire.Result{Data: expand(args[1])}
	case "draw":
		op, message = wire.OpDraw, &wire.Draw{Id: number(1), Bound: number(2)}
	case "vouch", "upload": // A client, a turn, the state, and for an upload the data.
		hash := sha256.Sum256([]byte(args[2]))
		op, message = wire.OpSnapshot, &wire.Snapshot{Turn: number(1), Hash: hash[:], Size: uint32(len(args[2])), Data: []byte(strings.Join(args[3:], ""))}
	case "resync":
		op, message = wire.OpResync, &wire.Resync{}
	case "ping":
		op, message = wire.OpPing, &wire.Ping{Id: 1}
	case "move":
		op, message = wire.OpMove, &wire.Move{X: int32(number(1)), Y: int32(number(2))}
	case "raw":
		m.room.Receive(m.clients[args[0]], room.Message{Op: wire.Op(number(1)), Data: []byte(strings.Join(args[2:], " "))})
		return true
	default:
		return false
	}
	for name := range strings.SplitSeq(args[0], ",") {
		m.send(name, op, message)
	}
	return true
}

func (m *table) send(name string, op wire.Op, message proto.Message) {
	c := m.clients[name]
	m.room.Receive(c, room.Message{Op: op, Data: c.Encoding().Marshal(message)})
}

// expand reads "x*5" as "xxxxx".
func expand(text string) []byte {
	unit, times, repeated := strings.Cut(text, "*")
	if count, err := strconv.Atoi(times); repeated && err == nil {
		return bytes.Repeat([]byte(unit), count)
	}
	return []byte(text)
}

func (m *table) admit(name string, pairs []string) bool {
	metadata := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		metadata[key] = value
	}
	user := strings.TrimRight(name, "0123456789")
	c, refusal := m.room.Admit(user, user, metadata)
	if refusal != nil {
		m.heard.note(name + " is refused: " + refusal.Error())
		return false
	}
	c.Socket, m.clients[name] = name, c
	return true
}

func (m *table) run(passes int) {
	for range passes {
		m.pass()
		m.drain()
	}
}

func (m *table) pass() {
	m.passes++
	m.room.SetTime(time.Duration(m.passes) * time.Second / time.Duration(room.LoopRate(m.room.Config)))
	m.room.Tick()
}

func (m *table) drain() {
	for {
		out := m.room.Drain()
		m.heard.record(m.t, out)
		m.queued = append(m.queued, out.Records...)
		if m.databaseAway || len(m.queued) == 0 {
			return
		}
		record := m.queued[0]
		m.queued = m.queued[1:]
		m.saved.Add(record)
		m.room.Saved(record)
	}
}

func (m *table) resume() {
	resumed, err := room.Resume(m.saved, func(config.Match) (room.Host, error) { return m.host, nil })
	if err != nil {
		m.t.Fatal(err)
	}
	m.room, m.passes, m.queued, m.databaseAway = resumed, 0, nil, false
}

func (m *table) number(text string) int {
	value, err := strconv.Atoi(text)
	if err != nil {
		m.t.Fatal(err)
	}
	return value
}
