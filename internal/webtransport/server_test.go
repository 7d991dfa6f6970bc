package webtransport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/internal/stream"
	"github.com/douki/douki/wire"
)

const patience = 20 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

func awaitEnd(ctx context.Context, t *testing.T, what string) {
	t.Helper()
	eventually(t, what+" has ended", func() bool { return ctx.Err() != nil })
}

func listen(t *testing.T) *Server {
	s, err := Listen(Config{Listen: "127.0.0.1:0"})
	check(t, err)
	s.origin = "https://" + s.port.LocalAddr().String()
	t.Cleanup(s.Close)
	return s
}

// trusting checks a certificate as a browser does that was given hashes.
func trusting(hashes [][]byte) *tls.Config {
	return &tls.Config{NextProtos: []string{http3.NextProtoH3}, InsecureSkipVerify: true, VerifyConnection: func(c tls.ConnectionState) error {
		sum := sha256.Sum256(c.PeerCertificates[0].Raw)
		if !slices.ContainsFunc(hashes, func(hash []byte) bool { return bytes.Equal(hash, sum[:]) }) {
			return errors.New("the ticket does not name the certificate")
		}
		return nil
	}}
}

func dial(t *testing.T, ticket *wire.Ticket) (*wt.Session, error) {
	transport := &wt.Transport{TLSClientConfig: trusting(ticket.CertificateHashes)}
	t.Cleanup(func() { _ = transport.Close() })
	_, session, err := transport.Dial(soon(t), ticket.Url, nil) //nolint:bodyclose // The body is the session.
	return session, err
}

func connect(t *testing.T, s *Server) (*quic.Conn, error) {
	config := &quic.Config{KeepAlivePeriod: time.Second}
	return quic.DialAddr(soon(t), s.port.LocalAddr().String(), trusting(s.certificates.hashes(time.Now())), config)
}

// say sends the nth one-byte message of a stream, in a datagram that echoes n, and waits for the link to have it.
func say(t *testing.T, session *wt.Session, l *Link, n byte) {
	t.Helper()
	datagram := stream.Chunk{At: stream.Offset(3 * (n - 1)), Data: []byte{20, 1, n}}.AppendTo([]byte{0, 0, 0, n, 1, 0, 0, 0, n, 0, 0, 0, 0})
	eventually(t, "the link has the message", func() (arrived bool) {
		check(t, session.SendDatagram(datagram))
		check(t, l.Drain(func(op wire.Op, data []byte, _ time.Time) {
			arrived = op == wire.OpPing && bytes.Equal(data, []byte{n})
		}))
		return arrived
	})
}

func TestALinkOutlastsItsSessions(t *testing.T) {
	s, tunnelled, woken := listen(t), make(chan []byte, 64), make(chan struct{})
	alarm := datagram.NewAlarm(func() { close(woken) })
	alarm.Set()
	l, ticket := s.Open(func(_ wire.Op, data []byte) { tunnelled <- data }, alarm)
	first, err := dial(t, ticket)
	check(t, err)
	say(t, first, l, 1)
	<-woken

	second, err := dial(t, ticket)
	check(t, err)
	awaitEnd(first.Context(), t, "the replaced session")
	say(t, second, l, 2)
	l.Send(wire.OpPong, []byte("by datagram"))
	l.Flush()
	for ctx, got := soon(t), []byte(nil); !bytes.HasSuffix(got, []byte("by datagram")); {
		got, err = second.ReceiveDatagram(ctx)
		check(t, err)
	}

	check(t, second.CloseWithError(0, ""))
	eventually(t, "the tunnel has what was unacknowledged", func() bool {
		return len(tunnelled) > 0 && bytes.HasSuffix(<-tunnelled, []byte("by datagram"))
	})
}

func TestOnlyALiveTicketOpensASession(t *testing.T) {
	s := listen(t)
	l, ticket := s.Open(func(wire.Op, []byte) {}, nil)
	for _, url := range []string{s.origin, s.origin + ticketPath, ticket.Url + "A"} {
		if _, err := dial(t, &wire.Ticket{Url: url, CertificateHashes: ticket.CertificateHashes}); err == nil {
			t.Errorf("%s opened a session", url)
		}
	}
	session, err := dial(t, ticket)
	check(t, err)
	l.Close()
	awaitEnd(session.Context(), t, "the closed link's session")
	if _, err := dial(t, ticket); err == nil || s.Sessions() != 0 {
		t.Errorf("a void ticket gives %v, with %d links", err, s.Sessions())
	}
	eventually(t, "the lobby is empty", func() bool { return s.lobby.visitors.Load() == 0 })
}

func TestConnectionsWithoutATicketAreFewAndBrief(t *testing.T) {
	s := listen(t)
	l, ticket := s.Open(func(wire.Op, []byte) {}, nil)
	player, err := dial(t, ticket)
	check(t, err)
	say(t, player, l, 1)

	s.lobby.visitors.Add(maxVisitors - 1)
	began := time.Now()
	last, err := connect(t, s)
	check(t, err)
	var refusal *quic.TransportError
	if _, err := connect(t, s); !errors.As(err, &refusal) || refusal.ErrorCode != quic.ConnectionRefused {
		t.Fatalf("one too many got %v", err)
	}
	awaitEnd(last.Context(), t, "the connection without a ticket")
	if took := time.Since(began); took > 2*ticketPatience {
		t.Errorf("it lasted %v", took)
	}
	_, err = connect(t, s)
	check(t, err)
	say(t, player, l, 2)
}

func TestAFailedHandshakeLeavesTheLobby(t *testing.T) {
	s := listen(t)
	if _, err := dial(t, &wire.Ticket{Url: s.origin}); err == nil {
		t.Fatal("a certificate was trusted without its hash")
	}
	eventually(t, "the lobby is empty", func() bool { return s.lobby.visitors.Load() == 0 })
}

func TestABusyPortIsAnError(t *testing.T) {
	var busy *net.OpError
	if _, err := Listen(Config{Listen: listen(t).port.LocalAddr().String()}); !errors.As(err, &busy) {
		t.Errorf("got %v", err)
	}
}

// Safari gives up before its request unless all three are there.
func TestTheSettingsStateASessionsLimits(t *testing.T) {
	conn, err := connect(t, listen(t))
	check(t, err)
	client := new(http3.Transport).NewClientConn(conn)
	<-client.ReceivedSettings()
	for name, id := range map[string]uint64{"data": 0x2b61, "unidirectional streams": 0x2b64, "bidirectional streams": 0x2b65} {
		if client.Settings().Other[id] == 0 {
			t.Errorf("there is no limit on %s", name)
		}
	}
}
