package client

import (
	"bytes"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

func TestErrorsCarryTheStatusAndTheMessage(t *testing.T) {
	dead, f := newFake(t), newFake(t)
	dead.Close()
	f.answer("/v2/rpc/douki_create", http.StatusBadRequest, `{"code": 3, "message": "tick_rate: too high"}`)
	f.answer("/v2/rpc/douki_find", http.StatusOK, `<html>`)
	c := dead.client(f.URL)
	_, err := c.Create(t.Context(), "{}")
	if refused, ok := errors.AsType[*HTTPError](err); !ok || *refused != (HTTPError{Status: 400, Code: 3, Message: "tick_rate: too high"}) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Find(t.Context(), "{}"); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
	if _, err := FromToken(Server{Addresses: []string{f.URL}}, "a password", ""); err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("a bad token gave %v", err)
	}
}

func TestTheClientLinksNeitherYAMLNorTheConfigParser(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !bytes.Contains(linked, []byte("douki/internal/config\n")) {
		t.Fatalf("go list gave %s, %v", linked, err)
	}
	for _, unwanted := range []string{"yaml", "config/parser", "config/operator", "douki/internal/room", "pgx"} {
		if bytes.Contains(linked, []byte(unwanted)) {
			t.Errorf("it links %s", unwanted)
		}
	}
}

func TestAReplayThatNeverMovesOnIsAnError(t *testing.T) {
	f := newFake(t)
	f.answer("/v2/rpc/douki_replay", http.StatusOK, `{"label": "{}", "start": {}, "turns": [], "cursor": "1"}`)
	for _, err := range f.client().ReplayPages(t.Context(), "key") {
		if !errors.Is(err, ErrMalformed) {
			t.Fatalf("got %v", err)
		}
	}
}
