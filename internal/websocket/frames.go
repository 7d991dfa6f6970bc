package websocket

import (
	"encoding/binary"
	"errors"

	"github.com/douki/douki/internal/stream"
)

// The parts of a frame's first two bytes, from RFC 6455.
const (
	flagFinal, flagMasked, reservedBits = 0x80, 0x80, 0x70

	opContinue, opBinary  = 0, 2
	opClose               = 8
	opPing, opPong        = 9, 10
	maxShortBytes, isLong = 125, 126
	maskBytes             = 4
)

const (
	// ClockBytes begin each of a client's messages. They are its clock, in milliseconds.
	ClockBytes = 2
	// maxMessageBytes is from a client, and is Nakama's own limit.
	maxMessageBytes = 4096
	// maxChunkBytes is of the stream in one frame to a client, which thus hears often on a slow link.
	maxChunkBytes = 32 << 10
)

var (
	errGoodbye  = errors.New("the client has closed its socket")
	errBadFrame = errors.New("the client sent a frame that is malformed, not binary or too long")
)

func appendHeader(b []byte, op byte, size int) []byte {
	if size <= maxShortBytes {
		return append(b, flagFinal|op, byte(size))
	}
	return binary.BigEndian.AppendUint16(append(b, flagFinal|op, isLong), uint16(size))
}

// appendFrames adds a tunnel message, as several if it is long.
func appendFrames(b []byte, m stream.TunnelMessage) []byte {
	for {
		part, size := m, min(len(m.Chunk.Data), maxChunkBytes)
		part.Chunk.Data = m.Chunk.Data[:size]
		m.Chunk = stream.Chunk{At: m.Chunk.At + stream.Offset(size), Data: m.Chunk.Data[size:]}
		isLast := len(m.Chunk.Data) == 0
		part.Closed = m.Closed && isLast
		if b = part.AppendTo(appendHeader(b, opBinary, part.Size())); isLast {
			return b
		}
	}
}

// A harvest is what one reading held. It shares the bytes that were read.
type harvest struct {
	messages [][]byte
	frames   int
	pinged   bool
	ping     []byte // The last one's payload.
}

// A cutter finds a client's messages in its bytes, wherever the reads and the fragments end.
type cutter struct {
	// rest is what must come before the next read: the fragments of an unfinished message, and then an unfinished frame.
	rest       []byte
	joined     int // How much of rest is fragments.
	fragmented bool
}

// cut takes rest and the bytes that follow it, and overwrites them. After an error, h has what came before.
func (c *cutter) cut(b []byte, h *harvest) error {
	h.messages, h.frames, h.pinged = h.messages[:0], 0, false
	// The message in hand is b[from:to]. Payloads move down to it, over the headers.
	from, to, next := 0, c.joined, c.joined
	for {
		first, payload, size, err := unmask(b[next:])
		if err != nil {
			return err
		}
		if size == 0 {
			c.rest, c.joined = append(append(c.rest[:0], b[from:to]...), b[next:]...), to-from
			return nil
		}
		next += size
		h.frames++
		switch op, final := first&^flagFinal, first&flagFinal != 0; {
		case op == opBinary && !c.fragmented, op == opContinue && c.fragmented:
			if to += copy(b[to:], payload); to-from > maxMessageBytes {
				return errBadFrame
			}
			if c.fragmented = !final; final {
				h.messages, from = append(h.messages, b[from:to]), to
			}
		case !final || len(payload) > maxShortBytes:
			return errBadFrame
		case op == opPing:
			h.pinged, h.ping = true, append(h.ping[:0], payload...)
		case op == opClose:
			return errGoodbye
		case op != opPong:
			return errBadFrame
		}
	}
}

// unmask reads the frame at the start of b, in place. Its size is 0 until it is whole.
func unmask(b []byte) (first byte, payload []byte, size int, err error) {
	const shortest = 2 + maskBytes
	if len(b) < shortest {
		return 0, nil, 0, nil
	}
	length, body := int(b[1]&^flagMasked), shortest
	if length == isLong {
		length, body = int(binary.BigEndian.Uint16(b[2:])), shortest+2
	}
	if b[0]&reservedBits != 0 || b[1]&flagMasked == 0 || b[1]&^flagMasked > isLong || length > maxMessageBytes {
		return 0, nil, 0, errBadFrame
	}
	if len(b) < body+length {
		return 0, nil, 0, nil
	}
	mask, payload := [maskBytes]byte(b[body-maskBytes:]), b[body:body+length]
	for i := range payload {
		payload[i] ^= mask[i%maskBytes]
	}
	return b[0], payload, body + length, nil
}
