package devserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/douki/douki/internal/child"
	"github.com/douki/douki/internal/dev/pins"
)

const (
	serverModule = "tools/nakama"
	buildFolder  = ".build"
)

// Binaries is a server and a plugin that loads in it.
type Binaries struct {
	Nakama, Plugin string // absolute paths
	NakamaVersion  string // such as 3.40.0
}

// Root is the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	root, found := folderWith(filepath.Join(serverModule, "go.mod"), dir)
	if !found {
		return "", errors.New("this must run inside a checkout of Douki")
	}
	return root, nil
}

// folderWith finds the nearest folder, from dir upwards, that holds file.
func folderWith(file, dir string) (folder string, found bool) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
			return dir, true
		}
	}
	return "", false
}

// Build checks the pins, then brings Nakama and douki.so up to date in .build. Several processes
// may call it at once, while servers run. progress may be nil.
func Build(ctx context.Context, progress io.Writer) (Binaries, error) {
	root, err := Root()
	if err != nil {
		return Binaries{}, err
	}
	b, err := buildNakama(ctx, root, progress)
	if err != nil {
		return b, err
	}
	b.Plugin, err = target{title: "the plugin", file: "douki.so", dir: root, args: pluginArgs(".")}.build(ctx, root, progress)
	return b, err
}

// BuildPlugin builds another plugin of this module, named from the root, such as ./examples/ballbattle.
func BuildPlugin(ctx context.Context, pkg string) (path string, err error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	file := filepath.Join("plugins", filepath.Clean("/"+pkg)+".so")
	return target{title: pkg, file: file, dir: root, args: pluginArgs(pkg)}.build(ctx, root, nil)
}

// buildSource is Build for the plugin in a folder, whose module need not be this one.
func buildSource(ctx context.Context, root, source string, progress io.Writer) (Binaries, error) {
	dir, err := filepath.Abs(source)
	if err != nil {
		return Binaries{}, err
	}
	if files, _ := fs.Glob(os.DirFS(dir), "*.go"); len(files) == 0 {
		return Binaries{}, fmt.Errorf("PLUGIN: there are no Go files in %s; name the folder of the plugin's main package", dir)
	}
	module, found := folderWith("go.mod", dir)
	if !found {
		return Binaries{}, fmt.Errorf("PLUGIN: %s has no go.mod; docs/rules.md shows how to make one", dir)
	}
	if err := pins.Check(ctx, module, filepath.Join(root, serverModule)); err != nil {
		return Binaries{}, err
	}
	b, err := buildNakama(ctx, root, progress)
	if err != nil {
		return b, err
	}
	file := filepath.Join("plugins", filepath.Base(dir)+".so")
	b.Plugin, err = target{title: dir, file: file, dir: dir, args: pluginArgs(".")}.build(ctx, root, progress)
	return b, err
}

// Leaving out the debugger's tables (-w) halves the time of a link. Stack traces and profiles do not need them.
func pluginArgs(pkg string) []string { return []string{"-buildmode=plugin", "-ldflags=-w", pkg} }

func buildNakama(ctx context.Context, root string, progress io.Writer) (Binaries, error) {
	dir := filepath.Join(root, serverModule)
	if err := pins.Check(ctx, root, dir); err != nil {
		return Binaries{}, err
	}
	versions, err := pins.Versions(ctx, dir)
	if err != nil {
		return Binaries{}, err
	}
	b := Binaries{NakamaVersion: strings.TrimPrefix(versions[pins.Nakama], "v")}
	b.Nakama, err = target{
		title: "Nakama " + b.NakamaVersion + " (about two minutes the first time)",
		file:  "nakama",
		dir:   dir,
		args:  []string{"-ldflags=-w -X main.version=" + b.NakamaVersion, pins.Nakama},
	}.build(ctx, root, progress)
	return b, err
}

// A target is one run of go build, in dir, that makes file in the build folder.
type target struct {
	title, file, dir string
	args             []string
}

func (t target) build(ctx context.Context, root string, progress io.Writer) (string, error) {
	// Go skips the link when its output is current, so the staged file stays for the next build.
	staged := filepath.Join(root, buildFolder, "stage", t.file)
	report := startReport(progress, t.title)
	defer report.stop()
	unlock, err := lock(ctx, staged+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()

	cmd := exec.Command("go", append([]string{"build", "-v", "-trimpath", "-buildvcs=false", "-o", staged}, t.args...)...)
	cmd.Dir = t.dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1", "GOWORK=off")
	if err := child.Run(ctx, "go build", cmd, report); err != nil {
		if complaints := report.complaints(); complaints != "" {
			return "", fmt.Errorf("%s does not build:\n%s", t.file, complaints)
		}
		return "", err
	}
	path := filepath.Join(root, buildFolder, t.file)
	return path, publish(staged, path)
}

// publish puts staged at path in one step. A running server keeps the file that it opened,
// since Go replaces its output and never writes into it.
func publish(staged, path string) error {
	next := staged + ".next"
	defer func() { _ = os.Remove(next) }() // Renaming a file onto itself leaves both names.
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(next), os.Link(staged, next)); err != nil {
		return err
	}
	return os.Rename(next, path)
}
