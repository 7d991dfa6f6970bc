package client

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// renewMargin is how long before it expires a token is renewed. Nakama's last 60 s by default.
const renewMargin = 15 * time.Second

type session struct {
	token, refreshToken string

	UserID   string `json:"uid"`
	Username string `json:"usn"`
	Expires  int64  `json:"exp"`
}

// Authenticate signs in with a device id of 10 to 128 bytes, and makes the user if it is new.
func Authenticate(ctx context.Context, server Server, deviceID string) (*Client, error) {
	c, err := newClient(server)
	if err != nil {
		return nil, err
	}
	c.deviceID = deviceID
	if err := c.signInByDevice(ctx); err != nil {
		return nil, err
	}
	c.userID, c.username = c.session.UserID, c.session.Username
	return c, nil
}

// FromToken uses a session from any of Nakama's other ways to sign in.
// With an empty refreshToken, calls and reconnects fail once the token has expired.
func FromToken(server Server, token, refreshToken string) (*Client, error) {
	c, err := newClient(server)
	if err != nil {
		return nil, err
	}
	if c.session, err = parseSession(token, refreshToken); err != nil {
		return nil, err
	}
	c.userID, c.username = c.session.UserID, c.session.Username
	return c, nil
}

// parseSession reads a token's claims. Checking its signature is the server's job.
func parseSession(token, refreshToken string) (session, error) {
	s := session{token: strings.TrimSpace(token), refreshToken: strings.TrimSpace(refreshToken)}
	if parts := strings.Split(s.token, "."); len(parts) == 3 {
		claims, err := base64.RawURLEncoding.DecodeString(parts[1])
		if err == nil && json.Unmarshal(claims, &s) == nil && s.UserID != "" {
			return s, nil
		}
	}
	return session{}, errors.New("not a Nakama session token: it should be a JWT that names a user")
}

// Token gives a session token for Nakama's other APIs, renewing it first if it is about to expire.
func (c *Client) Token(ctx context.Context) (string, error) { return c.tokenOtherThan(ctx, "") }

func (c *Client) tokenOtherThan(ctx context.Context, rejected string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session.token != rejected && time.Until(time.Unix(c.session.Expires, 0)) > renewMargin {
		return c.session.token, nil
	}
	var err error
	if c.session.refreshToken != "" {
		err = c.signIn(ctx, "/v2/account/session/refresh", &api.SessionRefreshRequest{Token: c.session.refreshToken})
	}
	if statusOf(err) == http.StatusUnauthorized && c.deviceID != "" {
		err = c.signInByDevice(ctx)
	}
	return c.session.token, err
}

// authorized runs call with a token, and once more with a new one if the server rejects it,
// since the two clocks may differ.
func (c *Client) authorized(ctx context.Context, call func(authorization string) error) error {
	token, err := c.Token(ctx)
	if err != nil {
		return err
	}
	if err = call("Bearer " + token); statusOf(err) != http.StatusUnauthorized {
		return err
	}
	if token, err = c.tokenOtherThan(ctx, token); err != nil {
		return err
	}
	return call("Bearer " + token)
}

func (c *Client) signInByDevice(ctx context.Context) error {
	device := &api.AccountDevice{Id: strings.ToValidUTF8(c.deviceID, "\uFFFD")}
	return c.signIn(ctx, "/v2/account/authenticate/device?create=true", device)
}

func (c *Client) signIn(ctx context.Context, path string, request proto.Message) error {
	authorization := "Basic " + base64.StdEncoding.EncodeToString([]byte(c.server.Key+":"))
	body, err := c.call(ctx, http.MethodPost, path, authorization, wire.JSON.Marshal(request))
	var reply api.Session
	if err == nil {
		err = wire.JSON.Unmarshal(body, &reply)
	}
	if err != nil {
		return fmt.Errorf("signing in: %w", err)
	}
	renewed, err := parseSession(reply.Token, reply.RefreshToken)
	if err == nil {
		c.session = renewed
	}
	return err
}
