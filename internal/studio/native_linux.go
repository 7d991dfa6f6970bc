package studio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/douki/douki/internal/localserver"
	"github.com/douki/douki/internal/release"
)

// Under scratch, serving holds the plugin, the presets and the maps that a Go game's server last started with.
var (
	serving = filepath.Join(scratch, "serving")
	draft   = filepath.Join(scratch, "draft")
)

// native is the release's own Nakama and PostgreSQL.
type native struct {
	game    *Game
	options localserver.Options
	log     *os.File
	running *localserver.Server
}

func newNative(_ context.Context, g *Game, dev DevOptions) (server, error) {
	folder, err := release.Find()
	if err != nil {
		return nil, err
	}
	o := localserver.Options{Port: dev.Port, Data: filepath.Join(scratch, "data"), Plugins: make([]string, 1)}
	for name, path := range map[string]*string{release.Nakama: &o.Nakama, release.Config: &o.Config, release.Plugin: &o.Plugins[0]} {
		if *path, err = folder.File(name); err != nil {
			return nil, err
		}
	}
	o.PostgresArchive, _ = folder.File(release.Postgres) // Without it, the system's runs.
	if o.Env, err = settings(); err != nil {
		return nil, err
	}
	if err := o.Prepare(); err != nil {
		return nil, err
	}
	if dev.Fresh {
		if err := os.RemoveAll(filepath.Join(o.Data, "postgres")); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(filepath.Join(scratch, "server.log"))
	if err != nil {
		return nil, err
	}
	o.Output = io.MultiWriter(&lines{each: g.echoTrouble}, log)
	return &native{game: g, options: o, log: log}, nil
}

func (n *native) start(ctx, stale context.Context) (err error) {
	if n.game.language.worker != nil {
		return n.restart(ctx)
	}
	if n.running == nil {
		n.game.Print("Building the plugin, which takes a minute or two the first time")
	}
	if err := buildPlugin(stale, n.options.Nakama, draft); err != nil {
		return err
	}
	dir, err := filepath.Abs(serving)
	if err != nil {
		return err
	}
	n.options.Plugins = []string{filepath.Join(dir, pluginFile)}
	n.options.Env["DOUKI_PRESETS"], n.options.Env["DOUKI_MAPS"] = filepath.Join(dir, "presets.yml"), filepath.Join(dir, "maps")
	if err := exchange(draft, serving); err != nil {
		return err
	}
	if err = n.restart(ctx); err != nil && n.running != nil && ctx.Err() == nil {
		// Some mistakes, such as a misspelt hook, show only as the server starts.
		return errors.Join(err, exchange(draft, serving), n.restart(ctx))
	}
	return err
}

func (n *native) restart(ctx context.Context) (err error) {
	if n.running != nil {
		return n.running.Restart(ctx)
	}
	n.game.Print("Starting PostgreSQL and Nakama. The log is %s, and the console http://127.0.0.1:%d (admin, password).", n.log.Name(), n.options.Port+1)
	n.running, err = localserver.Start(ctx, n.options)
	return err
}

// exchange gives each of two folders the other's name.
func exchange(a, b string) error {
	aside := b + ".old"
	if err := errors.Join(os.MkdirAll(b, 0o755), os.RemoveAll(aside), os.Rename(b, aside), os.Rename(a, b), os.Rename(aside, a)); err != nil {
		return fmt.Errorf("replacing %s: %w", b, err)
	}
	return nil
}

func (n *native) died() <-chan struct{} {
	if n.running == nil {
		return nil
	}
	return n.running.Exited()
}

func (n *native) failure() error { return n.running.Wait(context.Background()) }

func (n *native) stop() {
	if n.running != nil {
		n.running.Stop()
	}
	_ = n.log.Close()
}
