// Package ranked sets up the example in client/js/examples/ranked, for `make ranked` and the tests.
package ranked

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
)

// ServerOptions gives the server's settings.
func ServerOptions() (devserver.Options, error) {
	root, err := devserver.Root()
	return devserver.Options{Env: map[string]string{
		"DOUKI_PRESETS":       filepath.Join(root, "client/js/examples/ranked/presets.yml"),
		"DOUKI_CLIENT_CONFIG": "presets",
	}}, err
}

// Worker is the command that runs the referee.
func Worker(ctx context.Context, scratch string, server *devserver.Server) (*exec.Cmd, error) {
	return nodejs.Command(ctx, scratch, "examples/ranked/worker.ts", server.URL())
}

// Bots is the command that plays two duels and prints the ladder.
func Bots(ctx context.Context, scratch string, server *devserver.Server) (*exec.Cmd, error) {
	return nodejs.Command(ctx, scratch, "examples/ranked/bots.ts", "127.0.0.1", strconv.Itoa(server.Port()))
}
