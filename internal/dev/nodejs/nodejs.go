// Package nodejs runs the TypeScript programs of client/js.
package nodejs

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
)

// The ws package calls require, which a module lacks.
const provideRequire = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`

// Command bundles a program, named from client/js, into a scratch folder. It gives the command that runs it.
func Command(ctx context.Context, scratch, program string, arguments ...string) (*exec.Cmd, error) {
	bundle := filepath.Join(scratch, filepath.Base(program)+".mjs")
	err := Bundle(ctx, program, bundle, "--platform=node", "--format=esm", "--sourcemap=inline", "--banner:js="+provideRequire)
	cmd := exec.Command("node", append([]string{"--enable-source-maps", bundle}, arguments...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd, err
}

// Bundle runs esbuild with some more flags.
func Bundle(ctx context.Context, program, to string, flags ...string) error {
	root, err := devserver.Root()
	if err != nil {
		return err
	}
	dir := filepath.Join(root, "client/js")
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "node_modules/.bin/esbuild"), append(flags, program, "--bundle", "--tsconfig=tsconfig.json", "--outfile="+to)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("bundling %s: %w\n%s", program, err, output)
	}
	return nil
}
