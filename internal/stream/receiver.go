package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/wire"
)

// A Message is one that has arrived whole. Its payload lies in its Batch.
type Message struct {
	Op       wire.Op
	At       time.Duration
	from, to int
}

// A Batch is a run of messages.
type Batch struct {
	Messages []Message
	data     []byte
}

// Payload is valid until the batch is drained into again.
func (b *Batch) Payload(m Message) []byte { return b.data[m.from:m.to:m.to] }

// A Receiver cuts the incoming stream into messages, and holds them until they are drained.
type Receiver struct {
	limits *Limits
	unread Batch
	next   Offset
	parsed int // Where in the data the unfinished message begins.
}

// Next is the first byte that has not arrived.
func (r *Receiver) Next() Offset { return r.next }

// Unread is how many bytes wait to be drained.
func (r *Receiver) Unread() int { return len(r.unread.data) }

// Accept keeps what is new in c. It ignores a chunk that would leave a gap or that finds the Receiver
// full: those bytes go unacknowledged, and so come again.
func (r *Receiver) Accept(c Chunk, now time.Duration) error {
	known, full := r.next.Minus(c.At), r.Unread() >= r.limits.MaxUnreadBytes || len(r.unread.Messages) >= r.limits.MaxUnreadMessages
	if known < 0 || known >= len(c.Data) || full {
		return nil
	}
	r.unread.data = append(r.unread.data, c.Data[known:]...)
	r.next += Offset(len(c.Data) - known)
	return r.cut(now)
}

var errBadHeader = errors.New("the peer sent a message whose header is not two varints")

func (r *Receiver) cut(now time.Duration) error {
	for {
		rest := r.unread.data[r.parsed:]
		op, opBytes := binary.Uvarint(rest)
		if opBytes < 0 {
			return errBadHeader
		}
		size, sizeBytes := binary.Uvarint(rest[opBytes:])
		switch {
		case sizeBytes < 0:
			return errBadHeader
		case sizeBytes == 0:
			return nil
		case size > uint64(r.limits.MaxMessageBytes):
			return fmt.Errorf("the peer sent a message of %d bytes; the limit is %d", size, r.limits.MaxMessageBytes)
		}
		from := r.parsed + opBytes + sizeBytes
		to := from + int(size)
		if to > r.Unread() {
			return nil
		}
		r.unread.Messages = append(r.unread.Messages, Message{wire.Op(op), now, from, to})
		r.parsed = to
	}
}

// Drain moves the whole messages into b, in place of what it held.
func (r *Receiver) Drain(b *Batch) {
	if cap(b.data) > keptBufferBytes {
		*b = Batch{}
	}
	b.data, b.Messages = append(b.data[:0], r.unread.data[:r.parsed]...), append(b.Messages[:0], r.unread.Messages...)
	if r.parsed == 0 {
		return
	}
	rest := r.unread.data[r.parsed:]
	if cap(r.unread.data) > keptBufferBytes {
		r.unread = Batch{}
	}
	r.unread.data, r.unread.Messages, r.parsed = append(r.unread.data[:0], rest...), r.unread.Messages[:0], 0
}
