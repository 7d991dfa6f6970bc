// Package studio works on the game in the current folder: it installs, builds, runs and publishes it.
package studio

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/douki/douki/internal/child"
)

// scratch holds all that the tools make for one machine.
const scratch = ".douki"

// ErrNoGame says that the current folder is not a game's.
var ErrNoGame = errors.New("this folder holds no game; go to the one with game.proto, or make one with douki new NAME")

// A language is what differs between games by the language of their rules.
type language struct {
	name string
	// marker is a file that only such a game has, and sources are the extensions of those that make its rules.
	marker  string
	sources []string
	// worker builds the rules, and gives the command that runs them. It is nil if they run in the server.
	worker func(context.Context, *Game) ([]string, error)
}

var languages = []language{
	{"typescript", "rules.ts", []string{".ts", ".mts", ".js", ".mjs", ".json"}, nodeWorker},
	{"csharp", "Rules/*.csproj", []string{".cs", ".csproj", ".props"}, dotnetWorker},
	{"go", "go.mod", []string{".go", ".mod"}, nil},
}

// Game is the game in the current folder.
type Game struct {
	// Generate writes the types of game.proto into a folder, in some languages.
	Generate func(folder string, languages ...string) error
	// Print shows one line. Several goroutines call it.
	Print func(format string, args ...any)

	language language
	// cleanUps undo what building has left, in reverse order.
	cleanUps []func()
	built    dotnetBuild
	// trouble is the server's last error that was shown.
	trouble    string
	troubledAt time.Time
	// stopping mutes the programs, which would complain of losing each other.
	stopping atomic.Bool
}

// Open finds out which language the rules are in.
func (g *Game) Open() error {
	if !exists("game.proto") {
		return ErrNoGame
	}
	for _, g.language = range languages {
		if exists(g.language.marker) {
			return os.MkdirAll(scratch, 0o755)
		}
	}
	return errors.New("this game has no rules; it needs a rules.ts, a project in Rules/ or a go.mod beside game.proto")
}

// Close ends what building the rules has started, and removes what it has made.
func (g *Game) Close() {
	for _, cleanUp := range slices.Backward(g.cleanUps) {
		cleanUp()
	}
}

func exists(pattern string) bool {
	found, _ := filepath.Glob(pattern)
	return len(found) > 0
}

func (g *Game) generate() error {
	// First for those that the folder has, such as that of a client, and then for the rules.
	if exists("generated/?ame.*") {
		if err := g.Generate("generated"); err != nil {
			return err
		}
	}
	names := []string{g.language.name}
	if exists("package.json") {
		names = append(names, "typescript")
	}
	if err := g.Generate("generated", names...); err != nil || !exists("unity") {
		return err
	}
	return g.Generate(filepath.Join("unity", "generated"), "csharp")
}

// install runs npm, unless it has succeeded since package.json and its lock last changed.
func (g *Game) install(ctx context.Context) error {
	const stamp = "node_modules/.douki-installed"
	wanted := func() []byte {
		sum := sha256.New()
		for _, name := range []string{"package.json", "package-lock.json"} {
			text, _ := os.ReadFile(name)
			sum.Write(text)
		}
		return sum.Sum(nil)
	}
	if done, _ := os.ReadFile(stamp); !exists("package.json") || bytes.Equal(done, wanted()) {
		return nil
	}
	g.Print("Installing the game's npm packages")
	npm := exec.Command("npm", "install", "--include=dev", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error")
	npm.Env = append(os.Environ(), "SCARF_ANALYTICS=false") // A dependency of Nakama's SDK would report the install.
	if err := run(ctx, "Node 20.19 or later", npm); err != nil {
		return err
	}
	return os.WriteFile(stamp, wanted(), 0o644)
}

// run runs a tool that comes with some software. Its error has all that the tool printed.
func run(ctx context.Context, software string, cmd *exec.Cmd) error {
	printed, err := outputOf(ctx, software, cmd)
	if err != nil && printed != "" {
		return fmt.Errorf("%s %s failed:\n%s", filepath.Base(cmd.Args[0]), cmd.Args[1], printed)
	}
	return err
}

func outputOf(ctx context.Context, software string, cmd *exec.Cmd) (string, error) {
	name := filepath.Base(cmd.Args[0])
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on PATH; install %s", name, software)
	}
	var output bytes.Buffer
	err := child.Run(ctx, name, cmd, &output)
	return string(bytes.TrimSpace(output.Bytes())), err
}

// lines is a writer that calls a function for each whole line.
type lines struct {
	each    func(string)
	partial []byte
}

func (l *lines) Write(data []byte) (int, error) {
	l.partial = append(l.partial, data...)
	for {
		line, rest, whole := bytes.Cut(l.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		l.each(string(bytes.TrimSuffix(line, []byte("\r"))))
		l.partial = rest
	}
}

func (g *Game) echo(line string) {
	if !g.stopping.Load() {
		g.Print("%s", line)
	}
}
