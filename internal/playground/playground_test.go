package playground

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(t *testing.T, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler("")(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
	return answer
}

func TestEveryFileHasATypeAndThePolicy(t *testing.T) {
	files, err := site.ReadDir("site")
	if err != nil {
		t.Fatal(err)
	}
	names := []string{""}
	for _, file := range files {
		names = append(names, file.Name())
	}
	for _, name := range names {
		answer := get(t, root+"/"+name)
		if answer.Code != http.StatusOK || answer.Body.Len() == 0 || answer.Header().Get("Content-Type") == "" ||
			!strings.HasPrefix(answer.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%q: status %d, %d bytes, headers %v", name, answer.Code, answer.Body.Len(), answer.Header())
		}
	}
}

func TestThePolicyAllowsWebTransportAndNothingMore(t *testing.T) {
	for public, want := range map[string]string{"": "", "example.com:7355": " https://example.com:7355", "[::1]:7355": " https://*:7355"} {
		answer := httptest.NewRecorder()
		Handler(public)(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, root+"/", nil))
		if got := answer.Header().Get("Content-Security-Policy"); !strings.HasSuffix(got, "; connect-src 'self'"+want) {
			t.Errorf("for %q the policy is %q", public, got)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, name := range []string{"missing.js", "../playground.go", ".", "/", "index.html/"} {
		if answer := get(t, root+"/"+name); answer.Code != http.StatusNotFound {
			t.Errorf("%q: status %d, want 404", name, answer.Code)
		}
	}
}

func TestAMissingSlashIsAdded(t *testing.T) {
	answer := get(t, root+"?preset=rts")
	if to := answer.Header().Get("Location"); answer.Code != http.StatusFound || to != root+"/?preset=rts" {
		t.Errorf("status %d, to %q", answer.Code, to)
	}
}
