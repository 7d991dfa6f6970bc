package client

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func clientThrough(t *testing.T, address string, transport http.RoundTripper) *Client {
	t.Helper()
	c, err := FromToken(Server{Addresses: []string{address}, HTTPClient: &http.Client{Transport: transport}}, token("first", time.Hour), "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestASocketTrustsWhatItsTransportTrustsButLeavesHTTP2(t *testing.T) {
	f := newFake(t)
	secure := httptest.NewUnstartedServer(f.ServeMux)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	t.Cleanup(secure.Close)
	m, p := f.started(clientThrough(t, secure.URL, secure.Client().Transport), JoinOptions{})
	p.send(wire.OpTurns, turns(1, 2))
	nextTurns(t, m, 1, 2)
}

// It is the race detector that fails this test.
func TestASocketOpensWhileItsTransportIsFirstUsed(t *testing.T) {
	f, transport := newFake(t), new(http.Transport)
	c := clientThrough(t, f.URL, transport)
	go transport.CloseIdleConnections()
	f.started(c, JoinOptions{})
}
