package datagram

import (
	"math"
	"time"

	"github.com/douki/douki/internal/stream"
)

const (
	// MaxBytes fits the smallest packet that IPv6 guarantees. Longer ones are dropped.
	MaxBytes = 1200
	// MaxClientMessageBytes is Nakama's own limit on the socket.
	MaxClientMessageBytes = 4096
	// maxRepeatBytes is the largest send queue that is repeated in every datagram. KCP takes more.
	maxRepeatBytes = 1024
	// maxBulkBytes is the largest send queue that KCP carries. The socket takes more, since TCP knows
	// how to share a slow link.
	maxBulkBytes = 32 << 10
	// maxSmallBytes is the largest send queue that UDP carries after a stall. Its datagram fits the 576 bytes of any IPv4 path.
	maxSmallBytes = 464
	// maxHurriedBytes is the largest send queue that is repeated early on a lossy path.
	maxHurriedBytes = 256
	// promptAckBytes of new data are acknowledged at once, so that they are not repeated for long.
	promptAckBytes = 256
)

const (
	// ackDelay outlasts a tick at 10 a second, so that acknowledgements ride with the next message.
	ackDelay = 120 * time.Millisecond
	// repeatDelay is how long a send queue waits for a later message before it is sent again alone.
	repeatDelay = 150 * time.Millisecond
	// firstLossyDelay and nextLossyDelay take its place while the peer reports loss.
	firstLossyDelay = 10 * time.Millisecond
	nextLossyDelay  = 40 * time.Millisecond
	// lossMemory is how close two losses must be to make a path lossy, and how long it stays so.
	lossMemory = 8 * time.Second
	// keepaliveDelay is the longest silence of an end that is using UDP, or trying to.
	keepaliveDelay = 250 * time.Millisecond
	// blockedAfter is how long UDP may go without a round trip, or without moving the send queue.
	blockedAfter = 1200 * time.Millisecond
	// stallPenalty is how long the socket takes over from a path that answers but moves nothing.
	// It doubles with each stall.
	stallPenalty    = 3 * time.Second
	maxStallPenalty = 5 * time.Minute

	never = stream.Never
)

// A role holds the limits that differ between the two ends.
type role struct {
	stream.Limits
	server bool
	// inSession leaves encryption and addresses to a session, and has no KCP.
	inSession bool
	// Authentic datagrams past this many are dropped, as if lost.
	maxDatagramsPerSecond int
}

var serverRole = role{server: true, maxDatagramsPerSecond: 1000, Limits: stream.Limits{
	MaxQueueBytes:     8 << 20,
	MaxMessageBytes:   MaxClientMessageBytes,
	MaxUnreadBytes:    256 << 10,
	MaxUnreadMessages: 256,
	MaxTunnelBytes:    512 << 10,
	TunnelWindowBytes: 8 << 20,
	TunnelAckDelay:    250 * time.Millisecond,
}}

// ServerLimits are those of a stream's server end, on every path.
func ServerLimits() *stream.Limits { return &serverRole.Limits }

// A client drains after every arrival and trusts its server, so its limits are loose.
var clientRole = role{maxDatagramsPerSecond: math.MaxInt, Limits: stream.Limits{
	MaxQueueBytes:     1 << 20,
	MaxMessageBytes:   serverRole.MaxQueueBytes,
	MaxUnreadBytes:    2 * serverRole.MaxQueueBytes,
	MaxUnreadMessages: math.MaxInt,
	MaxTunnelBytes:    2800, // Within Nakama's 4,096 bytes, even as base64.
	TunnelWindowBytes: 32 << 10,
	TunnelAckDelay:    time.Second,
	TunnelRetryDelay:  time.Second,
}}
