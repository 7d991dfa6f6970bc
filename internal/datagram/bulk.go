package datagram

import (
	"bytes"
	"time"

	"github.com/xtaci/kcp-go/v5"

	"github.com/douki/douki/internal/stream"
)

const (
	kcpConversation   = 1
	kcpMTU            = MaxBytes - IDBytes - numberBytes - packetHeaderBytes - tagBytes
	kcpWindowSegments = 32
	kcpInterval       = 10 * time.Millisecond // The shortest that KCP allows between updates.

	// A chunk fills at most one segment, so KCP never fragments.
	maxKCPChunkBytes = kcpMTU - kcp.IKCP_OVERHEAD - stream.OffsetBytes
)

// bulk carries chunks through KCP's protocol core. KCP reads the process's clock for itself, and
// allocates for every segment, so an endpoint starts it only when it first needs it.
// The rest lies in the endpoint, which looks at it for every datagram.
type bulk struct {
	kcp      *kcp.KCP // Nil until either end needs it.
	output   [][]byte // What KCP wants sent.
	updateAt time.Duration
	unsent   bool // KCP has been given chunks, and has sent nothing since.
	scratch  *[kcpMTU]byte
}

// started gives b, ready for use.
func (b *bulk) started() *bulk {
	if b.kcp != nil {
		return b
	}
	b.updateAt, b.scratch = never, new([kcpMTU]byte)
	b.kcp = kcp.NewKCP(kcpConversation, func(segments []byte, size int) {
		b.output = append(b.output, bytes.Clone(segments[:size]))
	})
	b.kcp.SetMtu(kcpMTU)
	b.kcp.WndSize(kcpWindowSegments, kcpWindowSegments)
	// KCP's congestion window would collapse under random loss. maxBulkBytes bounds the flow instead.
	const noDelay, fastResend, noCongestionWindow = 1, 2, 1
	b.kcp.NoDelay(noDelay, int(kcpInterval.Milliseconds()), fastResend, noCongestionWindow)
	return b
}

// feed gives KCP as much of the send queue as its window holds.
func (b *bulk) feed(from *stream.Sender, now time.Duration) {
	for from.Waiting(stream.ByKCP) > 0 && b.kcp.WaitSnd() < kcpWindowSegments {
		b.kcp.Send(from.Take(stream.ByKCP, maxKCPChunkBytes).AppendTo(b.scratch[:0]))
		b.updateAt, b.unsent = now, true
	}
}

// update lets KCP send. It is called no more than it must be, because KCP ignores a call that comes
// within kcpInterval of the last, and new data would then wait.
func (b *bulk) update(now, retryDelay time.Duration) {
	if now < b.updateAt {
		return
	}
	before := len(b.output)
	b.kcp.Update()
	b.unsent = b.unsent && len(b.output) == before
	switch {
	case b.kcp.WaitSnd() == 0:
		b.updateAt = never
	case b.unsent:
		b.updateAt = now + kcpInterval
	default:
		b.updateAt = now + retryDelay
	}
}

// input takes the peer's segments, and passes on the chunks that are now in order. Call it no more
// once it has met a malformed segment: KCP then holds back its acknowledgements, without limit.
func (b *bulk) input(segments []byte, accept func(stream.Chunk)) (wellFormed bool) {
	const ackAtOnce = true
	if b.kcp.Input(segments, kcp.IKCP_PACKET_REGULAR, ackAtOnce) < 0 {
		return false
	}
	for {
		n := b.kcp.Recv(b.scratch[:])
		if n < 0 {
			return true
		}
		if c, ok := stream.ParseChunk(b.scratch[:n]); ok {
			accept(c)
		}
	}
}
