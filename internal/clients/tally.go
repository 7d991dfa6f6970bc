package clients

import (
	"time"

	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

// ownProbes marks the ids of a Set's probes. A world's are tick numbers, which stay below it.
const ownProbes = 1 << 31

// tally is what a client has done since its last reading.
type tally struct {
	bytesIn, refusals int
	lastRefusal       string

	probe               uint32 // The last one, until it comes back.
	probedAt, roundTrip time.Duration
}

// NoteRefusal counts one, whether or not the client is told.
func (c *Client) NoteRefusal(refusal *wire.Refusal) {
	c.tally.refusals++
	c.tally.lastRefusal = refusal.Code
}

// Probe measures a client's round trip, if it answers probes. One that has not come back is waited for.
func (s *Set) Probe(c *Client, now time.Duration) {
	const lostAfter = 10 * time.Second
	if t := &c.tally; c.Terms.Probes && (t.probe == 0 || now-t.probedAt > lostAfter) {
		t.probe, t.probedAt = ownProbes|uint32(now.Milliseconds()), now
		s.Tell(c, wire.OpServerProbe, &wire.Probe{Id: t.probe})
	}
}

// TakeProbe reports whether a probe that has come back is one of the Set's.
func (c *Client) TakeProbe(id uint32, arrived time.Duration) bool {
	if t := &c.tally; id == t.probe && id != 0 {
		t.probe, t.roundTrip = 0, max(1, arrived-t.probedAt)
	}
	return id&ownProbes != 0
}

// Read gives what the client has done since the last call.
func (c *Client) Read() vitals.Reading {
	t := &c.tally
	r := vitals.Reading{
		Link: vitals.Link{Path: vitals.Nakama}, RoundTrip: t.roundTrip,
		Refusals: t.refusals, LastRefusal: t.lastRefusal, BytesIn: t.bytesIn, BytesOut: c.TakeBytesSent(),
	}
	if socket, hasPaths := c.Socket.(vitals.Socket); hasPaths {
		r.Link = socket.ReadLink()
	}
	*t = tally{probe: t.probe, probedAt: t.probedAt}
	return r
}
