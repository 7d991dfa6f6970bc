package stream

import (
	"bytes"
	"encoding/binary"

	"github.com/douki/douki/wire"
)

// A Carrier is one of the ways in which the stream travels.
type Carrier int

// The carriers.
const (
	ByRepeat Carrier = iota
	ByKCP
	ByTunnel
	carriers
)

// A Sender holds the part of the outgoing stream that the peer has not acknowledged.
type Sender struct {
	limits *Limits
	start  Offset
	data   bytes.Buffer
	taken  [carriers]int // How much of data each carrier has sent.
}

// Size is how many bytes are unacknowledged.
func (s *Sender) Size() int { return s.data.Len() }

// Push adds a message, unless the queue would then be over its limit.
func (s *Sender) Push(op wire.Op, payload []byte) bool {
	var space [2 * binary.MaxVarintLen64]byte
	header := binary.AppendUvarint(binary.AppendUvarint(space[:0], uint64(op)), uint64(len(payload)))
	if s.Size()+len(header)+len(payload) > s.limits.MaxQueueBytes {
		return false
	}
	s.data.Write(header)
	s.data.Write(payload)
	return true
}

// Waiting is how many bytes c has yet to send.
func (s *Sender) Waiting(c Carrier) int { return s.Size() - s.taken[c] }

// Take gives c its next bytes, up to limit. They are valid until the Sender changes.
func (s *Sender) Take(c Carrier, limit int) Chunk {
	from := s.taken[c]
	s.taken[c] += min(s.Waiting(c), limit)
	return Chunk{s.start + Offset(from), s.data.Bytes()[from:s.taken[c]]}
}

// Rewind makes c begin again at the first unacknowledged byte.
func (s *Sender) Rewind(c Carrier) { s.taken[c] = 0 }

func (s *Sender) acknowledge(ack Offset) bool {
	n := ack.Minus(s.start)
	if n <= 0 || n > s.Size() {
		return false
	}
	s.start = ack
	s.data.Next(n)
	for c := range s.taken {
		s.taken[c] = max(0, s.taken[c]-n)
	}
	if s.Size() == 0 && s.data.Cap() > keptBufferBytes {
		s.data = bytes.Buffer{}
	}
	return true
}
