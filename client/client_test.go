package client

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"127.0.0.1:7350":           "http://127.0.0.1:7350",
		" HTTPS://game.example/\n": "https://game.example",
		"http://[::1]:7350/api/":   "http://[::1]:7350/api",
		"":                         "",
		"ftp://game.example":       "",
		"game.example:port":        "",
	} {
		if got, err := cleanAddress(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
}

func TestASessionIsRenewed(t *testing.T) {
	fresh := token("fresh", time.Hour)
	session := fmt.Sprintf(`{"token": %q, "refresh_token": "again"}`, fresh)
	for name, test := range map[string]struct {
		life          time.Duration
		refreshStatus int
	}{
		"about to expire":         {time.Second, http.StatusOK},
		"rejected":                {time.Hour, http.StatusOK},
		"with no refresh to have": {time.Second, http.StatusUnauthorized},
	} {
		f := newFake(t)
		f.answer("/v2/account/session/refresh", test.refreshStatus, session)
		f.answer("/v2/account/authenticate/device", http.StatusOK, session)
		f.HandleFunc("/v2/rpc/hello", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+fresh {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		c, err := FromToken(Server{Addresses: []string{f.URL}}, token("stale", test.life), "once")
		if err == nil {
			c.deviceID = "a device's id"
			_, err = c.RPC(t.Context(), "hello", nil)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestErrorsCarryTheStatusAndTheMessage(t *testing.T) {
	dead, f := newFake(t), newFake(t)
	dead.Close()
	f.answer("/v2/rpc/douki_create", http.StatusBadRequest, `{"code": 3, "message": "tick_rate: too high"}`)
	f.answer("/v2/rpc/douki_find", http.StatusOK, `<html>`)
	c := dead.client(f.URL)
	_, err := c.Create(t.Context(), "{}")
	if refused, ok := errors.AsType[*HTTPError](err); !ok || *refused != (HTTPError{400, 3, "tick_rate: too high"}) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Find(t.Context(), "{}"); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
	if _, err := FromToken(c.server, "a password", ""); err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("a bad token gave %v", err)
	}
}

func FuzzSession(f *testing.F) {
	f.Add(token("name", time.Hour))
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSession(text, ""); err == nil && s.UserID == "" {
			t.Error("a session has no user")
		}
	})
}
