package client

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/wire"
)

// maxPayloadBytes leaves room for an envelope within Nakama's 4 KB, past which it closes the socket.
const maxPayloadBytes = 4000

// mergeRate is the share of the server's limit that goes to the messages which supersede themselves.
var mergeRate = limit.Rate{Burst: 30, Interval: time.Second / 60}

// Send sends any message that a client may send, such as a *wire.Input or a *wire.Move.
//
// Past 60 a second, each Steer, Move or SetState waits a moment, and only the newest of its kind goes out.
// Ready, Pick, Result, the latest Steer and Follow, and each unanswered Draw are sent again after a reconnect.
// For the others, Send fails with [ErrDisconnected] while there is no connection.
// A ClientEvent, a Hit or a Command that a dying connection swallows comes back as [Lost].
func (m *Match) Send(message proto.Message) error {
	op, ok := wire.ClientOp(message)
	if !ok {
		return fmt.Errorf("%T is not a message that a client sends", message)
	}
	data := m.options.Encoding.Marshal(message)
	if len(data) > maxPayloadBytes {
		return fmt.Errorf("a %T of %d bytes is over the limit of %d", message, len(data), maxPayloadBytes)
	}
	kept := m.pending.keep(message)
	var err error
	switch op {
	case wire.OpSteer, wire.OpMove, wire.OpSetState:
		if err = m.merger.send(m, op, data); err == nil {
			m.pending.sent(message)
		}
	case wire.OpHit, wire.OpClientEvent, wire.OpCommand:
		m.merger.flush(m) // These are judged from where the player stands.
		m.counting.Lock()
		defer m.counting.Unlock()
		if err = m.SendRaw(op, data); err == nil {
			m.pending.sent(message)
		}
	case wire.OpPause:
		m.merger.flush(m) // Its timer may not run for a long time.
		err = m.SendRaw(op, data)
	case wire.OpQuit:
		m.quitting.Store(true)
		defer m.cancel() // Or the client would take the seat again.
		fallthrough
	default:
		err = m.SendRaw(op, data)
	}
	if kept && errors.Is(err, ErrDisconnected) {
		return nil
	}
	return err
}

// Quit gives up the seat for good, and closes the match. The others can tell that from a lost connection,
// unless the error says that the server could not be told. It waits up to a second for the server to hear.
func (m *Match) Quit() error {
	defer m.Close()
	return m.Send(new(wire.Quit))
}

// SendRaw sends bytes as they are, under any op code.
func (m *Match) SendRaw(op wire.Op, data []byte) error {
	conn, err := m.connection()
	if err != nil {
		return err
	}
	return conn.send(op, data)
}

// write sends a message that has been through Send before.
func (m *Match) write(message proto.Message) error {
	op, _ := wire.ClientOp(message)
	return m.SendRaw(op, m.options.Encoding.Marshal(message))
}

func (m *Match) connection() (*connection, error) {
	select {
	case <-m.done:
		return nil, ErrClosed
	default:
	}
	switch conn := m.conn.Load(); {
	case m.client == nil:
		return nil, ErrClosed
	case conn == nil:
		return nil, ErrDisconnected
	default:
		return conn, nil
	}
}

// reportLost tells the game of the events that the last connection lost, if the server has heard so many.
func (m *Match) reportLost(heard uint32) {
	m.counting.Lock()
	lost := m.pending.lost(heard)
	m.counting.Unlock()
	for _, event := range lost {
		m.emit(event)
	}
}

// ack may fail unheeded: the next connection starts from the same turn.
func (m *Match) ack(turn uint32) { _ = m.Send(&wire.Ack{Turn: turn}) }

// merger keeps an analogue stick within the server's limit, without ever losing where it ends up.
type merger struct {
	mu     sync.Mutex
	epoch  time.Time
	bucket limit.Bucket
	held   []heldMessage // At most one of each kind, oldest first. A timer runs while there are any.
}

type heldMessage struct {
	op   wire.Op
	data []byte
}

func (g *merger) send(m *Match, op wire.Op, data []byte) error {
	if _, err := m.connection(); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.held) == 0 && g.bucket.Take(mergeRate, time.Since(g.epoch)) {
		return m.SendRaw(op, data)
	}
	if len(g.held) == 0 {
		time.AfterFunc(mergeRate.Interval, func() { g.release(m) })
	}
	if i := slices.IndexFunc(g.held, func(held heldMessage) bool { return held.op == op }); i >= 0 {
		g.held[i].data = data
	} else {
		g.held = append(g.held, heldMessage{op, data})
	}
	return nil
}

func (g *merger) release(m *Match) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for ; len(g.held) > 0 && g.bucket.Take(mergeRate, time.Since(g.epoch)); g.held = g.held[1:] {
		_ = m.SendRaw(g.held[0].op, g.held[0].data) // It is pending, for the next connection.
	}
	if len(g.held) > 0 {
		time.AfterFunc(mergeRate.Interval, func() { g.release(m) })
	}
}

func (g *merger) flush(m *Match) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, held := range g.held {
		_ = m.SendRaw(held.op, held.data)
	}
	g.held = nil
}
