package nodejs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
)

// InstallGame copies a game's folder, and gives the copy the package douki as it is in this checkout.
func InstallGame(ctx context.Context, from, to string) error {
	root, err := devserver.Root()
	if err != nil {
		return err
	}
	dir, installed := filepath.Join(root, "client/js"), filepath.Join(to, "node_modules", "douki")
	manifest, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err = errors.Join(err,
		os.CopyFS(to, os.DirFS(from)),
		os.CopyFS(filepath.Join(installed, "bin"), os.DirFS(filepath.Join(dir, "bin"))),
		os.WriteFile(filepath.Join(installed, "package.json"), manifest, 0o644),
		os.Symlink(filepath.Join(dir, "node_modules"), filepath.Join(installed, "node_modules")),
	); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, filepath.Join(dir, "node_modules/.bin/tsc"), "-p", "tsconfig.build.json", "--noCheck", "--outDir", filepath.Join(installed, "dist"))
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the TypeScript package: %w\n%s", err, output)
	}
	return nil
}

// Worker runs the rules of a folder that InstallGame has made, for the nodes at some addresses with commas between.
// It prints "Serving GAME VERSION at NODE" for each.
func Worker(ctx context.Context, folder, game, nodes string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "node", "node_modules/douki/bin/worker.js")
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "DOUKI_GAME="+game, "DOUKI_SERVER="+nodes)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}
