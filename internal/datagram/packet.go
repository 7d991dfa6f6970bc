package datagram

import (
	"encoding/binary"

	"github.com/douki/douki/internal/stream"
)

// A kind says what the content of a packet is.
type kind byte

const (
	kindPing      kind = iota // Nothing.
	kindChunk                 // A chunk of the stream.
	kindKCP                   // KCP segments, whose messages are chunks.
	kindChallenge             // A token, sent to an address that has yet to prove itself.
	kindResponse              // That token, returned.
)

const (
	flagLossy = 0x80 // Beside a packet's kind.

	packetHeaderBytes = 9
	tokenBytes        = 8
)

// A packet is the plaintext of a datagram.
type packet struct {
	kind    kind
	lossy   bool          // The sender is losing the receiver's datagrams.
	echo    uint32        // The highest datagram number that the sender has received.
	ack     stream.Offset // The first byte that the sender lacks.
	content []byte
}

func (p packet) appendTo(b []byte) []byte {
	first := byte(p.kind)
	if p.lossy {
		first |= flagLossy
	}
	b = binary.BigEndian.AppendUint32(append(b, first), p.echo)
	b = binary.BigEndian.AppendUint32(b, uint32(p.ack))
	return append(b, p.content...)
}

func parsePacket(b []byte) (packet, bool) {
	if len(b) < packetHeaderBytes {
		return packet{}, false
	}
	p := packet{
		kind:    kind(b[0] &^ flagLossy),
		lossy:   b[0]&flagLossy != 0,
		echo:    binary.BigEndian.Uint32(b[1:]),
		ack:     stream.Offset(binary.BigEndian.Uint32(b[5:])),
		content: b[packetHeaderBytes:],
	}
	switch p.kind {
	case kindPing:
		return p, len(p.content) == 0
	case kindChunk:
		return p, len(p.content) >= stream.OffsetBytes
	case kindKCP:
		return p, len(p.content) > 0
	case kindChallenge, kindResponse:
		return p, len(p.content) == tokenBytes
	}
	return packet{}, false
}
