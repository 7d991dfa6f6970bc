package studio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/douki/douki/internal/child"
)

// errShown is the failure of a program that has said why itself.
var errShown = errors.New("the rules did not load")

// A worker is a process that runs one version of the rules.
type worker struct {
	*child.Process
	Version
	input io.Writer
}

// releaseDebugger has it give the debuggers' port up to its successor.
func (w *worker) releaseDebugger() { _, _ = io.WriteString(w.input, "\n") } // One that has exited has no port.

func nodeWorker(context.Context, *Game) ([]string, error) {
	return []string{"node", filepath.Join("node_modules", "douki", "bin", "worker.js")}, nil
}

// workerCommand brings all that the worker needs up to date.
func (g *Game) workerCommand(ctx context.Context, node Node, args ...string) (*exec.Cmd, error) {
	if err := g.generate(); err != nil {
		return nil, err
	}
	words, err := g.language.worker(ctx, g)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(words[0], append(words[1:], args...)...)
	cmd.Env = append(os.Environ(), "DOUKI_SERVER="+node.URL, "DOUKI_HTTP_KEY="+node.HTTPKey)
	return cmd, nil
}

// startWorker returns once the node knows the worker's version.
func (g *Game) startWorker(ctx context.Context, node Node, settings ...string) (*worker, error) {
	cmd, err := g.workerCommand(ctx, node)
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, settings...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	var serving atomic.Pointer[Version]
	process, err := child.Start("The worker", cmd, &lines{each: func(line string) {
		var v Version
		if _, err := fmt.Sscanf(line, "Serving %s %s at", &v.Game, &v.ID); err == nil {
			serving.CompareAndSwap(nil, &v)
		} else {
			g.echo(line)
		}
	}}, syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	process.Patience = 3 * time.Second // One that a debugger holds never sees a signal.
	if err := process.Await(ctx, func(context.Context) bool { return serving.Load() != nil }); err != nil {
		process.StopAll(syscall.SIGKILL)
		if cmd.ProcessState.Exited() && strings.TrimSpace(process.Log()) != "" {
			return nil, errShown
		}
		return nil, err
	}
	return &worker{process, *serving.Load(), input}, nil
}

// Version tells the node of the game as it is now, and gives its version.
func (g *Game) Version(ctx context.Context, node Node) (v Version, err error) {
	if g.language.worker == nil {
		return v, errors.New("rules in Go are part of the server, so they are deployed with it and not published")
	}
	if err := g.install(ctx); err != nil {
		return v, err
	}
	cmd, err := g.workerCommand(ctx, node, "--version")
	if err != nil {
		return v, err
	}
	var printed []string
	if err := child.Run(ctx, "The worker", cmd, &lines{each: func(line string) { printed = append(printed, line) }}); err != nil || len(printed) == 0 {
		return v, errors.Join(errShown, errors.New(strings.Join(printed, "\n")))
	}
	_, err = fmt.Sscan(printed[len(printed)-1], &v.Game, &v.ID)
	return v, err
}
