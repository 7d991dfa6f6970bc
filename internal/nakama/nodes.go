// Package nakama speaks to a Nakama server from outside: its HTTP API, sessions and sockets. It knows nothing of
// matches. The game client, the load tool and the command line all go through it.
package nakama

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// callTimeout ends a call to a node that has frozen.
	callTimeout = 15 * time.Second
	// maxMessageBytes bounds a reply or a socket message; a longer one is an error.
	maxMessageBytes = 32 << 20
)

// DialFunc opens a TCP connection.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Nodes are servers that share one database. It keeps to one for as long as that answers, and is safe for concurrent use.
type Nodes struct {
	addresses []string
	http      *http.Client
	dial      DialFunc
	homes     homes
	current   atomic.Int32 // Indexes the address to try first.
}

// NewNodes takes addresses as people type them. The client and dial may be nil.
func NewNodes(addresses []string, client *http.Client, dial DialFunc) (*Nodes, error) {
	if len(addresses) == 0 {
		return nil, errors.New(`no server address: give one such as "http://127.0.0.1:7350"`)
	}
	n := &Nodes{http: cmp.Or(client, http.DefaultClient), dial: dial}
	if dial == nil {
		n.dial = new(net.Dialer).DialContext
	}
	for _, address := range addresses {
		clean, err := cleanAddress(address)
		if err != nil {
			return nil, err
		}
		n.addresses = append(n.addresses, clean)
	}
	return n, nil
}

// cleanAddress gives an http or https URL with no closing slash. A bare host:port means http.
func cleanAddress(address string) (string, error) {
	text := strings.TrimSpace(address)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf(`%q is not an address: write it as "http://host:port" or "https://host"`, address)
	}
	return u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// Addresses lists them in their clean form.
func (n *Nodes) Addresses() []string { return n.addresses }

// DropIdleConnections is for a new network or a return from sleep, when a call over one of them might only time out.
func (n *Nodes) DropIdleConnections() { n.http.CloseIdleConnections() }

// Verdict is what one node's failure means for a request.
type Verdict int

// Of the nodes' failures, Try reports the first with the highest verdict.
const (
	// Silent is a node that could not be reached, or something else that answered in its place.
	Silent Verdict = iota
	// NotHere is a node that lacks what was asked for.
	NotHere
	// NotNow is a node that is full, stopping or cut off from its database.
	NotNow
	// Final is a failure that another node must not be asked about.
	Final
)

// ErrUnheard is wrapped around a NotHere when some other node was Silent.
var ErrUnheard = errors.New("some node did not answer")

// Try gives each node at most one attempt, until one succeeds or its failure is Final.
func (n *Nodes) Try(ctx context.Context, attempt func(address string) error, judge func(error) Verdict) error {
	first, best, anySilent := int(n.current.Load()), Verdict(-1), false
	var result error
	for i := range n.addresses {
		node := (first + i) % len(n.addresses)
		err := attempt(n.addresses[node])
		if err == nil {
			n.current.Store(int32(node))
			return nil
		}
		verdict := judge(err)
		if anySilent = anySilent || verdict == Silent; verdict > best {
			best, result = verdict, err
			n.current.Store(int32(node))
		}
		if verdict == Final || ctx.Err() != nil {
			break
		}
	}
	if best == NotHere && anySilent {
		return fmt.Errorf("%w, and %w", result, ErrUnheard)
	}
	return result
}

// Request is one call of the HTTP API. With no Body it is a GET.
type Request struct {
	Path string
	Body []byte
	// Judge says when to try the next node: Repeatable, Anywhere or Once.
	Judge func(error) Verdict
}

// RPC is the request for one of the server's RPCs.
func RPC(id string, payload []byte, judge func(error) Verdict) Request {
	return Request{"/v2/rpc/" + url.PathEscape(id) + "?unwrap", append([]byte{}, payload...), judge}
}

// Basic is the authorization for the server key or the HTTP key. A header, unlike a URL, stays out of logs.
func Basic(key string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(key+":")) }

// Call makes a request, on as many nodes as its Judge allows.
func (n *Nodes) Call(ctx context.Context, authorization string, request Request) (reply []byte, err error) {
	err = n.Try(ctx, func(address string) (err error) {
		reply, err = n.CallAt(ctx, address, authorization, request)
		return err
	}, request.Judge)
	if err != nil && Repeatable(err) == Silent && request.Judge(err) == Final {
		n.current.Store((n.current.Load() + 1) % int32(len(n.addresses))) // This call may have run there, but the next need not try.
	}
	return reply, err
}

// CallAt makes a request on one node.
func (n *Nodes) CallAt(ctx context.Context, address, authorization string, r Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	method := http.MethodPost
	if r.Body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, address+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := n.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return readReply(response)
}

func readReply(response *http.Response) ([]byte, error) {
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, newHTTPError(response.StatusCode, reply)
	case len(reply) > maxMessageBytes:
		return nil, fmt.Errorf("%w: a reply of over %d bytes", ErrMalformed, maxMessageBytes)
	}
	return reply, err
}
