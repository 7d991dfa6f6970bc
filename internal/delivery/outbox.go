// Package delivery addresses a match's messages. It encodes each once for each encoding that its audience uses,
// and spreads a burst over several passes, because Nakama closes a socket whose queue overflows.
package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

const (
	// defaultSocketQueue, in messages, is Nakama's.
	defaultSocketQueue = 64
	// maxRefusalBytes bounds a message that quotes a client's or a game's own text.
	maxRefusalBytes = 300
)

// Message is one payload for recipients who share an encoding. To is never empty.
type Message struct {
	Op   wire.Op
	Data []byte
	To   []*Recipient
}

// Outbox collects the messages of one step.
type Outbox struct {
	perPass   int
	messages  []Message
	addressed []*Recipient // Backs every To.
}

// NewOutbox takes the size of a socket's queue, or 0 for Nakama's default. A quarter is left for turns.
func NewOutbox(socketQueue int) *Outbox {
	return &Outbox{perPass: max(1, cmp.Or(socketQueue, defaultSocketQueue)*3/4)}
}

// Drain returns the messages since the last Drain. The lists are reused by the next call; the payloads are not.
func (o *Outbox) Drain() []Message {
	messages := o.messages
	o.messages, o.addressed = o.messages[:0], o.addressed[:0]
	return messages
}

var encodings = [...]wire.Encoding{wire.Protobuf, wire.JSON}

// Broadcast sends a payload to an audience, and keeps no reference to the list.
func (o *Outbox) Broadcast(op wire.Op, to []*Recipient, payload wire.Payload) {
	for _, encoding := range encodings {
		if !slices.ContainsFunc(to, func(r *Recipient) bool { return r.encoding == encoding }) {
			continue
		}
		if data := payload.Encode(encoding); len(data) <= smallPayloadBytes {
			o.Emit(op, to, encoding, data)
		} else {
			o.emitLarge(op, to, encoding, data, payload)
		}
	}
}

// emitLarge sends a payload in parts, if it can be split, to those whose frames are too small. They share the parts that the smallest needs.
func (o *Outbox) emitLarge(op wire.Op, to []*Recipient, encoding wire.Encoding, data []byte, payload wire.Payload) {
	splitter, splits := payload.(wire.Splitter)
	var roomy, cramped []*Recipient
	maxBytes := len(data)
	for _, r := range to {
		if splits && r.encoding == encoding && r.MaxPayloadBytes() < len(data) {
			cramped, maxBytes = append(cramped, r), min(maxBytes, r.MaxPayloadBytes())
		} else {
			roomy = append(roomy, r)
		}
	}
	if o.Emit(op, roomy, encoding, data); len(cramped) > 0 {
		for _, part := range splitter.Split(encoding, maxBytes) {
			o.Emit(op, cramped, encoding, part)
		}
	}
}

// Emit sends encoded bytes to those of an audience who use that encoding, now or from their backlog.
func (o *Outbox) Emit(op wire.Op, to []*Recipient, encoding wire.Encoding, data []byte) {
	first := len(o.addressed)
	for _, r := range to {
		if r.encoding == encoding && r.admits(op, data, o.perPass) {
			o.addressed = append(o.addressed, r)
		}
	}
	if group := o.addressed[first:]; len(group) > 0 {
		o.messages = append(o.messages, Message{op, data, group})
	}
}

// Send is Broadcast to one.
func (o *Outbox) Send(op wire.Op, to *Recipient, message proto.Message) {
	o.Emit(op, []*Recipient{to}, to.encoding, to.encoding.Marshal(message))
}

// Refuse tells a client why its message with this op code had no effect.
func (o *Outbox) Refuse(to *Recipient, op wire.Op, refusal *wire.Refusal) {
	refusal.OpCode = uint32(op)
	refusal.Message = strings.ToValidUTF8(refusal.Message[:min(len(refusal.Message), maxRefusalBytes)], "")
	o.Send(wire.OpRefusal, to, refusal)
}

// Release sends as much of a client's backlog as this pass has room for.
func (o *Outbox) Release(r *Recipient) {
	backlog := r.backlog
	count := min(len(backlog), o.perPass-r.sentInPass)
	r.backlog = nil
	for _, m := range backlog[:count] {
		o.Emit(m.op, []*Recipient{r}, r.encoding, m.data)
	}
	if count < len(backlog) {
		r.backlog = slices.Delete(backlog, 0, count)
	}
}

// Decode reads a message back, for callers who play the clients too. Turns come unpacked;
// a World does not, since that takes each client's own view.
func (m Message) Decode() (proto.Message, error) {
	message := wire.NewServerMessage(m.Op)
	if message == nil {
		return nil, fmt.Errorf("op code %d is not one that a room sends", m.Op)
	}
	if err := m.To[0].encoding.Unmarshal(m.Data, message); err != nil {
		return nil, fmt.Errorf("op code %d in %v: %w", m.Op, m.To[0].encoding, err)
	}
	if batch, ok := message.(*wire.Turns); ok {
		for _, turn := range batch.Turns {
			if err := turn.Unpack(); err != nil {
				return nil, fmt.Errorf("turn %d: %w", turn.Turn, err)
			}
		}
	}
	return message, nil
}
