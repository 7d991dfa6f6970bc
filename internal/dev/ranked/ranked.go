// Package ranked sets up the example in client/js/examples/ranked, for `make ranked` and the tests.
package ranked

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
)

// ServerOptions compiles the server's module into a data folder, and gives the settings that go with it.
func ServerOptions(ctx context.Context, data string) (devserver.Options, error) {
	root, err := devserver.Root()
	options := devserver.Options{Data: data, Env: map[string]string{
		"DOUKI_PRESETS":       filepath.Join(root, "client/js/examples/ranked/presets.yml"),
		"DOUKI_CLIENT_CONFIG": "presets",
		"DOUKI_ON_END":        "duel_ended",
	}}
	// Nakama looks for top-level functions, which nothing in the file itself calls.
	flags := []string{"--format=esm", "--tree-shaking=false", "--target=es2020"}
	return options, errors.Join(err, nodejs.Bundle(ctx, "examples/ranked/server.ts", filepath.Join(data, "modules/index.js"), flags...))
}

// Worker is the command that runs the referee.
func Worker(ctx context.Context, scratch string, server *devserver.Server) (*exec.Cmd, error) {
	return nodejs.Command(ctx, scratch, "examples/ranked/worker.ts", server.URL())
}

// Bots is the command that plays two duels and prints the leaderboard.
func Bots(ctx context.Context, scratch string, server *devserver.Server) (*exec.Cmd, error) {
	return nodejs.Command(ctx, scratch, "examples/ranked/bots.ts", "127.0.0.1", strconv.Itoa(server.Port()))
}
