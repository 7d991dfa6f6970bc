package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/douki/douki/internal/dev/devserver"
)

// A gameService is one of a game's compose file, as Compose itself reads it.
type gameService struct {
	Build       struct{ Target string }
	Command     []string
	Environment map[string]string
	Ports       []any
}

func (g *gameFolder) services(file string) map[string]gameService {
	var config struct{ Services map[string]gameService }
	script := fmt.Sprintf("if command -v docker-compose >/dev/null; then docker-compose -f %s config; else docker compose -f %[1]s config; fi", file)
	check(g.t, yaml.Unmarshal([]byte(g.run(script)), &config))
	return config.Services
}

// container starts a service with no Docker engine: its stage's entrypoint runs here, with its paths and addresses replaced.
func (g *gameFolder) container(service gameService, local *strings.Replacer, more ...string) *job {
	dockerfile, err := os.ReadFile(filepath.Join(g.dir, "Dockerfile"))
	check(g.t, err)
	stage := regexp.MustCompile(`(?s) AS ` + service.Build.Target + `\n(.*?)ENTRYPOINT ([^\n]*)`).FindStringSubmatch(local.Replace(string(dockerfile)))
	if stage == nil {
		g.t.Fatalf("the Dockerfile has no stage %q with an entrypoint", service.Build.Target)
	}
	var words []string
	check(g.t, json.Unmarshal([]byte(stage[2]), &words))
	cmd := userCommand(g.dir, slices.Concat(words, service.Command, more)...)
	for _, line := range regexp.MustCompile(`(?m)^ENV (.*)`).FindAllStringSubmatch(stage[1], -1) {
		cmd.Env = append(cmd.Env, strings.Fields(line[1])...)
	}
	for name, value := range service.Environment {
		cmd.Env = append(cmd.Env, name+"="+local.Replace(value))
	}
	return startJob(g.t, cmd)
}

// serverContainer takes the release's Nakama for the image's, and mounts a config.
func (g *gameFolder) serverContainer(dist, config string, service gameService, port int) *job {
	image := g.t.TempDir()
	g.run(fmt.Sprintf("mkdir -p %[1]s/data/modules && ln -s %[2]s/nakama %[1]s && ln -s %[2]s/douki.so %[1]s/data/modules && cp %[3]s %[1]s/data/config.yml", image, dist, config))
	local := strings.NewReplacer("/nakama/", image+"/", "postgres@postgres:5432/nakama", privateDatabase(g.t))
	nakama := g.container(service, local, append(loopbackFlags(port), "--data_dir", image+"/data")...)
	nakama.awaitAPI(g.t, "http://127.0.0.1:"+strconv.Itoa(port))
	return nakama
}

// deployStarter follows the game's README to production, deploys a change, and goes back.
func deployStarter(t *testing.T, g *gameFolder, dist string) {
	port := devserver.FreePort()
	api := "http://127.0.0.1:" + strconv.Itoa(port)
	g.run("douki config production 127.0.0.1 --env .env")
	services := g.services("compose.yml")
	g.serverContainer(dist, "production.yml", services["nakama"], port)
	first := g.container(services["worker"], strings.NewReplacer("http://nakama:7350", api))
	withKeys := "set -a; . ./.env; DOUKI_SERVER=" + api + "; "
	g.run(withKeys + "douki publish")
	match := enterStarter(t, api, strings.TrimSpace(g.run(withKeys+"echo $VITE_SERVER_KEY")), "grotto")
	awaitReach(t, match, 150)

	g.run("sed -i 's/swordReach = 150/swordReach = 200/' rules.ts")
	if said, err := g.command(withKeys + "douki publish --wait 0s").CombinedOutput(); err == nil || !strings.Contains(string(said), "no worker") {
		t.Errorf("a version with no worker: %v, %s", err, said)
	}
	dev := startJob(t, g.command(withKeys+"exec douki dev --server "+api))
	g.await(dev, 0, "registered but not active.*Douki is ready")
	awaitReach(t, match, 150)
	g.run(withKeys + "douki publish")
	awaitReach(t, match, 200)
	g.run(withKeys + "douki publish --back")
	awaitReach(t, match, 150)
	if listed, version := g.run(withKeys+"douki publish --list"), g.await(first, 0, `Serving (\S+ \S+)`)[1]; !regexp.MustCompile(version + `.*1 worker  active`).MatchString(listed) {
		t.Errorf("%s should be active:\n%s", version, listed)
	}
}

// The stand-in for Docker notes what it is asked. The test starts the server that Compose would.
const standInDocker = `#!/bin/sh
shift 5
echo "$1" >>asked
case $1 in
up) until [ -e started ]; do sleep 0.1; done ;;
logs) exec sleep 600 ;;
esac`

func developInDocker(t *testing.T, g *gameFolder, dist string) {
	port, docker := devserver.FreePort(), t.TempDir()
	check(t, os.WriteFile(filepath.Join(docker, "docker"), []byte(standInDocker), 0o755))
	dev := startJob(t, g.command(fmt.Sprintf("PATH=%s:$PATH exec douki dev --docker --port %d", docker, port)))
	g.await(dev, 0, "in Docker")
	service := g.services(".douki/compose.yml")["nakama"]
	for _, published := range service.Ports {
		if !strings.Contains(fmt.Sprint(published), "127.0.0.1") {
			t.Errorf("a development server is published as %v", published)
		}
	}
	g.serverContainer(dist, ".douki/local.yml", service, port)
	g.run("touch started")
	g.await(dev, 0, "Douki is ready")
	awaitReach(t, enterStarter(t, "http://127.0.0.1:"+strconv.Itoa(port), "", "grotto"), 150)
	interrupt(t, dev)
	if asked := strings.Join(strings.Fields(g.run("cat asked")), " "); asked != "down build up logs down" {
		t.Errorf("Compose was asked: %s", asked)
	}
}
