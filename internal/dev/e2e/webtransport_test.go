package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestABrowserPlaysOnWhateverBefallsWebTransport(t *testing.T) {
	server, relay := startRelayedServer(t, "WEBTRANSPORT")
	changes := http.NewServeMux()
	for name, open := range map[string][2]bool{"open": {true, true}, "block-up": {false, true}, "block-down": {true, false}} {
		changes.HandleFunc("/"+name, func(http.ResponseWriter, *http.Request) { relay.open(open[0], open[1]) })
	}
	changes.HandleFunc("/renumber", func(w http.ResponseWriter, _ *http.Request) {
		relay.renumber()
		for deadline := time.Now().Add(time.Minute); !relay.followed(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				w.WriteHeader(http.StatusGatewayTimeout)
				return
			}
		}
	})
	network := httptest.NewServer(changes)
	defer network.Close()
	inBrowser(t, "webtransport.mjs", server, network.URL)
}
