package udp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/wire"
)

// A carrier is one of the ways in which the stream travels.
type carrier int

const (
	byRepeat carrier = iota
	byKCP
	bySocket
	carriers
)

// A backlog is the part of the outgoing stream that the peer has not acknowledged.
type backlog struct {
	start offset
	data  bytes.Buffer
	taken [carriers]int // How much of data each carrier has sent.
}

func (b *backlog) size() int { return b.data.Len() }

// push adds a message, unless that would take the backlog past limit.
func (b *backlog) push(op wire.Op, payload []byte, limit int) bool {
	var space [2 * binary.MaxVarintLen64]byte
	header := binary.AppendUvarint(binary.AppendUvarint(space[:0], uint64(op)), uint64(len(payload)))
	if b.size()+len(header)+len(payload) > limit {
		return false
	}
	b.data.Write(header)
	b.data.Write(payload)
	return true
}

// waiting is how many bytes c has yet to send.
func (b *backlog) waiting(c carrier) int { return b.size() - b.taken[c] }

// take gives c its next bytes, up to limit. They are valid until the backlog changes.
func (b *backlog) take(c carrier, limit int) chunk {
	from := b.taken[c]
	b.taken[c] += min(b.waiting(c), limit)
	return chunk{b.start + offset(from), b.data.Bytes()[from:b.taken[c]]}
}

// rewind makes c begin again at the first unacknowledged byte.
func (b *backlog) rewind(c carrier) { b.taken[c] = 0 }

// acknowledge forgets the bytes before ack, and reports whether there were any.
func (b *backlog) acknowledge(ack offset) bool {
	n := ack.minus(b.start)
	if n <= 0 || n > b.size() {
		return false
	}
	b.start = ack
	b.data.Next(n)
	for c := range b.taken {
		b.taken[c] = max(0, b.taken[c]-n)
	}
	if b.size() == 0 && b.data.Cap() > keptBufferBytes {
		b.data = bytes.Buffer{}
	}
	return true
}

// A message is one that has arrived whole. Its payload lies in its delivery's data.
type message struct {
	op       wire.Op
	from, to int
	at       time.Duration
}

// A delivery is a run of messages. Its buffers go back and forth between an inbox and its reader.
type delivery struct {
	data     []byte
	messages []message
}

func (d *delivery) payload(m message) []byte { return d.data[m.from:m.to:m.to] }

// An inbox cuts the incoming stream into messages, and holds them until they are drained.
type inbox struct {
	delivery
	next   offset // The first byte that has not arrived.
	parsed int    // Where in data the unfinished message begins.
}

// accept keeps what is new in c. It ignores a chunk that would leave a gap or that finds the inbox
// full: those bytes go unacknowledged, and so come again.
func (in *inbox) accept(c chunk, r *role, now time.Duration) error {
	known := in.next.minus(c.at)
	if known < 0 || known >= len(c.data) || len(in.data) >= r.maxInboxBytes || len(in.messages) >= r.maxInboxMessages {
		return nil
	}
	in.data = append(in.data, c.data[known:]...)
	in.next += offset(len(c.data) - known)
	return in.cut(r.maxMessageBytes, now)
}

var errBadHeader = errors.New("udp: the peer sent a message whose header is not two varints")

func (in *inbox) cut(maxBytes int, now time.Duration) error {
	for {
		rest := in.data[in.parsed:]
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
		case size > uint64(maxBytes):
			return fmt.Errorf("udp: the peer sent a message of %d bytes; the limit is %d", size, maxBytes)
		}
		from := in.parsed + opBytes + sizeBytes
		to := from + int(size)
		if to > len(in.data) {
			return nil
		}
		in.messages = append(in.messages, message{wire.Op(op), from, to, now})
		in.parsed = to
	}
}

// drain moves the whole messages into d, and takes d's old buffers in exchange.
func (in *inbox) drain(d *delivery) {
	d.data, d.messages = d.data[:0], d.messages[:0]
	if cap(d.data) > keptBufferBytes {
		*d = delivery{}
	}
	if len(in.messages) == 0 {
		return
	}
	d.data = append(d.data, in.data[in.parsed:]...)
	*d, in.delivery, in.parsed = in.delivery, *d, 0
}
