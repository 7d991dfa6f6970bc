package delivery

import (
	"cmp"

	"github.com/douki/douki/wire"
)

const (
	// CongestedBacklog is more messages than a client can bring on itself with one burst.
	CongestedBacklog = 2 * wire.MaxMessagesPerSecond
	// MaxBacklog is the most messages that are kept for one client.
	MaxBacklog = 4096

	// defaultFrameKB is the buffer of Godot's WebSocket, the smallest among Nakama's SDKs.
	defaultFrameKB = 64
	// envelopeBytes is left in a frame for what Nakama wraps a payload in.
	envelopeBytes = 1536
	// smallPayloadBytes fit the smallest frame that a client may ask for.
	smallPayloadBytes = 8 << 10
)

// Recipient is one socket, as far as sending goes.
type Recipient struct {
	// Socket is the transport's own: whatever it needs in order to reach this client.
	Socket any

	encoding   wire.Encoding
	sentInPass int
	bytesSent  int
	frameKB    int
	// backlog holds what did not fit in the passes so far, oldest first.
	backlog []held
}

type held struct {
	op   wire.Op
	data []byte
}

// NewRecipient makes one with an empty backlog. It takes the largest frame that the client reads, or 0 for the default.
func NewRecipient(encoding wire.Encoding, frameKB int) Recipient {
	return Recipient{encoding: encoding, frameKB: frameKB}
}

// MaxPayloadBytes is what fits a frame. Nakama's JSON carries a payload as base64.
func (r *Recipient) MaxPayloadBytes() int {
	return (cmp.Or(r.frameKB, defaultFrameKB)<<10 - envelopeBytes) / 4 * 3
}

// Encoding is the one that the client asked for.
func (r *Recipient) Encoding() wire.Encoding { return r.encoding }

// HasBacklog reports whether any message waits for a later pass.
func (r *Recipient) HasBacklog() bool { return len(r.backlog) > 0 }

// IsCongested reports whether others should stop adding to the backlog.
func (r *Recipient) IsCongested() bool { return len(r.backlog) > CongestedBacklog }

// HasOverflowed reports whether a message has been lost, so that the client must go.
func (r *Recipient) HasOverflowed() bool { return len(r.backlog) > MaxBacklog }

// EndPass gives the client a new share of its socket's queue.
func (r *Recipient) EndPass() { r.sentInPass = 0 }

// TakeBytesSent counts the payloads since the last call.
func (r *Recipient) TakeBytesSent() (bytes int) {
	bytes, r.bytesSent = r.bytesSent, 0
	return bytes
}

// DropBacklog is for a socket that has no later pass, and whose last message must reach it.
func (r *Recipient) DropBacklog() { r.sentInPass, r.backlog = 0, nil }

// admits reports whether a message may go out now. If not, it is kept for a later pass.
func (r *Recipient) admits(op wire.Op, data []byte, perPass int) bool {
	switch {
	case !isPaced(op):
	case r.HasBacklog() || r.sentInPass >= perPass:
		if !r.HasOverflowed() {
			r.backlog = append(r.backlog, held{op, data})
		}
		return false
	default:
		r.sentInPass++
	}
	r.bytesSent += len(data)
	return true
}

// isPaced is false for the messages that are few by construction, so that turns never wait behind a burst.
func isPaced(op wire.Op) bool {
	switch op {
	case wire.OpWelcome, wire.OpLobby, wire.OpStart, wire.OpTurns, wire.OpServerSnapshot, wire.OpSnapshotWanted, wire.OpEnd:
		return false
	}
	return true
}
