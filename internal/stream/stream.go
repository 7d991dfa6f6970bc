// Package stream is a link's two streams of bytes, apart from what carries them. It cuts them into messages,
// keeps what is unacknowledged, and tunnels it through the Nakama socket when no datagram will do.
//
// A carrier always begins at the first unacknowledged byte, or where it left off itself. None depends on another,
// so the receiver just keeps the bytes that are new to it, and a switch has nothing to negotiate or reorder.
package stream

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
)

const (
	// Never is the time of a timer that is not set.
	Never = time.Duration(math.MaxInt64)
	// OffsetBytes is what a Chunk takes besides its data.
	OffsetBytes = 4
	// keptBufferBytes is how large a buffer may stay once it is empty.
	keptBufferBytes = 64 << 10
)

// Limits differ between the two ends.
type Limits struct {
	MaxQueueBytes   int // Unacknowledged; past it, Push fails.
	MaxMessageBytes int // Of a received payload; a longer one is an error.
	// Past either of these, arriving bytes go unacknowledged until the next Drain.
	MaxUnreadBytes, MaxUnreadMessages int

	MaxTunnelBytes    int // Of the stream in one socket message.
	TunnelWindowBytes int // Tunnelled and unacknowledged; the rest waits.
	TunnelAckDelay    time.Duration
	// TunnelRetryDelay, unless zero, is how long tunnelled bytes may go unacknowledged before they
	// are sent again. Nakama drops a client's messages when the match's input queue is full.
	TunnelRetryDelay time.Duration
}

// Stream is one end. It has no sockets, goroutines or clock, and must not be copied after Init.
type Stream struct {
	Out    Sender
	In     Receiver
	Tunnel Tunnel

	// Steady play stays within these. A server touches each stream a few times a second, by when it has left the
	// cache, so every separate buffer would cost more than the work done on it.
	inMessages [2]Message
	inData     [64]byte
	outData    [256]byte
}

// Init makes s an end that has sent and received nothing.
func (s *Stream) Init(limits *Limits) {
	s.Out = Sender{limits: limits, data: *bytes.NewBuffer(s.outData[:0])}
	s.In = Receiver{limits: limits, unread: Batch{Messages: s.inMessages[:0], data: s.inData[:0]}}
	s.Tunnel = Tunnel{limits: limits, out: &s.Out, in: &s.In, ackAt: Never, retryAt: Never}
}

// Acknowledge takes the first byte that the peer lacks, and reports whether that is news.
func (s *Stream) Acknowledge(ack Offset) bool {
	moved := s.Out.acknowledge(ack)
	if moved {
		s.Tunnel.retryAt = Never
	}
	return moved
}

// An Offset is a position in a stream. It wraps, so only differences have meaning.
type Offset uint32

// Minus is how far o lies after p; it is negative if o lies before.
func (o Offset) Minus(p Offset) int { return int(int32(o - p)) }

// A Chunk is a run of a stream's bytes.
type Chunk struct {
	At   Offset
	Data []byte
}

// AppendTo encodes the chunk.
func (c Chunk) AppendTo(b []byte) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(c.At)), c.Data...)
}

// ParseChunk shares b.
func ParseChunk(b []byte) (Chunk, bool) {
	if len(b) < OffsetBytes {
		return Chunk{}, false
	}
	return Chunk{Offset(binary.BigEndian.Uint32(b)), b[OffsetBytes:]}, true
}
