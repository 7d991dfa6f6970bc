package nakama

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

func token(name string, life time.Duration) string {
	claims := fmt.Sprintf(`{"uid": "user", "usn": %q, "exp": %d}`, name, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

// nodesThatSay starts a node for each answer, written as a status and a body.
func nodesThatSay(t *testing.T, answers ...string) *Nodes {
	var addresses []string
	for _, answer := range answers {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			digits, body, _ := strings.Cut(answer, " ")
			status, _ := strconv.Atoi(digits)
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}))
		if t.Cleanup(server.Close); answer == "down" {
			server.Close()
		}
		addresses = append(addresses, server.URL)
	}
	nodes, err := NewNodes(addresses, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

func TestWhichAnswersLeadToTheNextNode(t *testing.T) {
	for answer, want := range map[string][3]bool{ // Once, Repeatable and Anywhere.
		"down":                        {true, true, true},
		"404 <html>Not Found</html>":  {true, true, true},
		`404 {"message": "no route"}`: {true, true, true},
		`404 {"code": 404, "message": "Not Found"}`:            {true, true, true},
		`404 {"code": 5, "message": "RPC function not found"}`: {true, true, true},
		"503 no healthy upstream":                              {true, true, true},
		"502 Bad Gateway":                                      {false, true, true},
		"403 blocked":                                          {false, true, true},
		`503 {"code": 14, "message": "stopping"}`:              {false, true, true},
		`404 {"code": 5, "message": "gone"}`:                   {false, false, true},
		`400 {"code": 3, "message": "bad"}`:                    {false, false, false},
		`429 {"code": 8, "message": "slow down"}`:              {false, false, false},
	} {
		for i, judge := range []func(error) Verdict{Once, Repeatable, Anywhere} {
			if _, err := nodesThatSay(t, answer, "200 fine").Call(t.Context(), "", RPC("id", nil, judge)); (err == nil) != want[i] {
				t.Errorf("%s, with judge %d: got %v", answer, i, err)
			}
		}
	}
}

func TestNotFoundIsInDoubtWhileANodeIsSilentOrBusy(t *testing.T) {
	const gone, busy = `404 {"code": 5, "message": "gone"}`, `503 {"code": 14, "message": "stopping"}`
	ask := func(answers ...string) error {
		_, err := nodesThatSay(t, answers...).Call(t.Context(), "", RPC("id", nil, Anywhere))
		return err
	}
	sure, unsure, later := ask(gone, gone), ask("404 proxy", gone), ask(gone, busy)
	if CodeOf(sure) != CodeNotFound || errors.Is(sure, ErrUnheard) || !errors.Is(unsure, ErrUnheard) || CodeOf(later) != CodeUnavailable {
		t.Errorf("got %v; %v; %v", sure, unsure, later)
	}
}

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
		life       time.Duration
		canRefresh bool
	}{
		"about to expire":         {time.Second, true},
		"rejected":                {time.Hour, true},
		"with no refresh to have": {time.Second, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			isRPC, isRefresh := strings.Contains(r.URL.Path, "rpc"), strings.HasSuffix(r.URL.Path, "refresh")
			if isRPC && r.Header.Get("Authorization") != "Bearer "+fresh || isRefresh && !test.canRefresh {
				w.WriteHeader(http.StatusUnauthorized)
			}
			_, _ = w.Write([]byte(session))
		}))
		t.Cleanup(server.Close)
		nodes, _ := NewNodes([]string{server.URL}, nil, nil)
		u, err := Restore(nodes, "key", token("stale", test.life), "once")
		if err == nil {
			u.deviceID = "a device's id"
			_, err = u.Ask(t.Context(), RPC("hello", nil, Once))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARefreshIsPlannedInTimeWhateverTheClock(t *testing.T) {
	for _, skew := range []time.Duration{-3 * time.Hour, 0, 3 * time.Hour} {
		s, _ := parseSession(token("さくら", skew+10*time.Second), token("さくら", skew+time.Hour))
		if wait := time.Until(s.refreshAt); s.Username != "さくら" || wait < 25*time.Minute || wait > 35*time.Minute {
			t.Errorf("with the server %v ahead, %q renews in %v", skew, s.Username, wait)
		}
	}
	if s, _ := parseSession(token("ann", time.Minute), token("ann", time.Hour)); time.Until(s.refreshAt) > time.Minute-renewMargin {
		t.Errorf("a token of a minute is renewed in %v, by when a reconnect would have to", time.Until(s.refreshAt))
	}
}

func FuzzSession(f *testing.F) {
	f.Add(token("name", time.Hour))
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSession(text, text); err == nil && s.UserID == "" {
			t.Error("a session has no user")
		}
	})
}

func FuzzHTTPError(f *testing.F) {
	f.Add([]byte(`{"code": 5, "message": "gone"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if code := CodeOf(newHTTPError(http.StatusNotFound, body)); code < 0 || code > CodeUnauthenticated {
			t.Errorf("code %d", code)
		}
	})
}
