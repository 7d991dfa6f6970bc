package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	someKey   = "0123456789abcdef0123456789abcdef"
	firstPage = `{"label":"{}","start":{},"end":{},"turns":[{"turn":1}],"cursor":"more"}`
)

// serve stands in for a server that fails in ways that Nakama cannot be made to. It gives firstPage, and then this answer.
func serve(t *testing.T, status int, answer string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Key, Cursor string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Key != someKey {
			t.Errorf("the request is %+v: %v", request, err)
		}
		if request.Cursor == "" {
			_, _ = io.WriteString(w, firstPage)
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestGetJoinsThePages(t *testing.T) {
	t.Chdir(t.TempDir())
	address := serve(t, http.StatusOK, `{"start":{},"end":{"reason":"empty"},"turns":[{"turn":2}]}`)
	t.Setenv("DOUKI_SERVER", " "+strings.TrimPrefix(address, "http://")+"/")
	douki("", "replay", "get", strings.ToUpper(someKey)+"\r").expect(t, 0, "saved 2 turns as "+someKey+".douki", "")
	piped := douki("", "replay", "get", someKey, "-o", "-").out
	douki(piped, "replay", "diff", "-", someKey+".douki").expect(t, 0, "(2 turns)", "")

	douki("", "replay", "get", "../"+someKey).expect(t, exitTrouble, "", "32 hex digits")
	douki("", "replay", "get", someKey, "-o", ".").expect(t, exitTrouble, "", "is a directory")
	douki("", "replay", "get", someKey, "-o", "missing/file").expect(t, exitTrouble, "", "cannot write missing/file")
}

func TestAFailedGetLeavesTheFolderAsItWas(t *testing.T) {
	for _, c := range []struct {
		status       int
		answer, want string
	}{
		{503, `{"code":14,"message":"try again"}`, "(HTTP 503): try again"},
		{401, `{"code":16,"message":"HTTP key invalid"}`, "check --http-key"},
		{404, `{"code":5,"message":"RPC function not found"}`, "is Douki loaded"},
		{302, ``, "check --server"},
		{200, `<html>`, "not a page"},
		{200, `{}`, "not a page"},
		{200, `{"start":{},"end":{},"cursor":"more"}`, "not a page"},
		{200, firstPage, "it has turn 1 where turn 2 belongs"},
	} {
		path := tempFile(t, "earlier")
		douki("", "replay", "get", someKey, "-o", path, "--server", serve(t, c.status, c.answer)).expect(t, exitTrouble, "", c.want)
		content, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || string(content) != "earlier" {
			t.Errorf("%s: the folder holds %v, and the file %q", c.want, files, content)
		}
	}
}

func TestServerAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"game.test:7350":           "http://game.test:7350",
		" HTTPS://game.test/api/ ": "https://game.test/api",
		"[::1]:7350":               "http://[::1]:7350",
		"ws://game.test":           "",
		"":                         "",
	} {
		if got, err := (serverFlags{Server: given}).address(); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", given, got, err)
		}
	}
}
