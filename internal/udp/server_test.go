package udp

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

// kcp-go starts goroutines for its own sessions when it is imported. They stay idle.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

const patience = 20 * time.Second

func listen(t testing.TB) *Server {
	s, err := Listen("127.0.0.1:0", "127.0.0.1:1")
	if err != nil {
		t.Fatal(err)
	}
	s.public = s.port.Addr().String()
	t.Cleanup(s.Close)
	return s
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

func failureOf(l *Link) error { return l.Drain(func(wire.Op, []byte, time.Time) {}) }

// A pair is both ends of a link, with a channel for the Nakama socket.
type pair struct {
	*Link
	client    *Client
	delivered chan []byte
}

func connect(t testing.TB, s *Server, edit ...func(*wire.Ticket)) pair {
	down := make(chan []byte, 64)
	p := pair{Link: s.NewLink(datagram.GCM, func(_ wire.Op, data []byte) { down <- data }, nil), delivered: make(chan []byte, 64)}
	for _, f := range edit {
		f(p.Ticket())
	}
	var err error
	p.client, err = Dial(p.Ticket(),
		func(_ wire.Op, data []byte) { p.FromSocket(data) },
		func(_ wire.Op, data []byte) { p.delivered <- data })
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for data := range down {
			p.client.FromSocket(data)
		}
	}()
	t.Cleanup(func() {
		p.client.Close()
		p.Close()
		close(down)
	})
	return p
}

func (p pair) want(t testing.TB, data []byte) {
	t.Helper()
	select {
	case got := <-p.delivered:
		if !bytes.Equal(got, data) {
			t.Fatalf("got %.20q, want %.20q", got, data)
		}
	case <-time.After(patience):
		t.Fatalf("%.20q did not arrive", data)
	}
}

// echo sends data to the server and back.
func (p pair) echo(t testing.TB, data []byte) {
	t.Helper()
	if err := p.client.Send(wire.OpPing, data); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server has the message", func() (arrived bool) {
		_ = p.Drain(func(op wire.Op, data []byte, _ time.Time) {
			p.Send(op, data)
			arrived = op == wire.OpPing
		})
		return arrived
	})
	p.server.Flush([]*Link{p.Link})
	eventually(t, "the echo is back", func() bool {
		select {
		case <-p.server.closed: // Its sweeper is gone, so only a match's passes send again.
			p.server.Flush([]*Link{p.Link})
		default:
		}
		return len(p.delivered) > 0
	})
	p.want(t, data)
}

func TestLinksShareAPortAndOutliveIt(t *testing.T) {
	s := listen(t)
	pairs := []pair{connect(t, s), connect(t, s), connect(t, s)}
	for i, p := range pairs {
		p.echo(t, []byte("at once"))
		eventually(t, "the client is on UDP", p.client.OnUDP)
		for _, size := range []int{0, 10, 4096} {
			p.echo(t, bytes.Repeat([]byte{byte(i)}, size))
		}
	}
	if got := s.Sessions(); got != len(pairs) {
		t.Errorf("%d sessions, want %d", got, len(pairs))
	}
	s.Close()
	pairs[0].echo(t, []byte("by the socket"))
}

func TestAnAddressThatDoesNotResolveLeavesTheSocket(t *testing.T) {
	p := connect(t, listen(t), func(t *wire.Ticket) { t.Address = "no port" })
	p.echo(t, []byte("hello"))
	if p.client.OnUDP() {
		t.Error("the client claims to be on UDP")
	}
}

func TestCloseDeliversTheLastWords(t *testing.T) {
	s := listen(t)
	p := connect(t, s)
	eventually(t, "the client is on UDP", p.client.OnUDP)
	p.Send(wire.OpEnd, []byte("the end"))
	p.Close()
	p.want(t, []byte("the end"))
	if err := p.client.Send(wire.OpPing, nil); !errors.Is(err, ErrClosed) || s.Sessions() != 0 {
		t.Errorf("after Close, Send gives %v and there are %d sessions", err, s.Sessions())
	}
}

func TestASilentPeerOverflowsItsQueue(t *testing.T) {
	s := listen(t)
	l := s.NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil)
	queued := 0
	for part := make([]byte, 500_000); failureOf(l) == nil; queued += len(part) {
		l.Send(wire.OpTurns, part)
		s.Flush([]*Link{l})
	}
	if queued != 8_500_000 || !strings.Contains(failureOf(l).Error(), "behind") {
		t.Errorf("after %d bytes: %v", queued, failureOf(l))
	}
}

func TestBadStreamsEndTheLink(t *testing.T) {
	tunnelled := func(data ...byte) []byte { return stream.TunnelMessage{Chunk: stream.Chunk{Data: data}}.Encode() }
	for want, data := range map[string][]byte{
		"message of 4097 bytes": tunnelled(1, 0x81, 0x20),
		"not two varints":       tunnelled(bytes.Repeat([]byte{0xff}, 11)...),
		"malformed tunnel":      {1, 2, 3},
	} {
		l := listen(t).NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil)
		l.FromSocket(data)
		if err := failureOf(l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARefusedSendDoesNoHarm(t *testing.T) {
	p := connect(t, listen(t))
	if err := p.client.Send(wire.OpInput, make([]byte, 4097)); err == nil {
		t.Error("a message over the limit was accepted")
	}
	p.echo(t, []byte("still here"))
}

func TestAPanicCostsOneLink(t *testing.T) {
	s := listen(t)
	broken := s.NewLink(datagram.GCM, func(wire.Op, []byte) { panic("a broken socket") }, nil)
	broken.FromSocket(stream.TunnelMessage{Chunk: stream.Chunk{Data: []byte{1, 0}}}.Encode())
	eventually(t, "the sweeper's acknowledgement panics", func() bool { return failureOf(broken) != nil })
	eventually(t, "another client is on UDP", connect(t, s).client.OnUDP)
}

func TestBadAddressesAndTicketsAreNamed(t *testing.T) {
	taken := listen(t).public
	for _, c := range [][3]string{
		{"127.0.0.1:0", "localhost", "public address"},
		{"127.0.0.1:0", ":7354", "public address"},
		{"127.0.0.1:0", "localhost:0", "public address"},
		{"127.0.0.1", "localhost:7354", "listen address"},
		{taken, "localhost:7354", taken},
	} {
		if _, err := Listen(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("Listen(%q, %q) = %v, want %q", c[0], c[1], err, c[2])
		}
	}
	for want, ticket := range map[string]*wire.Ticket{"no address": nil, "must have 8 and 32": {Address: taken},
		`"rot13" is unknown`: {Address: taken, Id: make([]byte, datagram.IDBytes), Secret: make([]byte, datagram.SecretBytes), Cipher: "rot13"}} {
		if _, err := Dial(ticket, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Dial(%v) = %v, want %q", ticket, err, want)
		}
	}
}

// The server reads in order, so if the first reply answers the last datagram, the others got none.
func TestOnlyALiveTicketIsAnswered(t *testing.T) {
	s := listen(t)
	conn, err := net.Dial("udp", s.public)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	dead, live := s.NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil), s.NewLink(datagram.GCM, func(wire.Op, []byte) {}, nil)
	dead.Close()

	var client *datagram.Endpoint
	datagrams := [][]byte{{}, {1}, make([]byte, 37), make([]byte, 2000), append(bytes.Clone(live.ticket.Id), make([]byte, 29)...)}
	for _, ticket := range []*wire.Ticket{{Id: make([]byte, datagram.IDBytes), Secret: make([]byte, datagram.SecretBytes)}, dead.ticket, live.ticket} {
		if client, err = datagram.NewClient(ticket, netip.AddrPort{}); err != nil {
			t.Fatal(err)
		}
		var first datagram.Buffer
		client.Transmit(&first, 0)
		datagrams = append(datagrams, first.Datagrams[0].Data)
	}
	for _, d := range datagrams {
		if _, err := conn.Write(d); err != nil {
			t.Fatal(err)
		}
	}
	reply := make([]byte, datagram.MaxBytes)
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	n, err := conn.Read(reply)
	if err != nil || !client.Receive(reply[:n], netip.AddrPort{}, 0) || client.IsCarrying(0) || s.Sessions() != 1 {
		t.Errorf("the first reply is %x (%v), with %d sessions", reply[:n], err, s.Sessions())
	}
}

func TestATicketNamesItsCipher(t *testing.T) {
	s := listen(t)
	for _, c := range []datagram.Cipher{datagram.GCM, datagram.CTRHMAC} {
		ignore := func(wire.Op, []byte) {}
		ticket := s.NewLink(c, ignore, nil).Ticket()
		client, err := Dial(ticket, ignore, ignore)
		if err != nil || datagram.Cipher(ticket.Cipher) != c {
			t.Fatalf("asked for %q, and got %q: %v", c, ticket.Cipher, err)
		}
		eventually(t, "the client is on UDP", client.OnUDP)
		client.Close()
	}
}
