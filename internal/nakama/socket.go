package nakama

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

const (
	// handshakeTimeout is how long a node has to open a socket before the next is tried.
	handshakeTimeout = 5 * time.Second
	// writeTimeout is how long a full send buffer may block before the socket counts as dead.
	writeTimeout = 5 * time.Second
	// goodbyeTimeout is how long closing waits to say so.
	goodbyeTimeout = 100 * time.Millisecond
	// answerTimeout is how long Drain waits for the server's goodbye.
	answerTimeout = time.Second
	// keptBufferBytes is the largest read buffer that a socket keeps between messages.
	keptBufferBytes = 64 << 10
	// singleSocketCode marks the notification with which session.single_socket closes a user's older socket.
	singleSocketCode = -7
)

// writeBuffers is shared because a socket needs one only while it writes.
var writeBuffers sync.Pool

// Meter counts the bytes of a socket's TCP stream.
type Meter interface {
	Sent(bytes int)
	Received(bytes int)
}

type meteredConn struct {
	net.Conn
	meter Meter
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.meter.Received(n)
	return n, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.meter.Sent(n)
	return n, err
}

// Socket is Nakama's WebSocket, with protobuf envelopes. One goroutine reads; any may write.
type Socket struct {
	conn *websocket.Conn
	in   bytes.Buffer

	mu  sync.Mutex
	out []byte
	// These are reused, since a player sends match data every tick.
	data         rtapi.MatchDataSend
	dataEnvelope rtapi.Envelope
}

// Dial opens a socket to one of the nodes.
func (n *Nodes) Dial(ctx context.Context, address, authorization string, meter Meter) (*Socket, error) {
	s, err := n.Open(ctx, SocketURL(address, "/ws?format=protobuf"), http.Header{"Authorization": {authorization}}, meter)
	if err != nil {
		return nil, fmt.Errorf("opening a socket to %s: %w", address, err)
	}
	return s, nil
}

// SocketURL gives that of a path at a node's address.
func SocketURL(address, path string) string { return "ws" + strings.TrimPrefix(address, "http") + path }

// Open opens any WebSocket, by the same means as Nakama's.
func (n *Nodes) Open(ctx context.Context, url string, header http.Header, meter Meter) (*Socket, error) {
	// The dialer heeds a deadline but not a cancellation once it has connected.
	stop := func() bool { return false }
	defer func() { stop() }()
	dialer := websocket.Dialer{
		HandshakeTimeout: handshakeTimeout,
		WriteBufferPool:  &writeBuffers,
		NetDialContext: func(dialCtx context.Context, network, address string) (net.Conn, error) {
			conn, err := n.dial(dialCtx, network, address)
			if err != nil {
				return nil, err
			}
			stop = context.AfterFunc(ctx, func() { _ = conn.Close() })
			return meteredConn{conn, meter}, nil
		},
	}
	transport := n.http.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	if t, ok := transport.(*http.Transport); ok {
		t = t.Clone() // A transport writes to its TLS settings on first use, and Clone waits for that.
		if dialer.Proxy, dialer.TLSClientConfig = t.Proxy, t.TLSClientConfig; dialer.TLSClientConfig != nil {
			dialer.TLSClientConfig.NextProtos = nil // An upgrade needs HTTP/1.1.
		}
	}
	conn, response, err := dialer.DialContext(ctx, url, header)
	if response != nil {
		defer func() { _ = response.Body.Close() }()
	}
	if err != nil {
		if response != nil && response.StatusCode >= http.StatusBadRequest {
			_, err = readReply(response)
		}
		return nil, err
	}
	conn.SetReadLimit(maxMessageBytes)
	s := &Socket{conn: conn}
	s.data.Reliable, s.dataEnvelope.Message = true, &rtapi.Envelope_MatchDataSend{MatchDataSend: &s.data}
	return s, nil
}

// ReadBytes gives the next envelope as it came. The bytes last until the next call.
func (s *Socket) ReadBytes() ([]byte, error) {
	_, reader, err := s.conn.NextReader()
	if err != nil {
		return nil, err
	}
	if s.in.Reset(); s.in.Cap() > keptBufferBytes {
		s.in = bytes.Buffer{}
	}
	_, err = s.in.ReadFrom(reader)
	return s.in.Bytes(), err
}

// Read gives the next envelope. After ErrMalformed the socket is still good.
func (s *Socket) Read() (*rtapi.Envelope, error) {
	data, err := s.ReadBytes()
	if err != nil {
		return nil, err
	}
	envelope := new(rtapi.Envelope)
	if err := wire.Protobuf.Unmarshal(data, envelope); err != nil {
		return nil, fmt.Errorf("%w: envelope: %w", ErrMalformed, err)
	}
	return envelope, nil
}

// IsEviction reports whether an envelope says that the user has opened another socket, and this one is to be closed.
func IsEviction(envelope *rtapi.Envelope) bool {
	return slices.ContainsFunc(envelope.GetNotifications().GetNotifications(), func(n *api.Notification) bool { return n.Code == singleSocketCode })
}

// Write sends an envelope.
func (s *Socket) Write(envelope *rtapi.Envelope) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(envelope)
}

// Send sends match data.
func (s *Socket) Send(matchID string, op wire.Op, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data.MatchId, s.data.OpCode, s.data.Data = matchID, int64(op), data
	return s.write(&s.dataEnvelope)
}

func (s *Socket) write(envelope *rtapi.Envelope) (err error) {
	if s.out, err = (proto.MarshalOptions{}).MarshalAppend(s.out[:0], envelope); err != nil {
		return err
	}
	return s.flush()
}

// WriteBytes sends one message that is no envelope.
func (s *Socket) WriteBytes(head, body []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out = append(append(s.out[:0], head...), body...)
	return s.flush()
}

func (s *Socket) flush() error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return s.conn.WriteMessage(websocket.BinaryMessage, s.out)
}

// Cut closes the socket at once, which ends any read or write.
func (s *Socket) Cut() { _ = s.conn.Close() }

// Close says goodbye first.
func (s *Socket) Close() {
	s.Goodbye()
	s.Cut()
}

// Goodbye asks the server to close the socket. Reading then ends with its answer, or soon without one.
func (s *Socket) Goodbye() {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(goodbyeTimeout))
	_ = s.conn.NetConn().SetReadDeadline(time.Now().Add(answerTimeout))
}

// Drain is for the reader, after Goodbye. To close before the answer resets the connection, which can cost the server the last messages.
func (s *Socket) Drain() {
	for {
		if _, _, err := s.conn.NextReader(); err != nil {
			return
		}
	}
}
