// Command dist is `make dist`. It builds a release into the folder that it is given, from the checkout's root.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/internal/dev/devserver"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: dist FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal("douki: ", err)
	}
}

func write(dir string) error {
	work, err := os.MkdirTemp("", "douki-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	files, err := build(work)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum, err := install(files[name], filepath.Join(dir, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum, name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// build makes the release's files, and maps each one's name to where it is now.
func build(work string) (map[string]string, error) {
	server, err := devserver.Build(context.Background(), os.Stdout)
	if err != nil {
		return nil, err
	}
	fmt.Println("Building the command line and the client packages")
	var steps errgroup.Group
	for _, step := range []func(string) error{buildCommands, packJS, packNuGet, packCSharp, packUnity, packGo, packPostgres, writeLicences} {
		steps.Go(func() error { return step(work) })
	}
	if err := steps.Wait(); err != nil {
		return nil, err
	}
	files := map[string]string{"nakama": server.Nakama, "douki.so": server.Plugin, "local.yml": "local.yml", "LICENSE": "LICENSE", "grafana.json": "docs/grafana.json"}
	made, err := os.ReadDir(work)
	for _, entry := range made {
		files[entry.Name()] = filepath.Join(work, entry.Name())
	}
	return files, err
}

// install replaces the file at to, and never writes into it: a server may be running from there.
func install(from, to string) (sum [sha256.Size]byte, err error) {
	info, err := os.Stat(from)
	if err != nil {
		return sum, err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return sum, err
	}
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return sum, err
	}
	return sha256.Sum256(data), os.WriteFile(to, data, info.Mode().Perm())
}

// output runs a program in dir, and returns what it printed.
func output(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, text)
	}
	return strings.TrimSpace(string(text)), nil
}
