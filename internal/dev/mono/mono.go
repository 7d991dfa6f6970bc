// Package mono compiles the C# client with programs that use it, and runs them on Mono.
// With CSHARP_RUNTIME=dotnet in the environment, it runs them on .NET 8.
package mono

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
)

// library is the client's source: every folder of client/csharp whose name does not end in a tilde.
var library = []string{"client/csharp/*[^~]/*.cs"}

var flags = []string{"-langversion:7", "-debug", "-optimize+", "-r:System.Net.Http", "-r:System.Numerics"}

// Command gives the command that runs a program. Its sources are as for [Build].
func Command(ctx context.Context, sources []string, arguments ...string) (*exec.Cmd, error) {
	binary, err := Build(ctx, sources...)
	return Run(ctx, binary, arguments...), err
}

// Run gives the command that runs a program which has been built.
func Run(ctx context.Context, binary string, arguments ...string) *exec.Cmd {
	root, _ := devserver.Root() // The build has reported any failure.
	words := []string{"mono", "--debug", binary}
	if os.Getenv("CSHARP_RUNTIME") == "dotnet" {
		settings := filepath.Join(root, "internal/dev/mono/runtimeconfig.json")
		words = []string{filepath.Join(root, "tools/dotnet"), "exec", "--runtimeconfig", settings, binary}
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], arguments...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	// Programs find test data through this.
	cmd.Env = append(os.Environ(), "DOUKI_ROOT="+root)
	return cmd
}

// Build compiles the client and a program's sources into one assembly, and gives its path. The sources are
// patterns, absolute or named from the repository's root. The assembly is kept for as long as they stay the same.
func Build(ctx context.Context, sources ...string) (string, error) {
	root, err := devserver.Root()
	if err != nil {
		return "", err
	}
	files, err := list(root, slices.Concat(library, sources))
	if err != nil {
		return "", err
	}
	arguments := slices.Concat(flags, files)
	hash := sha256.New()
	for _, file := range files {
		text, err := os.ReadFile(file) // This also tells the test cache what the result depends on.
		if err != nil {
			return "", err
		}
		hash.Write(text)
	}
	dir := filepath.Join(root, ".build/mono", fmt.Sprintf("%x", sha256.Sum256(hash.Sum(fmt.Append(nil, arguments))))[:16])
	binary := filepath.Join(dir, "program.exe")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, compile(ctx, binary, arguments)
}

func list(root string, sources []string) (files []string, err error) {
	for _, pattern := range sources {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(root, pattern)
		}
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("no source matches %s", pattern)
		}
		files = append(files, found...)
	}
	return files, nil
}

// compile makes the binary's folder appear whole, since several tests may build it at once.
func compile(ctx context.Context, binary string, arguments []string) error {
	dir := filepath.Dir(binary)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "building")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := finish(exec.CommandContext(ctx, "mcs", append(arguments, "-out:"+filepath.Join(scratch, filepath.Base(binary)))...)); err != nil {
		return err
	}
	_ = os.Rename(scratch, dir) // It fails if another was first.
	_, err = os.Stat(binary)
	return err
}

func finish(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, output)
	}
	return nil
}
