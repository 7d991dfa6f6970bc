// Package e2e tests Douki from outside, in a real Nakama on a real PostgreSQL. Each file has one topic.
// Tests share one server, unless they need to configure, stop or kill their own.
package e2e

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
)

// patience is how long a test waits for something that should take a moment.
const patience = time.Minute

var (
	buildOnce = sync.OnceValues(func() (devserver.Binaries, error) { return devserver.Build(context.Background(), nil) })

	shared struct {
		once   sync.Once
		server *devserver.Server
		err    error
	}
)

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.server != nil {
		shared.server.Stop()
	}
	os.Exit(code)
}

// sharedServer is the server with local.yml as it stands, started on first use. Never stop it.
func sharedServer(t *testing.T) *devserver.Server {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = launch(context.Background(), devserver.Options{}) })
	check(t, shared.err)
	return shared.server
}

// startServer starts a server for this test alone, and shows the end of its log if the test fails.
func startServer(t *testing.T, options devserver.Options) *devserver.Server {
	t.Helper()
	server, err := launch(t.Context(), options)
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			const shownBytes = 2000
			log := server.Log()
			t.Logf("the end of Nakama's log:\n%s", log[max(0, len(log)-shownBytes):])
		}
		server.Kill() // Nothing is left to save, so the grace period would be time lost.
		server.Stop()
	})
	return server
}

// launch is devserver.Start without checking the build again for every server.
func launch(ctx context.Context, options devserver.Options) (*devserver.Server, error) {
	built, err := buildOnce()
	if err != nil {
		return nil, err
	}
	if options.Nakama == "" {
		options.Nakama = built.Nakama
	}
	if options.Plugins == nil {
		options.Plugins = []string{built.Plugin}
	}
	return devserver.Start(ctx, options)
}

// soon is a context that ends with the test, or when patience does.
func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// newUser signs a new user in to the nodes at the given URLs.
func newUser(t *testing.T, urls ...string) *client.Client {
	t.Helper()
	user, err := client.Authenticate(soon(t), client.Server{Addresses: urls}, rand.Text())
	check(t, err)
	return user
}

func create(t *testing.T, user *client.Client, config string) client.Ref {
	t.Helper()
	ref, err := user.Create(soon(t), config)
	check(t, err)
	return ref
}

// join enters a match, and leaves it when the test ends.
func join(t *testing.T, user *client.Client, ref client.Ref, options client.JoinOptions) *client.Match {
	t.Helper()
	match, err := user.Join(soon(t), ref, options)
	check(t, err)
	t.Cleanup(match.Close)
	return match
}

// await skips events until one of type E comes.
func await[E client.Event](t *testing.T, match *client.Match) E {
	t.Helper()
	event, err := client.Await[E](soon(t), match)
	check(t, err)
	return event
}

// eventually polls until the condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := soon(t); !holds(); time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
