package client

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// maxPayloadBytes leaves room for an envelope within Nakama's 4 KB, past which it closes the socket.
const maxPayloadBytes = 4000

// Send sends any message that a client may send, such as a *wire.Input or a *wire.Move.
//
// Ready, Result, the latest Steer and each unanswered Draw are sent again after a reconnect.
// For the others, Send fails with [ErrDisconnected] while there is no connection.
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
	err := m.SendRaw(op, data)
	if kept && errors.Is(err, ErrDisconnected) {
		return nil
	}
	return err
}

// SendRaw sends bytes as they are, under any op code.
func (m *Match) SendRaw(op wire.Op, data []byte) error {
	if m.closed() || m.client == nil {
		return ErrClosed
	}
	conn := m.conn.Load()
	if conn == nil {
		return ErrDisconnected
	}
	return conn.send(op, data)
}

func (m *Match) closed() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

// ack may fail unheeded: the next connection starts from the same turn.
func (m *Match) ack(turn uint32) { _ = m.Send(&wire.Ack{Turn: turn}) }
