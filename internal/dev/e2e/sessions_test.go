package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

type tokens struct {
	Token   string `json:"token"`
	Refresh string `json:"refresh_token"`
}

func signInElsewhere(t *testing.T, url string) (session tokens) {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("defaultkey:"))
	_, body := httpCall(t, http.MethodPost, url+"/v2/account/authenticate/device", basic, `{"id": "`+rand.Text()+`"}`)
	check(t, json.Unmarshal([]byte(body), &session))
	return session
}

func awaitStatus(t *testing.T, match *client.Match, want client.State) error {
	t.Helper()
	status := await[client.Status](t, match)
	if status.State != want {
		t.Fatalf("got %v, want %s", status, want)
	}
	return status.Err
}

// noticeTap notes whether Nakama's notice of another socket has come.
type noticeTap struct {
	net.Conn
	notified *atomic.Bool
}

func (w noticeTap) Read(data []byte) (int, error) {
	n, err := w.Conn.Read(data)
	if bytes.Contains(data[:n], []byte("single_socket")) {
		w.notified.Store(true)
	}
	return n, err
}

// takeOver has a user join on two devices, and gives the status of the first after Nakama's notice.
// Nakama can cut a socket that it is writing to, with no notice. No client can tell that from a lost network, so it is tried again.
func takeOver(t *testing.T, url, config string) client.Status {
	for range 5 {
		session, notified := signInElsewhere(t, url), new(atomic.Bool)
		device := func(dial func(context.Context, string, string) (net.Conn, error)) *client.Client {
			user, err := client.FromToken(client.Server{Addresses: []string{url}, Dial: dial}, session.Token, session.Refresh)
			check(t, err)
			return user
		}
		user := device(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			return noticeTap{conn, notified}, err
		})
		ref := create(t, user, config)
		first := join(t, user, ref, client.JoinOptions{})
		second, err := device(nil).Join(soon(t), ref, client.JoinOptions{})
		if err == nil {
			t.Cleanup(second.Close)
		}
		if status := await[client.Status](t, first); notified.Load() {
			check(t, err)
			return status
		}
	}
	t.Fatal("every socket was cut with no notice")
	return client.Status{}
}

func TestSessions(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{
		Flags: []string{"--session.single_socket", "--session.token_expiry_sec", "2", "--session.refresh_token_expiry_sec", "8"},
	})
	nodes := client.Server{Addresses: []string{server.URL()}}
	const solo = `{"preset": "mmo"}`
	node := startScenario(t, server, "sessions")

	t.Log("a second device takes over, and the first does not fight back")
	status := takeOver(t, server.URL(), solo)
	if refusal, ok := errors.AsType[*wire.Refusal](status.Err); status.State != client.Closed || !ok || refusal.Code != wire.Replaced {
		t.Errorf("got %v", status)
	}

	t.Log("a token that looks good to a slow clock, and that the server refuses, is renewed on every route")
	slowClock := func() *client.Client {
		session := signInElsewhere(t, server.URL())
		hourAhead, _ := json.Marshal(map[string]any{"uid": "user", "exp": time.Now().Add(time.Hour).Unix()})
		parts := strings.Split(session.Token, ".")
		parts[1] = base64.RawURLEncoding.EncodeToString(hourAhead)
		user, err := client.FromToken(nodes, strings.Join(parts, "."), session.Refresh)
		check(t, err)
		return user
	}
	join(t, slowClock(), create(t, slowClock(), solo), client.JoinOptions{})
	ticket := client.Ticket{Preset: "rts", MinPlayers: 2, MaxPlayers: 2}
	queueAll(t, map[*client.Client]client.Ticket{slowClock(): ticket, slowClock(): ticket})

	t.Log("a match outlasts the refresh token that it began with")
	session := signInElsewhere(t, server.URL())
	user, err := client.FromToken(nodes, session.Token, session.Refresh)
	check(t, err)
	match := join(t, user, create(t, user, `{"world": null}`), client.JoinOptions{})
	awaitTurn(t, match, 95)
	match.Drop()
	_ = awaitStatus(t, match, client.Reconnecting)
	_ = awaitStatus(t, match, client.Connected)
	nodeOutput(t, node)
}

func TestAPlayerWhoLosesTheirSocketInTheLobbyComesBack(t *testing.T) {
	t.Parallel()
	user := newUser(t, sharedServer(t).URL())
	ref := create(t, user, `{"preset": "rts"}`)
	left := join(t, user, ref, client.JoinOptions{})
	left.Close()
	eventually(t, "the lobby is empty", func() bool {
		_, report := serverRPC(t, sharedServer(t), "douki_admin", `{"action": "inspect", "key": "`+ref.Key+`"}`)
		return strings.Contains(report, `"players":0`)
	})
	if resumed, err := user.Resume(soon(t), ref.Key); err != nil || resumed != ref {
		t.Errorf("got %v, %v", resumed, err)
	}
}
