package udp

import "encoding/binary"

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
	flagLossy  = 0x80 // Beside a packet's kind.
	flagClosed = 0x01 // In a tunnel message.

	packetHeaderBytes = 9
	tunnelHeaderBytes = 5
	offsetBytes       = 4
	tokenBytes        = 8
)

// An offset is a position in a stream. It wraps, so only differences have meaning.
type offset uint32

// minus is how far o lies after p; it is negative if o lies before.
func (o offset) minus(p offset) int { return int(int32(o - p)) }

// A chunk is a run of a stream's bytes.
type chunk struct {
	at   offset
	data []byte
}

func (c chunk) appendTo(b []byte) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(c.at)), c.data...)
}

func parseChunk(b []byte) (chunk, bool) {
	if len(b) < offsetBytes {
		return chunk{}, false
	}
	return chunk{offset(binary.BigEndian.Uint32(b)), b[offsetBytes:]}, true
}

// A packet is the plaintext of a datagram.
type packet struct {
	kind    kind
	lossy   bool   // The sender is losing the receiver's datagrams.
	echo    uint32 // The highest datagram number that the sender has received.
	ack     offset // The first byte that the sender lacks.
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
		ack:     offset(binary.BigEndian.Uint32(b[5:])),
		content: b[packetHeaderBytes:],
	}
	switch p.kind {
	case kindPing:
		return p, len(p.content) == 0
	case kindChunk:
		return p, len(p.content) >= offsetBytes
	case kindKCP:
		return p, len(p.content) > 0
	case kindChallenge, kindResponse:
		return p, len(p.content) == tokenBytes
	}
	return packet{}, false
}

// A tunnelMessage is the payload of OpClientTunnel and OpServerTunnel.
type tunnelMessage struct {
	closed bool // The sender has gone, and wants no answer.
	ack    offset
	chunk  chunk
}

func (m tunnelMessage) encode() []byte {
	b := make([]byte, 1, tunnelHeaderBytes+offsetBytes+len(m.chunk.data))
	if m.closed {
		b[0] = flagClosed
	}
	return m.chunk.appendTo(binary.BigEndian.AppendUint32(b, uint32(m.ack)))
}

func parseTunnelMessage(b []byte) (tunnelMessage, bool) {
	if len(b) < tunnelHeaderBytes || b[0]&^flagClosed != 0 {
		return tunnelMessage{}, false
	}
	c, ok := parseChunk(b[tunnelHeaderBytes:])
	return tunnelMessage{b[0] == flagClosed, offset(binary.BigEndian.Uint32(b[1:])), c}, ok
}
