package udp

import (
	"math"
	"time"
)

const (
	// maxDatagramBytes fits the smallest packet that IPv6 guarantees. Longer ones are dropped.
	maxDatagramBytes = 1200
	// maxRepeatBytes is the largest backlog that is repeated in every datagram. KCP takes more.
	maxRepeatBytes = 1024
	// maxBulkBytes is the largest backlog that KCP carries. The socket takes more, since TCP knows
	// how to share a slow link.
	maxBulkBytes = 32 << 10
	// maxSmallBytes is the largest backlog that UDP carries after a stall. Its datagram fits the 576 bytes of any IPv4 path.
	maxSmallBytes = 464
	// maxHurriedBytes is the largest backlog that is repeated early on a lossy path.
	maxHurriedBytes = 256
	// promptAckBytes of new data are acknowledged at once, so that they are not repeated for long.
	promptAckBytes = 256
	// promptTunnelAckBytes is the same for the socket, where it keeps the sender's window open.
	promptTunnelAckBytes = 16 << 10
	// keptBufferBytes is how large a buffer may stay once it is empty.
	keptBufferBytes = 64 << 10
)

const (
	// ackDelay outlasts a tick at 10 a second, so that acknowledgements ride with the next message.
	ackDelay = 120 * time.Millisecond
	// repeatDelay is how long a backlog waits for a later message before it is sent again alone.
	repeatDelay = 150 * time.Millisecond
	// firstLossyDelay and nextLossyDelay take its place while the peer reports loss.
	firstLossyDelay = 10 * time.Millisecond
	nextLossyDelay  = 40 * time.Millisecond
	// lossMemory is how close two losses must be to make a path lossy, and how long it stays so.
	lossMemory = 8 * time.Second
	// keepaliveDelay is the longest silence of an end that is using UDP, or trying to.
	keepaliveDelay = 250 * time.Millisecond
	// blockedAfter is how long UDP may go without a round trip, or without moving the backlog.
	blockedAfter = 1200 * time.Millisecond
	// stallPenalty is how long the socket takes over from a path that answers but moves nothing.
	// It doubles with each stall.
	stallPenalty    = 3 * time.Second
	maxStallPenalty = 5 * time.Minute

	never = time.Duration(math.MaxInt64)
)

// A role holds the limits that differ between the two ends.
type role struct {
	server bool

	maxQueueBytes   int // Unacknowledged; past it, send fails.
	maxMessageBytes int // Of a received payload; a longer one ends the link.
	// Past either of these, arriving bytes go unacknowledged until the inbox is drained.
	maxInboxBytes    int
	maxInboxMessages int
	// Authentic datagrams past this many are dropped, as if lost.
	maxDatagramsPerSecond int

	maxTunnelBytes    int // Of the stream in one socket message.
	tunnelWindowBytes int // Tunnelled and unacknowledged; the rest waits.
	tunnelAckDelay    time.Duration
	// tunnelRetryDelay, unless zero, is how long tunnelled bytes may go unacknowledged before they
	// are sent again. Nakama drops a client's messages when the match's input queue is full.
	tunnelRetryDelay time.Duration
}

var serverRole = role{
	server:                true,
	maxQueueBytes:         8 << 20,
	maxMessageBytes:       4096,
	maxInboxBytes:         256 << 10,
	maxInboxMessages:      256,
	maxDatagramsPerSecond: 1000,
	maxTunnelBytes:        512 << 10,
	tunnelWindowBytes:     8 << 20,
	tunnelAckDelay:        250 * time.Millisecond,
}

// A client drains its inbox after every arrival and trusts its server, so its limits are loose.
var clientRole = role{
	maxQueueBytes:         1 << 20,
	maxMessageBytes:       serverRole.maxQueueBytes,
	maxInboxBytes:         2 * serverRole.maxQueueBytes,
	maxInboxMessages:      math.MaxInt,
	maxDatagramsPerSecond: math.MaxInt,
	maxTunnelBytes:        2800, // Within Nakama's 4,096 bytes, even as base64.
	tunnelWindowBytes:     32 << 10,
	tunnelAckDelay:        time.Second,
	tunnelRetryDelay:      time.Second,
}
