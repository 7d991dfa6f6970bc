// Package devworker runs the rules of this repository's own games in real workers, built from the checkout.
package devworker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
)

// The languages that have a worker.
const (
	TypeScript = "typescript"
	CSharp     = "csharp"
)

// Game is a copy of a game's folder, ready to run.
type Game struct {
	Name, Folder string
	// Program is the runtime, and the file that it runs.
	Program []string
}

// Prepare copies a folder, named from the repository's root, into scratch, and builds its worker.
// In the copy's presets, the language takes the place of the word LANGUAGE.
func Prepare(ctx context.Context, source, language, scratch string) (*Game, error) {
	root, err := devserver.Root()
	if err != nil {
		return nil, err
	}
	g := &Game{Name: filepath.Base(source) + "-" + language}
	g.Folder, source = filepath.Join(scratch, g.Name), filepath.Join(root, source)
	if language == CSharp {
		err = errors.Join(os.CopyFS(g.Folder, os.DirFS(source)), g.buildCSharp(ctx, root, source))
	} else {
		g.Program, err = nodejs.Worker(ctx, g.Folder, g.Name, "").Args, nodejs.InstallGame(ctx, source, g.Folder)
	}
	if err != nil {
		return nil, err
	}
	return g, g.editPresets(func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("LANGUAGE"), []byte(language)) })
}

func (g *Game) buildCSharp(ctx context.Context, root, source string) error {
	dotnet, artifacts := filepath.Join(root, "tools/dotnet"), filepath.Join(root, ".build/workers", g.Name)
	g.Program = []string{dotnet, filepath.Join(artifacts, "bin/Worker/release/Worker.dll")}
	project := filepath.Join(root, "internal/dev/devworker/Worker.csproj")
	// Tests that run side by side share the artifacts.
	build := exec.CommandContext(ctx, "flock", source, dotnet, "build", project,
		"-p:Game="+source, "-c", "Release", "--artifacts-path", artifacts, "--nologo", "-v", "q")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", g.Name, err, output)
	}
	return nil
}

func (g *Game) editPresets(edit func([]byte) []byte) error {
	path := filepath.Join(g.Folder, "presets.yml")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, edit(text), 0o644)
}

// Edit gives the workers that start from now on a new version, which plays the same.
func (g *Game) Edit() error {
	return g.editPresets(func(text []byte) []byte { return append(text, "# Edited.\n"...) })
}

// Command runs the game's program in its folder.
func (g *Game) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, g.Program[0], append([]string{g.Program[1]}, args...)...)
	cmd.Dir, cmd.Env = g.Folder, append(os.Environ(), "DOUKI_GAME="+g.Name)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Worker is one process that serves a game.
type Worker struct {
	*exec.Cmd
	game, version, node string
}

// Start returns once the worker serves every node.
func (g *Game) Start(ctx context.Context, stderr io.Writer, nodes ...string) (*Worker, error) {
	w := &Worker{Cmd: g.Command(ctx), game: g.Name, node: nodes[0]}
	w.Env, w.Stderr = append(w.Env, "DOUKI_SERVER="+strings.Join(nodes, ",")), stderr
	said, err := w.StdoutPipe()
	if err == nil {
		err = w.Start()
	}
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(said)
	for range nodes {
		if _, err := fmt.Fscanf(lines, "Serving %s %s at %s\n", new(string), &w.version, new(string)); err != nil {
			return nil, fmt.Errorf("the worker of %s does not serve: %w", g.Name, errors.Join(err, w.Stop(syscall.SIGKILL)))
		}
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	return w, nil
}

// Activate makes the worker's version the one that is played.
func (w *Worker) Activate(ctx context.Context) error {
	order := strings.NewReader(fmt.Sprintf(`{"action": "activate", "game": %q, "version": %q}`, w.game, w.version))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.node+"/v2/rpc/douki_publish?unwrap&http_key=defaulthttpkey", order)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("activating %s: %s", w.game, answer)
	}
	return nil
}

// Stop sends a signal, and gives an error unless the worker then exits with 0.
func (w *Worker) Stop(signal syscall.Signal) error {
	return errors.Join(w.Process.Signal(signal), w.Wait())
}
