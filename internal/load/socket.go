package load

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/gorilla/websocket"
	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/client"
	"github.com/douki/douki/wire"
)

// maxMessageBytes bounds what a server may send at once; more drops the bot.
const maxMessageBytes = 32 << 20

// socket is Nakama's WebSocket, with protobuf envelopes. One goroutine reads; any may write.
type socket struct {
	conn *websocket.Conn
	in   bytes.Buffer

	mu       sync.Mutex
	data     rtapi.MatchDataSend
	envelope rtapi.Envelope // Holds data.
	out      []byte
}

// meteredConn counts the bytes of the TCP stream.
type meteredConn struct {
	net.Conn
	crowd *Crowd
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.crowd.tally.Load().bytesIn.Add(int64(n))
	return n, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.crowd.tally.Load().bytesOut.Add(int64(n))
	return n, err
}

func (c *Crowd) dial(ctx context.Context, user *client.Client) (*socket, error) {
	token, err := user.Token(ctx)
	if err != nil {
		return nil, err
	}
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return meteredConn{conn, c}, nil
	}}
	target := "ws" + strings.TrimPrefix(c.address, "http") + "/ws?format=protobuf"
	conn, _, err := dialer.DialContext(ctx, target, http.Header{"Authorization": {"Bearer " + token}}) //nolint:bodyclose // The dialer owns it.
	if err != nil {
		return nil, fmt.Errorf("opening a socket to %s: %w", c.address, err)
	}
	conn.SetReadLimit(maxMessageBytes)
	s := &socket{conn: conn}
	s.data.Reliable = true
	s.envelope.Message = &rtapi.Envelope_MatchDataSend{MatchDataSend: &s.data}
	return s, nil
}

// read gives an envelope's bytes, which last until the next call.
func (s *socket) read() ([]byte, error) {
	_, reader, err := s.conn.NextReader()
	if err != nil {
		return nil, err
	}
	s.in.Reset()
	_, err = s.in.ReadFrom(reader)
	return s.in.Bytes(), err
}

func (s *socket) request(envelope *rtapi.Envelope) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(envelope)
}

// aim names the match that send writes to.
func (s *socket) aim(matchID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data.MatchId = matchID
}

// send leaves it to the reader to notice a broken socket.
func (s *socket) send(op wire.Op, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data.OpCode, s.data.Data = int64(op), data
	_ = s.write(&s.envelope)
}

func (s *socket) write(envelope *rtapi.Envelope) (err error) {
	if s.out, err = (proto.MarshalOptions{}).MarshalAppend(s.out[:0], envelope); err != nil {
		return err
	}
	return s.conn.WriteMessage(websocket.BinaryMessage, s.out)
}

// close also ends a read or a write that is blocked.
func (s *socket) close() { _ = s.conn.Close() }
