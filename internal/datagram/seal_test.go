package datagram

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
)

// sealed is the next datagram of e.
func sealed(e *Endpoint, k kind, content []byte) []byte {
	return e.sealer.seal(nil, packet{kind: k, echo: e.opener.highest, content: content})
}

// answer gives e a copy of a datagram, and returns what e then sends.
func answer(e *Endpoint, data []byte, from netip.AddrPort, now time.Duration) []port.Datagram {
	var out Buffer
	e.Receive(bytes.Clone(data), from, now)
	e.Transmit(&out, now)
	return out.Datagrams
}

func TestOnlyANewAuthenticDatagramChangesAnything(t *testing.T) {
	t.Run("GCM", func(t *testing.T) { testForgeries(t, GCM, CTRHMAC) })
	t.Run("CTRHMAC", func(t *testing.T) { testForgeries(t, CTRHMAC, GCM) })
}

func testForgeries(t *testing.T, c, other Cipher) {
	client, server := newEndpointWith(t, &clientRole, c), newEndpointWith(t, &serverRole, c)
	stranger := newEndpointWith(t, &clientRole, other)
	stranger.sealer.last = 10
	hello := stream.Chunk{Data: []byte{1, 2, 'h', 'i'}}.AppendTo(nil)
	replayed, intact := sealed(client, kindChunk, hello), sealed(client, kindChunk, hello)
	answer(server, replayed, homeAddress, 0)

	bad := [][]byte{
		replayed,
		append(bytes.Clone(testID), sealed(newEndpointWith(t, &serverRole, c), kindPing, nil)...), // Reflected.
		sealed(stranger, kindPing, nil),
		sealed(client, kindResponse+1, nil),
		sealed(client, kindKCP, make([]byte, MaxBytes)),
		append(bytes.Clone(intact), 0),
	}
	for i := range intact {
		altered := bytes.Clone(intact)
		altered[i] ^= 1 << (i % 8)
		bad = append(bad, altered, intact[:i])
	}
	state := func() string {
		return fmt.Sprint(server.opener.highest, server.opener.seen, server.path, server.In, server.speakAt, server.count)
	}
	before := state()
	for _, data := range bad {
		if replies := answer(server, data, otherAddress, ms); len(replies) > 0 || state() != before {
			t.Fatalf("%x got %d replies, and left\n%s\nin place of\n%s", data, len(replies), state(), before)
		}
	}
	if !server.Receive(intact, homeAddress, ms) {
		t.Error("the forgeries spoiled the real datagram")
	}
}

func TestAnUnprovedAddressIsNeverSentMoreThanItSent(t *testing.T) {
	client, server := newTestEndpoint(t, &clientRole), newTestEndpoint(t, &serverRole)
	server.Out.Push(1, make([]byte, 900))
	var token []byte
	for now := time.Duration(0); now < 5*time.Second; now += 100 * ms {
		ping := sealed(client, kindPing, nil)
		replies := answer(server, ping, homeAddress, now)
		if len(replies) != 1 || len(replies[0].Data) > len(ping) || len(answer(server, nil, homeAddress, now+50*ms)) > 0 {
			t.Fatalf("%d bytes were answered with %v, or followed up", len(ping), replies)
		}
		challenge, _ := client.opener.open(replies[0].Data)
		token = challenge.content
	}
	answer(server, sealed(client, kindResponse, []byte("a guess!")), homeAddress, 5*time.Second)
	answer(server, sealed(client, kindResponse, token), otherAddress, 5*time.Second)
	answer(server, sealed(client, kindResponse, token), otherAddress, 5*time.Second)
	if server.path.peer.IsValid() {
		t.Errorf("%v was proved without its own token", server.path.peer)
	}
}

func TestAFloodOfDatagramsIsCutOff(t *testing.T) {
	client, server := newTestEndpoint(t, &clientRole), newTestEndpoint(t, &serverRole)
	answered := 0
	for now := time.Duration(0); now < 2*time.Second; now += ms / 2 {
		answered += len(answer(server, sealed(client, kindPing, nil), homeAddress, now))
	}
	if want := 2 * serverRole.maxDatagramsPerSecond; answered != want {
		t.Errorf("%d datagrams were answered in 2 s, want %d", answered, want)
	}
}

func TestTheReplayWindowAgreesWithASet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var o opener
	seen, highest := map[uint32]bool{}, uint32(0)
	for range 20_000 {
		n := uint32(max(0, int(highest)-100+random.IntN(103)+random.IntN(200)/199*150))
		want := !seen[n] && n+replayWindow > highest
		if o.isNew(n) != want {
			t.Fatalf("with %d the highest, isNew(%d) = %t", highest, n, !want)
		}
		if want {
			o.remember(n)
			seen[n], highest = true, max(highest, n)
		}
	}
}

// kcpSegment is a first segment of data, which asks for an acknowledgement each time that it comes.
func kcpSegment() []byte {
	b := new(bulk).started()
	b.kcp.Send(stream.Chunk{Data: []byte{1, 2, 'h', 'i'}}.AppendTo(nil))
	b.kcp.Update()
	return b.output[0]
}

func TestAPeerThatHasClosedCannotPileUpReplies(t *testing.T) {
	client, server := newTestEndpoint(t, &clientRole), newTestEndpoint(t, &serverRole)
	answer(server, sealed(client, kindKCP, kcpSegment()), homeAddress, 0)
	server.ReceiveTunnel(stream.TunnelMessage{Closed: true}.Encode(), 0)
	for range 100 {
		answer(server, sealed(client, kindKCP, kcpSegment()), homeAddress, 0)
	}
	if waiting := len(server.bulk.output); waiting > 0 {
		t.Errorf("%d replies wait for ever", waiting)
	}
}

func TestAMalformedKCPSegmentEndsTheLink(t *testing.T) {
	client, server := newTestEndpoint(t, &clientRole), newTestEndpoint(t, &serverRole)
	segments := append(kcpSegment(), make([]byte, 24)...)
	answer(server, sealed(client, kindKCP, segments), homeAddress, 0)
	if server.err == nil || server.Receive(sealed(client, kindKCP, segments), homeAddress, 0) {
		t.Errorf("the link still listens, with error %v", server.err)
	}
}
