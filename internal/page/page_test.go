package page

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAFolderIsServedUnderItsPolicy(t *testing.T) {
	serve := Handler("/p", fstest.MapFS{"index.html": {Data: []byte("home")}, "a.js": {}}, "'none'", "")
	for path, want := range map[string]string{
		"/p/": "200 text/html", "/p/a.js": "200 text/javascript", "/p?x=1": "302 /p/?x=1", "/p/b.js": "404", "/p/../page.go": "404",
	} {
		response := httptest.NewRecorder()
		serve(response, httptest.NewRequestWithContext(t.Context(), "GET", path, nil))
		header := response.Header()
		if got := response.Result().Status[:4] + header.Get("Location") + header.Get("Content-Type"); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
		if response.Code == 200 && !strings.HasSuffix(header.Get("Content-Security-Policy"), "trusted-types 'none'; connect-src 'self'") {
			t.Errorf("%s: %v", path, header)
		}
	}
}
