// Package devserver builds the pinned Nakama and the plugin, and runs them as a local server.
// It serves `make run`, the demo, the benchmarks and the tests, on Linux, inside a checkout.
package devserver

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/douki/douki/internal/localserver"
)

// Options is localserver's.
type Options = localserver.Options

// Server is localserver's.
type Server = localserver.Server

// Postgres is localserver's.
type Postgres = localserver.Postgres

// What else a caller needs of localserver.
var (
	Answers       = localserver.Answers
	FreePort      = localserver.FreePort
	StartPostgres = localserver.StartPostgres
)

// Start builds whatever binaries the caller did not bring, and starts a server with local.yml.
// Nil Plugins mean douki.so, and an empty list none. A single one may be the folder of a plugin to build, in any module.
func Start(ctx context.Context, o Options) (*Server, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	if err := o.Prepare(); err != nil {
		return nil, err
	}
	var b Binaries
	switch {
	case len(o.Plugins) == 1 && filepath.Ext(o.Plugins[0]) != ".so":
		b, err = buildSource(ctx, root, o.Plugins[0], o.Progress)
		o.Plugins = []string{b.Plugin}
	case o.Plugins == nil:
		b, err = Build(ctx, o.Progress)
		o.Plugins = []string{b.Plugin}
	case o.Nakama == "":
		b, err = buildNakama(ctx, root, o.Progress)
	}
	if err != nil {
		return nil, err
	}
	o.Nakama, o.Config = cmp.Or(o.Nakama, b.Nakama), filepath.Join(root, "local.yml")
	return localserver.Start(ctx, o)
}
