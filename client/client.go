// Package client plays Douki matches from Go: in a game, a bot or a test.
//
// A [Client] is one user of a Nakama server. It creates, finds and joins matches. A [Match] gives
// typed events in order and hides a lost connection, and a [Runner] drives a lockstep game from it.
package client

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/douki/douki/internal/nakama"
)

const defaultServerKey = "defaultkey"

// Server says where Nakama is and how to reach it.
type Server struct {
	// Addresses are the API addresses of nodes that share one database, such as
	// "http://127.0.0.1:7350". The client keeps to one for as long as it answers.
	Addresses []string
	// Key is Nakama's socket.server_key; "defaultkey" if empty.
	Key string
	// HTTPClient makes the calls; http.DefaultClient if nil. If its Transport is an
	// *http.Transport, sockets use its proxy and TLS settings too.
	HTTPClient *http.Client
	// Dial opens the TCP connection under each socket; a plain net.Dialer if nil.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

func (s Server) nodes() (*nakama.Nodes, error) {
	return nakama.NewNodes(s.Addresses, s.HTTPClient, s.Dial)
}

// Client is one authenticated user. It is safe for concurrent use and needs no closing.
type Client struct {
	user *nakama.User
	life *lifeCycle
}

// Authenticate signs in with a device id of 10 to 128 bytes, and makes the user if it is new.
func Authenticate(ctx context.Context, server Server, deviceID string) (*Client, error) {
	nodes, err := server.nodes()
	if err != nil {
		return nil, err
	}
	user, err := nakama.SignIn(ctx, nodes, cmp.Or(server.Key, defaultServerKey), deviceID)
	if err != nil {
		return nil, expose(err)
	}
	return &Client{user: user, life: new(lifeCycle)}, nil
}

// FromToken uses a session from any of Nakama's other ways to sign in.
// With an empty refreshToken, calls and reconnects fail once the token has expired.
func FromToken(server Server, token, refreshToken string) (*Client, error) {
	nodes, err := server.nodes()
	if err != nil {
		return nil, err
	}
	user, err := nakama.Restore(nodes, cmp.Or(server.Key, defaultServerKey), token, refreshToken)
	if err != nil {
		return nil, err
	}
	return &Client{user: user, life: new(lifeCycle)}, nil
}

// UserID is the user's id in Nakama.
func (c *Client) UserID() string { return c.user.ID }

// Username is the user's name in Nakama.
func (c *Client) Username() string { return c.user.Name }

// Token gives a session token for Nakama's other APIs, renewing it first if it is about to expire.
func (c *Client) Token(ctx context.Context) (string, error) {
	token, err := c.user.Token(ctx)
	return token, expose(err)
}
