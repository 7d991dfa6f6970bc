package datagram

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

const (
	ms     = time.Millisecond
	oneWay = 25 * ms
)

var (
	testID     = []byte("ticketid")
	testSecret = []byte("thirty-two bytes of test secret!")

	serverAddress = netip.MustParseAddrPort("192.0.2.1:7354")
	homeAddress   = netip.MustParseAddrPort("198.51.100.1:1000")
	otherAddress  = netip.MustParseAddrPort("203.0.113.1:2000")
)

// faults are what the network does to one end's traffic.
type faults struct {
	loss, duplicates float64
	bursts           float64 // The chance that a datagram starts a blackout of up to 200 ms.
	jitter           time.Duration
	blocked          bool
	maxBytes         int
	socketLoss       float64
}

type sentMessage struct {
	op   wire.Op
	data []byte
	at   time.Duration
}

// A simEnd is an endpoint, and a record of what it did.
type simEnd struct {
	*Endpoint
	faults
	address   netip.AddrPort
	peer      *simEnd
	wakeAt    time.Duration
	darkUntil time.Duration
	asleep    bool // It does not drain its inbox.

	sent      []sentMessage
	latencies []time.Duration // Of those that the peer has received.

	Datagrams, datagramBytes, tunnelMessages, tunnelledBytes int
}

type flight struct {
	at       time.Duration
	to       *simEnd
	data     []byte
	src, dst netip.AddrPort // Zero on the socket.
}

// A sim joins two endpoints by a seeded network, and checks every delivery against what was sent.
// It wakes an endpoint only on an arrival or when it is due, as the shells do.
type sim struct {
	t              testing.TB
	random         *rand.Rand
	now            time.Duration
	client, server *simEnd
	flights        []flight
}

func newTestEndpoint(t testing.TB, r *role) *Endpoint { return newEndpointWith(t, r, GCM) }

func newEndpointWith(t testing.TB, r *role, c Cipher) *Endpoint {
	var peer netip.AddrPort
	if !r.server {
		peer = serverAddress
	}
	e, err := newEndpoint(r, &wire.Ticket{Id: testID, Secret: testSecret, Cipher: string(c)}, peer)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// simulate runs a story in a bubble, where KCP's clock keeps step with the simulated one.
func simulate(t *testing.T, seed uint64, story func(*sim)) {
	synctest.Test(t, func(t *testing.T) {
		s := &sim{
			t:      t,
			random: rand.New(rand.NewPCG(seed, 0)),
			client: &simEnd{Endpoint: newTestEndpoint(t, &clientRole), address: homeAddress},
			server: &simEnd{Endpoint: newTestEndpoint(t, &serverRole), address: serverAddress},
		}
		s.client.peer, s.server.peer = s.server, s.client
		story(s)
	})
}

// simulateBoth runs a story by UDP, and again in a session such as WebTransport's.
func simulateBoth(t *testing.T, seed uint64, story func(*sim)) {
	t.Run("UDP", func(t *testing.T) { simulate(t, seed, story) })
	t.Run("session", func(t *testing.T) {
		simulate(t, seed, func(s *sim) {
			s.client.Endpoint, s.server.Endpoint = newSessionEndpoint(clientRole), newSessionEndpoint(serverRole)
			story(s)
		})
	})
}

func (s *sim) setFaults(f faults) { s.client.faults, s.server.faults = f, f }

func (s *sim) send(from *simEnd, size int) {
	m := sentMessage{wire.Op(s.random.IntN(200)), make([]byte, size), s.now}
	for i := 0; i < size; i += 1 + i/64 {
		m.data[i] = byte(s.random.Uint32())
	}
	if !from.Out.Push(m.op, m.data) {
		s.t.Fatalf("at %v the queue is full", s.now)
	}
	from.sent = append(from.sent, m)
	s.wake(from)
}

func (s *sim) run(d time.Duration) {
	for end := s.now + d; s.now < end; {
		next := min(end, s.client.wakeAt, s.server.wakeAt)
		if len(s.flights) > 0 {
			next = min(next, s.flights[0].at)
		}
		time.Sleep(next - s.now)
		s.now = next
		for len(s.flights) > 0 && s.flights[0].at <= s.now {
			f := s.flights[0]
			s.flights = s.flights[1:]
			s.land(f)
		}
		for _, e := range []*simEnd{s.client, s.server} {
			if e.wakeAt <= s.now {
				s.wake(e)
			}
		}
	}
}

// play sends a small message each way 30 times a second.
func (s *sim) play(d time.Duration) {
	for end := s.now + d; s.now < end; {
		s.send(s.client, 14)
		s.run(16 * ms)
		s.send(s.server, 24)
		s.run(17 * ms)
	}
}

// settle lets everything arrive, and fails if something does not.
func (s *sim) settle() {
	s.t.Helper()
	s.run(10 * time.Second)
	for _, e := range []*simEnd{s.client, s.server} {
		if len(e.latencies) != len(e.sent) || e.err != nil {
			s.t.Fatalf("%d of %d messages from %v arrived; error: %v", len(e.latencies), len(e.sent), e.address, e.err)
		}
	}
}

func (s *sim) land(f flight) {
	switch {
	case !f.dst.IsValid():
		f.to.ReceiveTunnel(f.data, s.now)
	case f.dst == f.to.address:
		f.to.Receive(f.data, f.src, s.now)
	}
	s.wake(f.to)
}

func (s *sim) wake(e *simEnd) {
	var out Buffer
	e.Transmit(&out, s.now)
	for _, d := range out.Datagrams {
		s.launch(e, d)
	}
	for m := e.NextTunnel(s.now); m != nil; m = e.NextTunnel(s.now) {
		s.tunnel(e, m)
	}
	e.wakeAt = e.Due(s.now)
	if !e.asleep {
		s.check(e)
	}
}

func (s *sim) check(e *simEnd) {
	var d stream.Batch
	e.In.Drain(&d)
	for _, m := range d.Messages {
		n := len(e.peer.latencies)
		if n == len(e.peer.sent) || m.Op != e.peer.sent[n].op || !bytes.Equal(d.Payload(m), e.peer.sent[n].data) {
			s.t.Fatalf("at %v, message %d to %v is not the one that was sent", s.now, n, e.address)
		}
		e.peer.latencies = append(e.peer.latencies, s.now-e.peer.sent[n].at)
	}
}

func (s *sim) tunnel(from *simEnd, m []byte) {
	from.tunnelMessages++
	from.tunnelledBytes += len(m)
	if from == s.client && len(m) > 2900 {
		s.t.Fatalf("Nakama would hang up on a message of %d bytes", len(m))
	}
	if s.random.Float64() >= from.socketLoss {
		s.schedule(flight{at: s.now + oneWay, to: from.peer, data: m})
	}
}

func (s *sim) launch(from *simEnd, d port.Datagram) {
	if from.role.inSession {
		d.Addr = from.peer.address
	}
	from.Datagrams++
	from.datagramBytes += len(d.Data)
	if len(d.Data) > MaxBytes {
		s.t.Fatalf("a datagram has %d bytes", len(d.Data))
	}
	if s.random.Float64() < from.bursts {
		from.darkUntil = s.now + s.upTo(200*ms)
	}
	tooLarge := from.maxBytes > 0 && len(d.Data) > from.maxBytes
	if from.blocked || tooLarge || s.now < from.darkUntil || s.random.Float64() < from.loss {
		return
	}
	for again := true; again; again = s.random.Float64() < from.duplicates {
		s.schedule(flight{s.now + oneWay + s.upTo(from.jitter), from.peer, bytes.Clone(d.Data), from.address, d.Addr})
	}
}

func (s *sim) upTo(d time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(d.Milliseconds()+1)) * ms
}

func (s *sim) schedule(f flight) {
	i := len(s.flights)
	for i > 0 && s.flights[i-1].at > f.at {
		i--
	}
	s.flights = slices.Insert(s.flights, i, f)
}

func (s *sim) wantUDP(want bool) {
	s.t.Helper()
	if client, server := s.client.IsCarrying(s.now), s.server.IsCarrying(s.now); client != want || server != want {
		s.t.Fatalf("at %v, on UDP: client %t, server %t; want %t", s.now, client, server, want)
	}
}

// wantLatency checks that the given share of e's messages took at most limit.
func (s *sim) wantLatency(e *simEnd, share float64, limit time.Duration) {
	s.t.Helper()
	sorted := slices.Sorted(slices.Values(e.latencies))
	if got := sorted[int(share*float64(len(sorted)-1))]; got > limit {
		s.t.Errorf("%g%% of the messages from %v took up to %v, want %v", 100*share, e.address, got, limit)
	}
}
