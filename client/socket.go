package client

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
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
	// keptBufferBytes is the largest read buffer that a socket keeps between messages.
	keptBufferBytes = 64 << 10
)

// writeBuffers is shared because a socket needs one only while it writes.
var writeBuffers sync.Pool

// Traffic counts bytes.
type Traffic struct{ Sent, Received uint64 }

type meter struct{ sent, received atomic.Uint64 }

type meteredConn struct {
	net.Conn
	meter *meter
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.meter.received.Add(uint64(n))
	return n, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.meter.sent.Add(uint64(n))
	return n, err
}

// socket is Nakama's WebSocket, with protobuf envelopes. One goroutine reads; any may write.
type socket struct {
	conn *websocket.Conn
	in   bytes.Buffer

	mu  sync.Mutex
	out []byte
}

func (c *Client) dial(ctx context.Context, address, authorization string, traffic *meter) (*socket, error) {
	// The dialer heeds a deadline but not a cancellation once it has connected.
	stop := func() bool { return false }
	defer func() { stop() }()
	dialer := websocket.Dialer{
		HandshakeTimeout: handshakeTimeout,
		WriteBufferPool:  &writeBuffers,
		NetDialContext: func(dialCtx context.Context, network, address string) (net.Conn, error) {
			conn, err := c.server.Dial(dialCtx, network, address)
			if err != nil {
				return nil, err
			}
			stop = context.AfterFunc(ctx, func() { _ = conn.Close() })
			return meteredConn{conn, traffic}, nil
		},
	}
	transport := c.server.HTTPClient.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	if t, ok := transport.(*http.Transport); ok {
		t = t.Clone() // A transport writes to its TLS settings on first use, and Clone waits for that.
		if dialer.Proxy, dialer.TLSClientConfig = t.Proxy, t.TLSClientConfig; dialer.TLSClientConfig != nil {
			dialer.TLSClientConfig.NextProtos = nil // An upgrade needs HTTP/1.1.
		}
	}
	target := "ws" + strings.TrimPrefix(address, "http") + "/ws?format=protobuf"
	conn, response, err := dialer.DialContext(ctx, target, http.Header{"Authorization": {authorization}})
	if response != nil {
		defer func() { _ = response.Body.Close() }()
	}
	if err != nil {
		if response != nil && response.StatusCode >= http.StatusBadRequest {
			_, err = readReply(response)
		}
		return nil, fmt.Errorf("opening a socket to %s: %w", address, err)
	}
	conn.SetReadLimit(maxMessageBytes)
	return &socket{conn: conn}, nil
}

// read gives the next envelope. After ErrMalformed the socket is still good.
func (s *socket) read() (*rtapi.Envelope, error) {
	_, reader, err := s.conn.NextReader()
	if err != nil {
		return nil, err
	}
	if s.in.Reset(); s.in.Cap() > keptBufferBytes {
		s.in = bytes.Buffer{}
	}
	if _, err := s.in.ReadFrom(reader); err != nil {
		return nil, err
	}
	envelope := new(rtapi.Envelope)
	if err := wire.Protobuf.Unmarshal(s.in.Bytes(), envelope); err != nil {
		return nil, fmt.Errorf("%w: envelope: %w", ErrMalformed, err)
	}
	return envelope, nil
}

func (s *socket) write(envelope *rtapi.Envelope) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out, err = (proto.MarshalOptions{}).MarshalAppend(s.out[:0], envelope); err != nil {
		return err
	}
	if err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return s.conn.WriteMessage(websocket.BinaryMessage, s.out)
}

// cut closes the socket at once, which ends any read or write.
func (s *socket) cut() { _ = s.conn.Close() }

func (s *socket) close() {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(goodbyeTimeout))
	s.cut()
}
