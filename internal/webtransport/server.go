// Package webtransport carries a browser's messages in WebTransport datagrams. It owns the QUIC port, its
// certificate and the sessions; what travels in them, and the fallback to the socket, is [datagram.SessionLink].
// docs/udp.md specifies it.
package webtransport

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/douki/douki/internal/datagram"
	"github.com/douki/douki/wire"
)

const (
	ticketPath = "/douki/"
	// idleTimeout ends a connection that has fallen silent. A client speaks four times a second.
	idleTimeout = 10 * time.Second
	// A connection needs a stream for its request and three for HTTP/3 itself, and sends next to nothing on them.
	maxStreams     = 8
	maxStreamBytes = 32 << 10
	maxHeaderBytes = 8 << 10
)

// Config says where a Server is, and how it proves that.
type Config struct {
	Listen, Public string // Both are host:port. Tickets send clients to Public.
	// CertFile and KeyFile are the operator's own, in PEM. Without them the server makes certificates itself.
	CertFile, KeyFile string
}

// Server is the one WebTransport port that serves every match.
type Server struct {
	origin       string
	certificates certificates
	lobby        lobby
	port         net.PacketConn
	quic         *quic.Transport
	sessions     *wt.Server
	running      sync.WaitGroup

	mu    sync.Mutex
	links map[[sha256.Size]byte]*Link // By the hash of the token, so that the time of a look-up tells nothing.
}

// Listen opens the port.
func Listen(c Config) (*Server, error) {
	certificates, err := newCertificates(c.CertFile, c.KeyFile, time.Now())
	if err != nil {
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	port, err := net.ListenPacket("udp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	s := &Server{origin: "https://" + c.Public, certificates: certificates, port: port, links: map[[sha256.Size]byte]*Link{}}
	s.quic = &quic.Transport{Conn: port, ConnContext: s.lobby.enter, VerifySourceAddress: s.lobby.isCrowded}
	s.sessions = &wt.Server{
		H3: &http3.Server{Handler: http.HandlerFunc(s.serve), MaxHeaderBytes: maxHeaderBytes},
		// Safari refuses a server that states no limits for a session's streams, though none is ever opened.
		Config: &wt.Config{MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxStreams, MaxIncomingData: maxStreamBytes},
		// A game may be served from anywhere. The ticket is the only credential, and no browser adds it unasked.
		CheckOrigin: func(*http.Request) bool { return true },
	}
	listener, err := s.quic.Listen(&tls.Config{
		MinVersion:     tls.VersionTLS13,
		NextProtos:     []string{http3.NextProtoH3},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificates.current(time.Now()), nil },
	}, &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
		HandshakeIdleTimeout:             ticketPatience / 2, // A whole handshake gets twice this.
		MaxIdleTimeout:                   idleTimeout,
		MaxIncomingStreams:               maxStreams,
		MaxIncomingUniStreams:            maxStreams,
		InitialConnectionReceiveWindow:   maxStreamBytes,
		MaxConnectionReceiveWindow:       maxStreamBytes,
	})
	if err != nil {
		_ = port.Close()
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	s.running.Go(func() { s.accept(listener) })
	return s, nil
}

// Open makes a link for the player at the other end of socket. Its ticket must reach the socket before the first Send.
// The alarm may be nil.
func (s *Server) Open(socket datagram.Socket, alarm *datagram.Alarm) (*Link, *wire.Ticket) {
	token := rand.Text()
	l := newLink(s, sha256.Sum256([]byte(token)), socket, alarm)
	s.mu.Lock()
	s.links[l.key] = l
	s.mu.Unlock()
	return l, &wire.Ticket{Url: s.origin + ticketPath + token, CertificateHashes: s.certificates.hashes(time.Now())}
}

// Sessions counts the links that are open, on either path.
func (s *Server) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.links)
}

// Close frees the port. Links that are still open carry on by the socket.
func (s *Server) Close() {
	_, _, _ = s.sessions.Close(), s.quic.Close(), s.port.Close()
	s.running.Wait()
}

func (s *Server) accept(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(context.Background())
		if err != nil {
			return
		}
		visitorOf(conn.Context()).connected(conn)
		s.running.Go(func() {
			_ = s.sessions.ServeQUICConn(conn) // However it ends, the client is on the socket.
			hangUp(conn)
		})
	}
}

// serve answers a connection's one request, and lasts as long as its session.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	v := visitorOf(r.Context())
	defer hangUp(v.conn)
	l := s.find(r.URL.Path)
	if l == nil {
		return
	}
	session, err := s.sessions.Upgrade(w, r)
	if err == nil && v.admit() {
		l.carry(session)
	}
}

func (s *Server) find(path string) *Link {
	token, ok := strings.CutPrefix(path, ticketPath)
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links[sha256.Sum256([]byte(token))]
}

func (s *Server) forget(l *Link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.links, l.key)
}

func hangUp(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}
