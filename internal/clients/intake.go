package clients

import (
	"bytes"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/wire"
)

// Message is one payload from a client.
type Message struct {
	Op   wire.Op
	Data []byte
	// Waited is how long ago it reached the server.
	Waited time.Duration
}

var (
	messageRate = limit.Rate{Burst: wire.MaxMessagesPerSecond, Interval: time.Second / wire.MaxMessagesPerSecond}
	warningRate = limit.Rate{Burst: 1, Interval: time.Second}
)

// intake is what one client has been sending.
type intake struct {
	messages, warnings limit.Bucket
	// deferred holds at most one message of each kind that came past the rate, in order of arrival.
	deferred []Message
}

// isLastWord is true of the messages that say where a player ends up. Past the rate one of each waits for the
// next pass, and is not dropped.
func isLastWord(op wire.Op) bool {
	switch op {
	case wire.OpMove, wire.OpSteer, wire.OpSetState, wire.OpAck, wire.OpReady, wire.OpPick, wire.OpResult, wire.OpQuit, wire.OpFollow, wire.OpPause:
		return true
	}
	return false
}

// Allow charges a message to its sender's rate. Past that, a last word is kept for the next pass.
func (s *Set) Allow(c *Client, m Message, now time.Duration) bool {
	if c.tally.bytesIn += len(m.Data); c.intake.messages.Take(messageRate, now-m.Waited) {
		return true
	}
	if isLastWord(m.Op) {
		if len(c.intake.deferred) == 0 {
			s.deferring = append(s.deferring, c)
		}
		c.intake.keep(m)
	}
	return false
}

// TakeDeferring gives the clients for whom Allow has kept a message.
func (s *Set) TakeDeferring() (deferring []*Client) {
	deferring, s.deferring = s.deferring, nil
	return deferring
}

// TakeDeferred gives those messages.
func (c *Client) TakeDeferred() (deferred []Message) {
	deferred, c.intake.deferred = c.intake.deferred, nil
	return deferred
}

// MayWarn reports whether the client is due another rate_limited. One for each dropped message would be a flood of its own.
func (c *Client) MayWarn(now time.Duration) bool { return c.intake.warnings.Take(warningRate, now) }

// keep defers a message in place of an older one of its kind. Of results, the first stands.
func (i *intake) keep(m Message) {
	sameKind := func(old Message) bool { return old.Op == m.Op }
	if m.Op != wire.OpResult || !slices.ContainsFunc(i.deferred, sameKind) {
		i.deferred = append(slices.DeleteFunc(i.deferred, sameKind), Message{Op: m.Op, Data: bytes.Clone(m.Data)})
	}
}

// Decode reads a message in the client's encoding.
func (c *Client) Decode(m Message, into proto.Message) *wire.Refusal {
	if err := c.Encoding().Unmarshal(m.Data, into); err != nil {
		return wire.Refuse(wire.Malformed, "not a %s in %s: %v", into.ProtoReflect().Descriptor().Name(), c.Encoding(), err)
	}
	return nil
}
