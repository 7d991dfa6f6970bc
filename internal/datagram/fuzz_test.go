package datagram

import (
	"bytes"
	"net/netip"
	"testing"
	"time"

	"github.com/douki/douki/internal/port"
	"github.com/douki/douki/internal/stream"
)

func FuzzParse(f *testing.F) {
	for k := range kindResponse + 2 {
		f.Add(packet{kind: k, lossy: k%2 == 1, echo: 7, ack: 9, content: []byte("8 bytes!")}.appendTo(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, ok := parsePacket(data); ok && !bytes.Equal(p.appendTo(nil), data) {
			t.Errorf("the packet %+v does not encode as it came", p)
		}
		if m, ok := stream.ParseTunnelMessage(data); ok && !bytes.Equal(m.Encode(), data) {
			t.Errorf("the tunnel message %+v does not encode as it came", m)
		}
		if newTestEndpoint(t, &serverRole).Receive(bytes.Clone(data), homeAddress, 0) {
			t.Error("an unsealed datagram was accepted")
		}
	})
}

// FuzzTicketHolder plays a client that has the keys and follows no rules. Each step of its script is
// a byte that picks a kind of packet or the tunnel, a length, and that much content.
func FuzzTicketHolder(f *testing.F) {
	hello := stream.Chunk{Data: []byte{1, 2, 'h', 'i'}}.AppendTo(nil)
	step := func(k kind, content []byte) []byte { return append([]byte{byte(k), byte(len(content))}, content...) }
	const tunnel = kindResponse + 1
	f.Add(append(step(kindChunk, hello), step(kindPing, nil)...))
	f.Add(step(kindKCP, kcpSegment()))
	f.Add(step(tunnel, stream.TunnelMessage{Ack: 100, Chunk: stream.Chunk{Data: []byte{1, 0xff, 0x7f}}}.Encode()))

	f.Fuzz(func(t *testing.T, script []byte) {
		client, server := newTestEndpoint(t, &clientRole), newTestEndpoint(t, &serverRole)
		server.path.peer = homeAddress
		for now := time.Duration(0); len(script) >= 2; now += 90 * ms {
			end := min(2+int(script[1]), len(script))
			k, content := kind(script[0])%(tunnel+1), script[2:end]
			from := []netip.AddrPort{homeAddress, otherAddress}[script[0]/128]
			script = script[end:]

			server.Out.Push(1, make([]byte, 300))
			client.opener.highest = server.sealer.last
			if k == tunnel {
				server.ReceiveTunnel(content, now)
			}
			datagram := sealed(client, k, content)
			checkReplies(t, answer(server, datagram, from, now), len(datagram))
			server.NextTunnel(now)
			var d stream.Batch
			server.In.Drain(&d)
			for _, m := range d.Messages {
				if len(d.Payload(m)) > serverRole.MaxMessageBytes {
					t.Fatalf("a message of %d bytes was delivered", len(d.Payload(m)))
				}
			}
		}
	})
}

// FuzzSession gives a session's end two datagrams, which nothing has vouched for but the ticket.
func FuzzSession(f *testing.F) {
	for k := range kindResponse + 1 {
		first := newSessionEndpoint(clientRole).sealer.seal(nil, packet{kind: k, content: []byte{0, 0, 0, 0, 1, 2, 'h', 'i'}})
		f.Add(first, []byte{0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0})
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		server := newSessionEndpoint(serverRole)
		server.Out.Push(1, make([]byte, 2*maxRepeatBytes))
		for _, d := range [][]byte{first, second} {
			for _, reply := range answer(server, bytes.Clone(d), netip.AddrPort{}, 0) {
				if p, ok := parsePacket(reply.Data[numberBytes:]); !ok || p.kind > kindChunk || server.bulk.kcp != nil {
					t.Fatalf("a session was sent %x, or has KCP", reply.Data)
				}
			}
		}
	})
}

func checkReplies(t *testing.T, replies []port.Datagram, allowance int) {
	for _, d := range replies {
		if d.Addr != homeAddress {
			allowance -= len(d.Data)
		}
		if allowance < 0 || len(d.Data) > MaxBytes {
			t.Fatalf("%d bytes went to %v", len(d.Data), d.Addr)
		}
	}
}
