package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// httpCall returns the status and body of a request with the given Authorization header.
func httpCall(t *testing.T, method, address, authorization, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(soon(t), method, address, strings.NewReader(body))
	check(t, err)
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(answer)
}

// serverRPC calls an RPC as the server itself, with the HTTP key.
func serverRPC(t *testing.T, server *devserver.Server, id, payload string) (int, string) {
	t.Helper()
	return httpCall(t, http.MethodPost, server.URL()+"/v2/rpc/"+id+"?unwrap&http_key=defaulthttpkey", "", payload)
}

// listLabels returns the labels that a query of Nakama's match listing finds.
func listLabels(t *testing.T, server *devserver.Server, user *client.Client, query string) (labels []string) {
	t.Helper()
	token, err := user.Token(soon(t))
	check(t, err)
	_, body := httpCall(t, http.MethodGet, server.URL()+"/v2/match?authoritative=true&limit=100&query="+url.QueryEscape(query), "Bearer "+token, "")
	var listing struct{ Matches []struct{ Label string } }
	check(t, json.Unmarshal([]byte(body), &listing))
	for _, match := range listing.Matches {
		labels = append(labels, match.Label)
	}
	return labels
}

// wantStatus checks that an RPC is refused with an HTTP status, in words that include part.
func wantStatus(t *testing.T, user *client.Client, id, payload string, status int, part string) {
	t.Helper()
	_, err := user.RPC(soon(t), id, []byte(payload))
	if refusal, ok := errors.AsType[*client.HTTPError](err); !ok || refusal.Status != status || !strings.Contains(refusal.Message, part) {
		t.Errorf("%s %.60s: got %v, want %d with %q", id, payload, err, status, part)
	}
}

func keyPayload(ref client.Ref) string { return `{"key": "` + ref.Key + `"}` }

// awaitTurn returns the turns that come up to the given one.
func awaitTurn(t *testing.T, match *client.Match, last uint32) (turns []*wire.Turn) {
	t.Helper()
	for len(turns) == 0 || turns[len(turns)-1].Turn < last {
		turns = append(turns, await[*wire.Turn](t, match))
	}
	return turns
}
