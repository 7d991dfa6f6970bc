package load

import (
	"context"
	"sync/atomic"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/wire"
)

// socket is a bot's, and knows which match it sends to.
type socket struct {
	*nakama.Socket
	nodes   *nakama.Nodes
	matchID atomic.Pointer[string]
}

// meter adds a socket's bytes to the crowd's current tally.
type meter struct{ crowd *Crowd }

func (m meter) Sent(bytes int)     { m.crowd.tally.Load().bytesOut.Add(int64(bytes)) }
func (m meter) Received(bytes int) { m.crowd.tally.Load().bytesIn.Add(int64(bytes)) }

func (c *Crowd) dial(ctx context.Context, user *client.Client) (*socket, error) {
	token, err := user.Token(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := nakama.NewNodes([]string{c.address}, nil, nil)
	if err != nil {
		return nil, err
	}
	opened, err := nodes.Dial(ctx, nodes.Addresses()[0], "Bearer "+token, meter{c})
	s := &socket{Socket: opened, nodes: nodes}
	s.aim("")
	return s, err
}

func (s *socket) aim(matchID string) { s.matchID.Store(&matchID) }

// send leaves it to the reader to notice a broken socket.
func (s *socket) send(op wire.Op, data []byte) { _ = s.Send(*s.matchID.Load(), op, data) }
