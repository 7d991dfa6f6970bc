// Package client plays Douki matches from Go: in a game, a bot or a test.
//
// A [Client] is one user of a Nakama server. It creates, finds and joins matches. A [Match] gives
// typed events in order and hides a lost connection, and a [Runner] drives a lockstep game from it.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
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

// Client is one authenticated user. It is safe for concurrent use and needs no closing.
type Client struct {
	server  Server
	current atomic.Int32 // Indexes the address to try first.

	deviceID         string // Empty if the caller brought a token.
	userID, username string

	mu      sync.Mutex // Held through a renewal, so that callers share it.
	session session
}

func newClient(server Server) (*Client, error) {
	if len(server.Addresses) == 0 {
		return nil, errors.New(`no server address: give one such as "http://127.0.0.1:7350"`)
	}
	addresses := make([]string, len(server.Addresses))
	for i, address := range server.Addresses {
		var err error
		if addresses[i], err = cleanAddress(address); err != nil {
			return nil, err
		}
	}
	server.Addresses = addresses
	server.Key = cmp.Or(server.Key, defaultServerKey)
	server.HTTPClient = cmp.Or(server.HTTPClient, http.DefaultClient)
	if server.Dial == nil {
		server.Dial = new(net.Dialer).DialContext
	}
	return &Client{server: server}, nil
}

// cleanAddress gives an http or https URL with no closing slash. A bare host:port means http.
func cleanAddress(address string) (string, error) {
	text := strings.TrimSpace(address)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf(`%q is not a server address: write it as "http://host:port" or "https://host"`, address)
	}
	return u.Scheme + "://" + u.Host + strings.TrimRight(u.Path, "/"), nil
}

// UserID is the user's id in Nakama.
func (c *Client) UserID() string { return c.userID }

// Username is the user's name in Nakama.
func (c *Client) Username() string { return c.username }

// anyNode tries each address at most once, moving on while tryNext accepts the error.
// The next call starts from the node that answered, or after one that could not.
func (c *Client) anyNode(ctx context.Context, try func(address string) error, tryNext func(error) bool) error {
	first, count := int(c.current.Load()), len(c.server.Addresses)
	var result error
	for i := range count {
		node := (first + i) % count
		err := try(c.server.Addresses[node])
		if answered(err) || !answered(result) || i == 0 {
			result = err // What a node said tells more than another's silence.
		}
		if !answered(err) {
			node = (node + 1) % count
		}
		c.current.Store(int32(node))
		if err == nil || ctx.Err() != nil || !tryNext(err) {
			break
		}
	}
	return result
}
