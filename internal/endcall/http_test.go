package endcall_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/douki/douki/internal/endcall"
)

func TestACallToAURLIsSignedAsTheManualSays(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		at, signature, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Douki-Signature"), "t="), ",v1=")
		mac := hmac.New(sha256.New, []byte("secret"))
		mac.Write([]byte(at + "." + string(body)))
		if hex.EncodeToString(mac.Sum(nil)) != signature {
			http.Error(w, "forged", http.StatusForbidden)
		}
	}))
	defer server.Close()
	if err := endcall.ToURL(server.URL, "secret")(t.Context(), []byte("{}")); err != nil {
		t.Error(err)
	}
	if err := endcall.ToURL(server.URL, "guess")(t.Context(), []byte("{}")); err == nil || err.Error() != "HTTP 403: forged" {
		t.Errorf("with the wrong secret: %v", err)
	}
}

func TestARedirectIsNoSuccess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	if endcall.ToURL(server.URL, "")(t.Context(), nil) == nil {
		t.Error("the call counts as made")
	}
}
