package nakama

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

const (
	// renewMargin is how long before it expires a token is renewed. Nakama's last 60 s by default.
	renewMargin = 15 * time.Second
	// aheadMargin is when KeepFresh renews it, so that a reconnect never has to.
	aheadMargin = renewMargin + 5*time.Second
	// A renewal for KeepFresh's sake comes no sooner than the first, and after the second if a token's life is unknown.
	soonestRefresh = time.Second
	blindRefresh   = time.Minute
)

// User is one signed-in user of some nodes. It is safe for concurrent use.
type User struct {
	*Nodes
	ID, Name string

	serverKey string
	deviceID  string // Empty if the caller brought a token.

	mu      sync.Mutex // Held through a renewal, so that callers share it.
	session session
	// given is a session from the game. It waits here, so that the game never waits for a renewal.
	given atomic.Pointer[session]
}

type session struct {
	claims
	token, refreshToken string
	// refreshAt is about halfway through the refresh token's life, or sooner if the token ends first.
	refreshAt time.Time
}

type claims struct {
	UserID   string `json:"uid"`
	Username string `json:"usn"`
	Expires  int64  `json:"exp"`
}

// SignIn authenticates a device id, and makes the user if it is new.
func SignIn(ctx context.Context, nodes *Nodes, serverKey, deviceID string) (*User, error) {
	u := &User{Nodes: nodes, serverKey: serverKey, deviceID: deviceID}
	if err := u.signInByDevice(ctx); err != nil {
		return nil, err
	}
	u.ID, u.Name = u.session.UserID, u.session.Username
	return u, nil
}

// Restore takes a session that was obtained elsewhere.
func Restore(nodes *Nodes, serverKey, token, refreshToken string) (*User, error) {
	s, err := parseSession(token, refreshToken)
	if err != nil {
		return nil, err
	}
	return &User{Nodes: nodes, ID: s.UserID, Name: s.Username, serverKey: serverKey, session: s}, nil
}

// readClaims leaves the signature to the server. It gives zeros for anything but a JWT.
func readClaims(token string) (c claims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if data, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(data, &c) == nil {
			return c
		}
	}
	return claims{}
}

func parseSession(token, refreshToken string) (session, error) {
	s := session{token: strings.TrimSpace(token), refreshToken: strings.TrimSpace(refreshToken)}
	if s.claims = readClaims(s.token); s.UserID == "" {
		return session{}, errors.New("not a Nakama session token: it should be a JWT that names a user")
	}
	s.planRefresh()
	return s, nil
}

// planRefresh does not trust this device's clock alone: the refresh token also outlives the token by a known time.
func (s *session) planRefresh() {
	end := time.Unix(readClaims(s.refreshToken).Expires, 0)
	life := time.Until(end)
	if beyond := end.Sub(time.Unix(s.Expires, 0)); beyond > 0 && (life <= 0 || beyond < life) {
		life = beyond
	}
	wait := max(life/2, soonestRefresh)
	if life <= 0 {
		wait = blindRefresh
	}
	if left := time.Until(time.Unix(s.Expires, 0)) - aheadMargin; left > aheadMargin {
		wait = min(wait, left)
	}
	s.refreshAt = time.Now().Add(wait)
}

// SetSession replaces the session with another of the same user's.
func (u *User) SetSession(token, refreshToken string) error {
	s, err := parseSession(token, refreshToken)
	if err == nil && s.UserID != u.ID {
		err = fmt.Errorf("the session is of the user %s, and this client is %s; make a new client", s.UserID, u.ID)
	}
	if err == nil {
		u.given.Store(&s)
	}
	return err
}

func (u *User) takeGiven() bool {
	given := u.given.Swap(nil)
	if given != nil {
		u.session = *given
	}
	return given != nil
}

// Token gives a session token, renewing it first if it is about to expire.
func (u *User) Token(ctx context.Context) (string, error) { return u.tokenOtherThan(ctx, "") }

func (u *User) tokenOtherThan(ctx context.Context, rejected string) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.takeGiven()
	if u.session.token != rejected && time.Until(time.Unix(u.session.Expires, 0)) > renewMargin {
		return u.session.token, nil
	}
	err := u.renew(ctx)
	return u.session.token, err
}

// KeepFresh renews a session whose token is nearly spent or whose refresh token is half spent, so that a reconnect finds it good.
// Call it often: it does nothing until that is due.
func (u *User) KeepFresh(ctx context.Context) {
	if !u.mu.TryLock() {
		return
	}
	defer u.mu.Unlock()
	u.takeGiven()
	if u.session.refreshToken != "" && time.Now().After(u.session.refreshAt) && u.renew(ctx) != nil {
		u.session.refreshAt = time.Now().Add(5 * soonestRefresh)
	}
}

func (u *User) renew(ctx context.Context) (err error) {
	if u.session.refreshToken != "" {
		err = u.signIn(ctx, "/v2/account/session/refresh", &api.SessionRefreshRequest{Token: u.session.refreshToken})
	}
	if StatusOf(err) == http.StatusUnauthorized && u.deviceID != "" {
		err = u.signInByDevice(ctx)
	}
	if u.takeGiven() {
		return nil
	}
	return err
}

// Authorized runs call with a token, and once more with a new one if the server rejects it, since the two clocks may differ.
func (u *User) Authorized(ctx context.Context, call func(authorization string) error) error {
	token, err := u.Token(ctx)
	if err != nil {
		return err
	}
	if err = call("Bearer " + token); StatusOf(err) != http.StatusUnauthorized {
		return err
	}
	if token, err = u.tokenOtherThan(ctx, token); err != nil {
		return err
	}
	return call("Bearer " + token)
}

// Ask makes a request as this user.
func (u *User) Ask(ctx context.Context, request Request) (reply []byte, err error) {
	err = u.Authorized(ctx, func(authorization string) (err error) {
		reply, err = u.Call(ctx, authorization, request)
		return err
	})
	return reply, err
}

func (u *User) signInByDevice(ctx context.Context) error {
	device := &api.AccountDevice{Id: strings.ToValidUTF8(u.deviceID, "\uFFFD")}
	return u.signIn(ctx, "/v2/account/authenticate/device?create=true", device)
}

func (u *User) signIn(ctx context.Context, path string, request proto.Message) error {
	body, err := u.Call(ctx, Basic(u.serverKey), Request{path, wire.JSON.Marshal(request), Repeatable})
	var reply api.Session
	if err == nil {
		err = wire.JSON.Unmarshal(body, &reply)
	}
	if err != nil {
		return fmt.Errorf("signing in: %w", err)
	}
	renewed, err := parseSession(reply.Token, reply.RefreshToken)
	if err == nil {
		u.session = renewed
	}
	return err
}
