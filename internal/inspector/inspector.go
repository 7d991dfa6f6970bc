// Package inspector serves the operator's page, and passes its calls on to the RPCs that the command line uses too.
// Its source is in client/js/inspector; the built files are committed under site, so that building the plugin needs no Node.
package inspector

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/douki/douki/internal/api"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/page"
)

// `make generate` builds site from client/js/inspector.
//
//go:embed site
var site embed.FS

const (
	root = "/douki/inspector"

	// Route is the pattern for Nakama's router: the page's folder, with or without its slash, and all in it.
	Route = root + "{file:(?:/.*)?}"

	// callHeader marks the page's own calls. Nakama lets no other site's page send it.
	callHeader = "Douki-Inspector"
)

// rpcs are those that the page may call.
var rpcs = []string{"douki_admin", "douki_replay", "douki_map"}

var statuses = map[failure.Code]int{
	failure.InvalidArgument: http.StatusBadRequest, failure.FailedPrecondition: http.StatusBadRequest, failure.NotFound: http.StatusNotFound,
	failure.ResourceExhausted: http.StatusTooManyRequests, failure.Unavailable: http.StatusServiceUnavailable,
}

// Handler answers the requests that match Route. Each must have the HTTP key as its password.
func Handler(httpKey string, all map[string]api.RPC) func(http.ResponseWriter, *http.Request) {
	files, _ := fs.Sub(site, "site") // It fails only for a malformed name.
	serve, wanted := page.Handler(root, files, "'none'", ""), sha256.Sum256([]byte(httpKey))
	var sameOrigin http.CrossOriginProtection
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Del("Access-Control-Allow-Origin") // Nakama lets every site read its answers.
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		name, password, given := r.BasicAuth()
		got := sha256.Sum256([]byte(password))
		id, isCall := strings.CutPrefix(r.URL.Path, root+"/rpc/")
		switch {
		// A browser adds the password by itself, also to a request that another site's page makes.
		case isCall && (r.Method != http.MethodPost || r.Header.Get(callHeader) == "" || sameOrigin.Check(r) != nil):
			http.Error(w, "Only the inspector's own page may make this call.", http.StatusForbidden)
		case !given || subtle.ConstantTimeCompare(got[:], wanted[:]) == 0:
			w.Header().Set("WWW-Authenticate", `Basic realm="Douki inspector", charset="UTF-8"`)
			http.Error(w, "Sign in with your own name, and Nakama's runtime.http_key as the password.", http.StatusUnauthorized)
		case !isCall:
			serve(w, r)
		case slices.Contains(rpcs, id):
			call(w, r, all[id], fmt.Sprintf("%.64q in the inspector, from %s", name, r.RemoteAddr))
		default:
			http.NotFound(w, r)
		}
	}
}

func call(w http.ResponseWriter, r *http.Request, rpc api.RPC, operator string) {
	payload, err := io.ReadAll(r.Body) // Nakama bounds it.
	if err != nil {
		http.Error(w, "The request is cut short or too large.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	answer, err := rpc(r.Context(), api.Call{Caller: api.Caller{Operator: operator}, Payload: string(payload)})
	// A write fails only when the browser has gone.
	if failed := failure.Of(err); failed != nil {
		w.WriteHeader(cmp.Or(statuses[failed.Code], http.StatusInternalServerError))
		_ = json.NewEncoder(w).Encode(failed)
	} else {
		_, _ = io.WriteString(w, answer)
	}
}
