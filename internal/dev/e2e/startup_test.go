package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
)

func TestAServerStartsOnlyOnSafeSettings(t *testing.T) {
	t.Parallel()
	built, err := buildOnce()
	check(t, err)
	douki, database := buildCommandLine(t, ""), privateDatabase(t)
	dir := douki.dir
	check(t, os.Symlink(built.Plugin, filepath.Join(dir, "douki.so")))
	mustRun(t, userCommand(dir, built.Nakama, "migrate", "up", "--database.address", database))
	start := func(t *testing.T, flags ...string) (server *job, api string) {
		port := devserver.FreePort()
		words := append([]string{built.Nakama, "--runtime.path", ".", "--database.address", database}, loopbackFlags(port)...)
		return startJob(t, userCommand(dir, append(words, flags...)...)), fmt.Sprintf("http://127.0.0.1:%d", port)
	}
	refusal := func(t *testing.T, flags ...string) string {
		server, _ := start(t, flags...)
		eventually(t, "Nakama exits", server.ended)
		_, advice, _ := strings.Cut(server.printed(), "Douki cannot start")
		return advice
	}
	copyFile(t, filepath.Join(checkoutRoot, "local.yml"), filepath.Join(dir, "local.yml"))

	t.Run("Nakama's own defaults, and then the lines that it prints", func(t *testing.T) {
		advice := refusal(t)
		for _, name := range []string{"shutdown_grace_sec", "input_queue_size", "event_queue_size", "socket.server_key", "runtime.http_key",
			"session.encryption_key", "session.refresh_encryption_key", "console.password", "console.signing_key"} {
			if !strings.Contains(advice, name) {
				t.Fatalf("%s is not named in:\n%s", name, advice)
			}
		}
		check(t, os.WriteFile(filepath.Join(dir, "added.yml"), []byte(strings.Split(advice, "\n\n")[1]), 0o644))
		check(t, os.WriteFile(filepath.Join(dir, "own.yml"), []byte("runtime: {env: [DOUKI_DEVELOPMENT=true]}"), 0o644))
		server, api := start(t, "--config", "own.yml", "--config", "added.yml")
		server.awaitAPI(t, api)
	})
	t.Run("development beyond loopback", func(t *testing.T) {
		// Nakama stops before it opens this address.
		if advice := refusal(t, "--config", "local.yml", "--console.address", "0.0.0.0"); !strings.Contains(advice, "console:\n  address: 127.0.0.1") {
			t.Errorf("got:\n%s", advice)
		}
	})
	t.Run("two plugins", func(t *testing.T) {
		second := filepath.Join(dir, "mygame.so")
		check(t, os.Symlink(built.Plugin, second))
		defer os.Remove(second)
		server, _ := start(t, "--config", "local.yml")
		if eventually(t, "Nakama exits", server.ended); !strings.Contains(server.printed(), "take douki.so out") {
			t.Error("the cause is not named")
		}
	})
	t.Run("a production config", func(t *testing.T) {
		douki.expect(0, "Wrote production.yml", "config", "production", "play.example.com")
		if advice := refusal(t, "--config", "production.yml", "--console.password", "password"); !strings.Contains(advice, "console.password") {
			t.Errorf("a flag that undoes the config gave:\n%s", advice)
		}
		server, api := start(t, "--config", "production.yml")
		server.awaitAPI(t, api)
		config, err := os.ReadFile(filepath.Join(dir, "production.yml"))
		check(t, err)
		key := string(regexp.MustCompile(`server_key: (\w+)`).FindSubmatch(config)[1])
		user, err := client.Authenticate(soon(t), client.Server{Addresses: []string{api}, Key: key}, "a-real-player")
		check(t, err)
		awaitTurn(t, join(t, user, create(t, user, `{"preset": "hybrid"}`), client.JoinOptions{UDP: true}), 3)
		if status, _ := httpCall(t, http.MethodPost, api+"/v2/rpc/douki_admin?unwrap&http_key=defaulthttpkey", "", `{"action": "list"}`); status != http.StatusUnauthorized {
			t.Errorf("the published HTTP key got %d", status)
		}
	})
}
