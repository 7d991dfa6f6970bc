package studio

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/douki/douki/internal/config/operator"
)

const pluginFile = "game.so"

// buildPlugin fills a folder with a Go game's plugin for a server, and with copies of its presets and maps.
func buildPlugin(ctx context.Context, nakama, dir string) error {
	maps := filepath.Join(dir, "maps")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(maps, 0o755)); err != nil {
		return err
	}
	files := map[string]string{"DOUKI_PRESETS": "presets.yml"}
	if exists("maps") {
		files["DOUKI_MAPS"] = "maps"
	}
	if _, err := operator.Load(files); err != nil {
		return err
	}
	if err := os.CopyFS(maps, os.DirFS("maps")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	presets, err := os.ReadFile("presets.yml")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "presets.yml"), presets, 0o644)); err != nil {
		return err
	}

	server, err := buildinfo.ReadFile(nakama)
	if err != nil {
		return err
	}
	plugin := filepath.Join(dir, pluginFile)
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-buildmode=plugin", "-ldflags=-w", "-o", plugin, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=1", "GOWORK=off", "GOTOOLCHAIN="+strings.Fields(server.GoVersion)[0])
	if err := run(ctx, "Go and a C compiler", build); err != nil {
		return err
	}
	built, err := buildinfo.ReadFile(plugin)
	if err != nil {
		return err
	}
	return samePins(built, server)
}

// samePins names what would keep a plugin from loading, since Go's own message names no versions.
func samePins(plugin, server *buildinfo.BuildInfo) (err error) {
	for _, ours := range plugin.Deps {
		for _, theirs := range server.Deps {
			if ours.Path == theirs.Path && ours.Version != theirs.Version {
				err = errors.Join(err, fmt.Errorf("go.mod has %s %s, but the server loads only %s; run go get %[1]s@%[3]s", ours.Path, ours.Version, theirs.Version))
			}
		}
	}
	return err
}
