package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
)

var declaredGames = []string{"internal/dev/skirmish/*.cs", "internal/dev/skirmish/generated/*.cs", "internal/dev/stall/generated/*.cs"}

// TestUnityBuilds runs testdata/unity's tour of the components in each way that Unity builds them, as nearly as can be without Unity.
func TestUnityBuilds(t *testing.T) {
	t.Parallel()
	plugin, err := devserver.BuildPlugin(t.Context(), "./internal/dev/e2e/testdata/worldgames")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{plugin}})

	t.Run("in the editor over TLS", func(t *testing.T) {
		t.Parallel()
		secure, certificate := behindTLS(t, server.URL())
		cmd, err := mono.Trusting(t.Context(), certificate, buildTour(t, mono.Editor), secure)
		check(t, err)
		mustRun(t, cmd)
	})

	t.Run("stripped and compiled ahead of time", func(t *testing.T) {
		t.Parallel()
		cmd, err := mono.AheadOfTime(t.Context(), buildTour(t, mono.Player), server.URL())
		check(t, err)
		mustRun(t, cmd)
	})

	t.Run("with steady frames that allocate nothing", func(t *testing.T) {
		t.Parallel()
		// Pools grow at first, and after a stall, so it plays rounds of two seconds until each player has had one without allocating.
		cmd, err := mono.Command(t.Context(), append([]string{"internal/dev/cmd/benchcsharp/*.cs"}, declaredGames...), server.URL(), "2", "40")
		check(t, err)
		if got := mustRun(t, cmd); !strings.HasPrefix(got, "figure csharp_players_allocating 0\n") {
			t.Error(got)
		}
	})

	t.Run("for the web on one thread", func(t *testing.T) {
		t.Parallel()
		tour, page := buildTour(t, mono.WebGL), filepath.Join(t.TempDir(), "page.so")
		mustRun(t, exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", page, "testdata/unity/page.c"))
		mustRun(t, userCommand(checkoutRoot, "node", "client/js/test/e2e/unity.mjs", server.URL(), page, "mono", "--debug", tour, server.URL()))

		stray := userCommand(".", "env", "STRAY=1", "LD_PRELOAD="+page, "mono", tour, server.URL())
		if output, _ := stray.CombinedOutput(); !strings.Contains(string(output), "work left the main thread") {
			t.Errorf("a Task.Delay went unnoticed: %s", output)
		}
	})
}

func TestCSharpRecipesOfTheManual(t *testing.T) {
	t.Parallel()
	sources := []string{
		"examples/dotnet/Recipes.cs", "client/csharp/Samples~/Counter/Counter.cs", "client/csharp/Samples~/Counter/generated/*.cs",
		"internal/dev/e2e/testdata/recipes/*.cs", "internal/dev/e2e/testdata/csharp/Seat.cs", "client/csharp/Tests~/Assert.cs",
	}
	// A server of its own, where the spectator can find nobody else's match.
	cmd, err := mono.Command(t.Context(), sources, startServer(t, devserver.Options{}).URL())
	check(t, err)
	mustRun(t, cmd)
}

func buildTour(t *testing.T, target mono.Target) string {
	t.Helper()
	sources := append([]string{"internal/dev/e2e/testdata/unity/*.cs", "client/csharp/Tests~/Assert.cs"}, declaredGames...)
	binary, err := mono.BuildForUnity(t.Context(), t.TempDir(), target, sources...)
	check(t, err)
	return binary
}

// behindTLS gives an https address for a server, and the file of its certificate.
func behindTLS(t *testing.T, address string) (secure, certificate string) {
	t.Helper()
	target, err := url.Parse(address)
	check(t, err)
	// httptest's own certificate will not do, since Mono looks for an address only among the names.
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	proxy.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	certificate = filepath.Join(t.TempDir(), "trusted.pem")
	check(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	return proxy.URL, certificate
}
