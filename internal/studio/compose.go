package studio

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopkg.in/yaml.v3"

	"github.com/douki/douki/internal/child"
	"github.com/douki/douki/internal/release"
)

var composeFile = filepath.Join(scratch, "compose.yml")

// compose is a server under Docker Compose, built by the stage "server" of the game's own Dockerfile.
type compose struct {
	game *Game
	log  *child.Process // It ends when Nakama does.
}

func newCompose(ctx context.Context, g *Game, dev DevOptions) (server, error) {
	file, err := composeConfig(dev)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(composeFile, file, 0o600); err != nil {
		return nil, err
	}
	c := &compose{game: g}
	// This finds a missing engine, and removes what a killed run left.
	down := []string{"down"}
	if dev.Fresh {
		down = append(down, "--volumes")
	}
	if err := c.run(ctx, down...); err != nil {
		return nil, err
	}
	return c, nil
}

func composeConfig(dev DevOptions) ([]byte, error) {
	folder, err := release.Find()
	if err != nil {
		return nil, err
	}
	config, err := folder.File(release.Config)
	if err != nil {
		return nil, err
	}
	local, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	// A copy, since Docker may not be allowed to share the release's folder.
	if err := os.WriteFile(filepath.Join(scratch, release.Config), local, 0o644); err != nil {
		return nil, err
	}
	env, err := settings()
	if err != nil {
		return nil, err
	}
	// A published port cannot reach the container's loopback, so the server listens on the container's own network.
	env["DOUKI_DEVELOPMENT"], env["DOUKI_PUBLIC_URL"] = "isolated", dev.Node.URL
	env["DOUKI_UDP_LISTEN"], env["DOUKI_UDP_PUBLIC"] = ":7352", fmt.Sprint("127.0.0.1:", dev.Port+2)
	env["DOUKI_WEBTRANSPORT_LISTEN"], env["DOUKI_WEBTRANSPORT_PUBLIC"] = ":7355", fmt.Sprint("127.0.0.1:", dev.Port+5)
	flags := []string{"--socket.address", "0.0.0.0", "--console.address", "0.0.0.0"}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		flags = append(flags, "--runtime.env", name+"="+env[name])
	}
	for i := range flags {
		flags[i] = strings.ReplaceAll(flags[i], "$", "$$") // Compose would take it for a variable.
	}
	publish := func(offset int, protocol string) string {
		return fmt.Sprintf("127.0.0.1:%d:%d/%s", dev.Port+offset, 7350+offset, protocol)
	}
	type section = map[string]any
	return yaml.Marshal(section{
		"services": section{
			"postgres": section{
				"image":       "postgres:16.8-alpine",
				"environment": section{"POSTGRES_DB": "nakama", "POSTGRES_PASSWORD": "localdb"},
				"volumes":     []string{"data:/var/lib/postgresql/data"},
				"healthcheck": section{"test": strings.Fields("CMD pg_isready -h 127.0.0.1 -U postgres -d nakama"), "interval": "1s", "retries": 60},
			},
			"nakama": section{
				"build":             section{"context": "..", "target": "server"},
				"depends_on":        section{"postgres": section{"condition": "service_healthy"}},
				"environment":       section{"PGPASSWORD": "localdb"},
				"command":           flags,
				"volumes":           []string{"./" + release.Config + ":/nakama/data/config.yml:ro"},
				"ports":             []string{publish(0, "tcp"), publish(1, "tcp"), publish(2, "udp"), publish(5, "udp")},
				"healthcheck":       section{"test": strings.Fields("CMD /nakama/nakama healthcheck"), "interval": "1s", "retries": 120},
				"stop_grace_period": "20s",
			},
		},
		"volumes": section{"data": section{}},
	})
}

// command names the project after the folder's path, so that no two games share a database, and none has production's.
func (c *compose) command(args ...string) *exec.Cmd {
	dir, _ := os.Getwd()
	project := fmt.Sprintf("douki-dev-%.4x", sha256.Sum256([]byte(dir)))
	return exec.Command("docker", append([]string{"compose", "--project-name", project, "--file", composeFile}, args...)...)
}

func (c *compose) run(ctx context.Context, args ...string) error {
	return run(ctx, "Docker", c.command(args...))
}

func (c *compose) start(ctx, stale context.Context) (err error) {
	if c.log == nil {
		c.game.Print("Starting PostgreSQL and Nakama in Docker, which takes a few minutes the first time")
	}
	if err := c.run(stale, "build"); err != nil {
		return err
	}
	c.stopLog()
	if err := c.run(ctx, "up", "--detach", "--wait"); err != nil {
		_ = child.Run(ctx, "docker", c.command("logs", "--no-log-prefix", "--tail", "3", "nakama"), &lines{each: c.game.echo})
		return err
	}
	c.log, err = child.Start("Nakama", c.command("logs", "--follow", "--no-log-prefix", "nakama"), &lines{each: c.game.echoTrouble}, syscall.SIGKILL)
	return err
}

func (c *compose) stopLog() {
	if c.log != nil {
		c.log.StopAll(syscall.SIGKILL)
		c.log = nil
	}
}

func (c *compose) died() <-chan struct{} {
	if c.log == nil {
		return nil
	}
	return c.log.Exited()
}

func (c *compose) failure() error { return c.log.Failure() }

func (c *compose) stop() {
	c.stopLog()
	if err := c.run(context.Background(), "down"); err != nil {
		c.game.Print("%v", err)
	}
}
