package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// callTimeout ends a call to a node that has frozen.
	callTimeout = 15 * time.Second
	// maxMessageBytes bounds a reply or a socket message; a longer one is an error.
	maxMessageBytes = 32 << 20
	// grpcFailedPrecondition is how douki_resume says that a match has ended.
	grpcFailedPrecondition = 9
)

// Ref names a match.
type Ref struct {
	ID  string `json:"match_id"` // Nakama's id, which lasts as long as the server process.
	Key string `json:"key"`      // Douki's, which lasts for ever. Joining does not need it.
}

// Create makes a match from a config in JSON, such as `{"preset": "rts"}`.
func (c *Client) Create(ctx context.Context, config string) (Ref, error) {
	return c.locate(ctx, "douki_create", []byte(config))
}

// Find gives an open match with an equal config, or a new one, and holds a seat for 10 s.
func (c *Client) Find(ctx context.Context, config string) (Ref, error) {
	return c.locate(ctx, "douki_find", []byte(config))
}

// Resume finds a match that the user plays in, reviving a durable one whose server stopped.
// Its error is [ErrGone] or [ErrEnded] when trying again cannot help.
func (c *Client) Resume(ctx context.Context, key string) (Ref, error) {
	ref, err := c.locate(ctx, "douki_resume", keyPayload(key, ""))
	refused, ok := errors.AsType[*HTTPError](err)
	switch {
	case ok && refused.Code == grpcFailedPrecondition:
		err = fmt.Errorf("%w: %w", ErrEnded, err)
	case ok && (refused.Status == http.StatusNotFound || refused.Status == http.StatusForbidden):
		err = fmt.Errorf("%w: %w", ErrGone, err)
	}
	return ref, err
}

func keyPayload(key, cursor string) []byte {
	payload, _ := json.Marshal(struct { // Strings always encode.
		Key    string `json:"key"`
		Cursor string `json:"cursor,omitempty"`
	}{key, cursor})
	return payload
}

func (c *Client) locate(ctx context.Context, id string, payload []byte) (Ref, error) {
	reply, err := c.RPC(ctx, id, payload)
	if err != nil {
		return Ref{}, err
	}
	var ref Ref
	if json.Unmarshal(reply, &ref) != nil || ref.ID == "" {
		return Ref{}, fmt.Errorf("%s: %w: %.80q names no match", id, ErrMalformed, reply)
	}
	return ref, nil
}

// RPC calls any of the server's RPCs. A refusal is an [*HTTPError].
func (c *Client) RPC(ctx context.Context, id string, payload []byte) ([]byte, error) {
	reply, err := c.callAsUser(ctx, http.MethodPost, "/v2/rpc/"+url.PathEscape(id)+"?unwrap", payload)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	return reply, nil
}

func (c *Client) callAsUser(ctx context.Context, method, path string, body []byte) (reply []byte, err error) {
	err = c.authorized(ctx, func(authorization string) error {
		reply, err = c.call(ctx, method, path, authorization, body)
		return err
	})
	return reply, err
}

// call moves to the next node only when the request cannot have run, as it may not be safe to repeat.
func (c *Client) call(ctx context.Context, method, path, authorization string, body []byte) (reply []byte, err error) {
	err = c.anyNode(ctx, func(address string) error {
		reply, err = c.roundTrip(ctx, method, address+path, authorization, body)
		return err
	}, func(err error) bool {
		failure, ok := errors.AsType[*net.OpError](err)
		return ok && failure.Op == "dial"
	})
	return reply, err
}

func (c *Client) roundTrip(ctx context.Context, method, target, authorization string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.server.HTTPClient.Do(request)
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
		refused := &HTTPError{Status: response.StatusCode}
		if json.Unmarshal(reply, refused) != nil || refused.Message == "" {
			refused.Message = fmt.Sprintf("%.200s", bytes.TrimSpace(reply))
		}
		return nil, refused
	case len(reply) > maxMessageBytes:
		return nil, fmt.Errorf("%w: a reply of over %d bytes", ErrMalformed, maxMessageBytes)
	}
	return reply, err
}
