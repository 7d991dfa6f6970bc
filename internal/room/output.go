package room

import (
	"slices"
	"strings"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// Output is what the caller has to do, in this order.
type Output struct {
	Messages []Outgoing
	// Removed are clients to disconnect. The room has already forgotten them.
	Removed []*Client
	// Records go to storage, which answers each with Saved.
	Records []journal.Record
	// Desyncs are for the server's log. Only a match's first few come here.
	Desyncs []*wire.Desync
	// Outcome is set once, when the match has ended `finished`.
	Outcome *Outcome
}

// Outgoing is one payload for clients who share an encoding. To is never empty.
type Outgoing struct {
	Op   wire.Op
	Data []byte
	To   []*Client
}

// Outcome is the result that the players agreed on or the rules gave, and who played.
type Outcome struct {
	Result  []byte
	ByRules bool
	Players []*wire.Player
}

type outbox struct {
	Output
	addressed []*Client // Backs every To.
	audience  []*Client // Scratch space for building one audience.
}

// Drain returns what the calls since the last Drain have produced. Its lists are reused by the next
// call on the room; the payloads and records in them are not.
func (r *Room) Drain() Output {
	out := r.out.Output
	r.out.Output = Output{Messages: out.Messages[:0], Removed: out.Removed[:0], Records: out.Records[:0]}
	r.out.addressed = r.out.addressed[:0]
	return out
}

var encodings = [...]wire.Encoding{wire.Protobuf, wire.JSON}

// broadcast encodes a payload once for each encoding that its audience uses.
func (r *Room) broadcast(op wire.Op, to []*Client, payload wire.Payload) {
	for _, encoding := range encodings {
		if slices.ContainsFunc(to, func(c *Client) bool { return c.encoding == encoding }) {
			r.emit(op, to, encoding, payload.Encode(encoding))
		}
	}
}

// emit sends encoded bytes to those of the clients who use that encoding, now or from their backlog.
func (r *Room) emit(op wire.Op, to []*Client, encoding wire.Encoding, data []byte) {
	first := len(r.out.addressed)
	for _, c := range to {
		if c.encoding == encoding && c.backlog.admits(op, data, r.pacedPerPass()) {
			r.out.addressed = append(r.out.addressed, c)
		}
	}
	if group := r.out.addressed[first:]; len(group) > 0 {
		r.out.Messages = append(r.out.Messages, Outgoing{op, data, group})
	}
}

func (r *Room) send(op wire.Op, to *Client, payload wire.Payload) {
	r.broadcast(op, []*Client{to}, payload)
}

// those returns the clients for whom wanted holds. The list lasts until the next call.
func (r *Room) those(wanted func(*Client) bool) []*Client {
	r.out.audience = r.out.audience[:0]
	for _, c := range r.clients {
		if wanted(c) {
			r.out.audience = append(r.out.audience, c)
		}
	}
	return r.out.audience
}

// maxRefusalBytes bounds a message that quotes a client's or a game's own text.
const maxRefusalBytes = 300

func (r *Room) refuse(c *Client, op wire.Op, refusal *wire.Refusal) {
	refusal.OpCode = uint32(op)
	refusal.Message = strings.ToValidUTF8(refusal.Message[:min(len(refusal.Message), maxRefusalBytes)], "")
	r.send(wire.OpRefusal, c, wire.PayloadOf(refusal))
}
