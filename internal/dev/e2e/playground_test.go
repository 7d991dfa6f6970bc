package e2e

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
)

// inBrowser runs one of the playground's scripts, which drive headless Chromium, against a server.
func inBrowser(t *testing.T, script string, server *devserver.Server, more ...string) {
	t.Helper()
	words := []string{"node", "client/js/playground/test/" + script, server.URL(), strconv.Itoa(server.PID())}
	t.Log(mustRun(t, userCommand(checkoutRoot, append(words, more...)...)))
}

func playgroundStatus(t *testing.T, server *devserver.Server, rest string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(soon(t), http.MethodGet, server.URL()+"/douki/playground"+rest, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	check(t, response.Body.Close())
	return response.StatusCode
}

func TestPlaygroundWithTwoPlayers(t *testing.T) {
	inBrowser(t, "play.mjs", sharedServer(t))
}

func TestPlaygroundThroughFaults(t *testing.T) {
	inBrowser(t, "faults.mjs", startServer(t, devserver.Options{}))
}

func TestPlaygroundExplainsRefusals(t *testing.T) {
	t.Parallel()
	inBrowser(t, "refusals.mjs", startServer(t, devserver.Options{
		Env:   map[string]string{"DOUKI_CLIENT_CONFIG": "presets"},
		Flags: []string{"--socket.server_key", "another key"},
	}))
}

func TestPlaygroundIsServedOnlyWhenOn(t *testing.T) {
	t.Parallel()
	on, off := sharedServer(t), startServer(t, devserver.Options{Env: map[string]string{"DOUKI_PLAYGROUND": ""}})
	for _, rest := range []string{"", "/", "/main.js"} {
		if status := playgroundStatus(t, on, rest); status != http.StatusOK {
			t.Errorf("%q when on: status %d", rest, status)
		}
		if status := playgroundStatus(t, off, rest); status != http.StatusNotFound {
			t.Errorf("%q when off: status %d", rest, status)
		}
	}
}
