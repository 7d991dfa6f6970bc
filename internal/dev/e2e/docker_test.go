package e2e

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/douki/douki/internal/dev/devserver"
)

// This runs the Docker files' own commands with no Docker engine: a folder stands for the image,
// the Nakama built here for the official one, and a private PostgreSQL for the postgres service.
func TestTheDockerFilesCommandsStartAServer(t *testing.T) {
	built, err := buildOnce()
	check(t, err)
	image := t.TempDir()
	buildImage(t, image, built.NakamaVersion)
	check(t, os.Symlink(built.Nakama, filepath.Join(image, "nakama/nakama")))

	services := composeServices(t)
	port := devserver.FreePort()
	database := services["postgres"].Environment
	local := strings.NewReplacer(
		" /nakama/", " "+image+"/nakama/",
		fmt.Sprintf("postgres:%s@postgres:5432/%s", database["POSTGRES_PASSWORD"], database["POSTGRES_DB"]), privateDatabase(t))
	words := services["nakama"].Entrypoint
	script := local.Replace(" " + words[len(words)-1])
	if strings.Contains(script, "@postgres") {
		t.Fatalf("%q does not name the postgres service's database", script)
	}
	words[len(words)-1] = script + " " + strings.Join(loopbackFlags(port), " ")

	api := fmt.Sprintf("http://127.0.0.1:%d", port)
	startJob(t, userCommand(filepath.Join(image, "nakama"), words...)).awaitAPI(t, api)
	probe := local.Replace(" " + strings.Join(services["nakama"].Healthcheck.Test[1:], " "))
	mustRun(t, userCommand(image, "sh", "-c", probe+" "+strconv.Itoa(port)))
	playOneInput(t, api)
	for _, published := range services["nakama"].Ports {
		if !strings.Contains(fmt.Sprint(published), "127.0.0.1") {
			t.Errorf("a development server is published as %v", published)
		}
	}
}

// buildImage follows the Dockerfile's build command and its last stage's copies, into the folder image.
func buildImage(t *testing.T, image, nakamaVersion string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkoutRoot, "Dockerfile"))
	check(t, err)
	dockerfile := string(text)
	if !strings.Contains(dockerfile, "\nARG NAKAMA_VERSION="+nakamaVersion+"\n") {
		t.Errorf("the Dockerfile is not for Nakama %s", nakamaVersion)
	}
	build := regexp.MustCompile(`(?m)^RUN (go build .*)`).FindStringSubmatch(dockerfile)
	if build == nil {
		t.Fatal("the Dockerfile has no build command")
	}
	builder := t.TempDir()
	mustRun(t, userCommand(checkoutRoot, "sh", "-c", strings.ReplaceAll(build[1], " /", " "+builder+"/")))

	exported := regexp.MustCompile(`FROM scratch AS plugin\nCOPY --from=builder (\S+/douki.so) /\n`).FindStringSubmatch(dockerfile)
	if exported == nil {
		t.Fatal("the Dockerfile has no stage that exports douki.so")
	}
	_, err = os.Stat(filepath.Join(builder, exported[1]))
	check(t, err)

	lastStage := dockerfile[strings.LastIndex(dockerfile, "\nFROM "):]
	for _, line := range regexp.MustCompile(`(?m)^COPY (--from=builder )?(\S+) (\S+)/$`).FindAllStringSubmatch(lastStage, -1) {
		source := checkoutRoot
		if line[1] != "" {
			source = builder
		}
		copyFile(t, filepath.Join(source, line[2]), filepath.Join(image, line[3], filepath.Base(line[2])))
	}
}

type composeService struct {
	Entrypoint  []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Ports       []any // Text or a map, by the version of Compose.
}

func composeServices(t *testing.T) map[string]composeService {
	t.Helper()
	compose := []string{"docker-compose"}
	if _, err := exec.LookPath(compose[0]); err != nil {
		compose = []string{"docker", "compose"}
	}
	var config struct{ Services map[string]composeService }
	check(t, yaml.Unmarshal([]byte(mustRun(t, userCommand(checkoutRoot, slices.Concat(compose, []string{"config"})...))), &config))
	return config.Services
}

// privateDatabase starts PostgreSQL for a Nakama that the test starts by hand, and gives its address in Nakama's form.
func privateDatabase(t *testing.T) string {
	t.Helper()
	postgres, err := devserver.StartPostgres(t.Context(), t.TempDir(), devserver.FreePort())
	check(t, err)
	t.Cleanup(postgres.Stop)
	address, err := url.Parse(postgres.URL())
	check(t, err)
	return address.User.String() + "@" + address.Host + address.Path
}

// loopbackFlags move all the ports of a Nakama that runs with local.yml.
func loopbackFlags(port int) []string {
	return strings.Fields(fmt.Sprintf(`--socket.address 127.0.0.1 --socket.port %d --console.address 127.0.0.1 --console.port %d
		--runtime.env DOUKI_UDP_LISTEN=127.0.0.1:%[3]d --runtime.env DOUKI_UDP_PUBLIC=127.0.0.1:%[3]d
		--runtime.env DOUKI_WEBTRANSPORT_LISTEN=127.0.0.1:%[4]d --runtime.env DOUKI_WEBTRANSPORT_PUBLIC=127.0.0.1:%[4]d`, port, port+1, port+2, port+5))
}
