package inspector

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/failure"
)

func TestOnlyTheOperatorsOwnPageGetsAnAnswer(t *testing.T) {
	const key, admin = "p@ss: wörd", "/rpc/douki_admin"
	echo := func(_ context.Context, c api.Call) (string, error) { return c.Payload + " by " + c.Operator, nil }
	missing := func(context.Context, api.Call) (string, error) {
		return "", failure.New(failure.NotFound, "no such map")
	}
	handle := Handler(key, map[string]api.RPC{"douki_admin": echo, "douki_publish": echo, "douki_map": missing})
	own := map[string]string{callHeader: "1", "Sec-Fetch-Site": "same-origin"}
	for _, c := range []struct {
		method, path, password string
		headers                map[string]string
		status                 int
		body                   string
	}{
		{"GET", "/", key, nil, 200, "Douki inspector"},
		{"GET", "", key, nil, 302, ""},
		{"GET", "/", "", nil, 401, "http_key"},
		{"GET", "/main.js", "another", nil, 401, ""},
		{"GET", "/../inspector.go", key, nil, 404, ""},
		{"POST", admin, key, own, 200, `{} by "ann" in the inspector`},
		{"POST", "/rpc/douki_map", key, own, 404, `"message":"no such map"`},
		{"POST", "/rpc/douki_publish", key, own, 404, ""},
		{"POST", admin, "", own, 401, ""},
		{"POST", admin, key + " ", own, 401, ""},
		{"GET", admin, key, own, 403, ""},
		{"POST", admin, key, nil, 403, ""},
		{"POST", admin, key, map[string]string{callHeader: "1", "Sec-Fetch-Site": "same-site"}, 403, ""},
		{"POST", admin, key, map[string]string{callHeader: "1", "Origin": "https://other.example"}, 403, ""},
	} {
		request, response := httptest.NewRequestWithContext(t.Context(), c.method, root+c.path, strings.NewReader("{}")), httptest.NewRecorder()
		if c.password != "" {
			request.SetBasicAuth("ann", c.password)
		}
		for name, value := range c.headers {
			request.Header.Set(name, value)
		}
		response.Header().Set("Access-Control-Allow-Origin", "*") // As Nakama does.
		handle(response, request)
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.body) || response.Header().Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%+v: got %d %.80s %v", c, response.Code, response.Body, response.Header())
		}
		if policy := response.Header().Get("Content-Security-Policy"); c.method == http.MethodGet && c.status == 200 && !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Errorf("another site could frame the page: %q", policy)
		}
	}
}
