package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/nodejs"
)

// A Troupe is a process of bots in another language, one in each of some matches. Its arguments are the ports of two nodes
// and the ids of the matches. It takes an order on each line, and when those end it plays out its ops and prints its reports.
type Troupe struct {
	language string
	cmd      *exec.Cmd
	orders   io.WriteCloser
	answers  io.Reader
}

// StartTypeScript starts bots that play by WebSocket. They end with the context.
func StartTypeScript(ctx context.Context, scratch string, nodes [2]*devserver.Server, matchIDs ...string) (*Troupe, error) {
	cmd, err := nodejs.Command(ctx, scratch, "test/e2e/crowd.ts", arguments(nodes, matchIDs)...)
	if err != nil {
		return nil, err
	}
	return start(ctx, "TypeScript", cmd)
}

// StartCSharp starts bots on Mono. The first plays by UDP, as does every other one after it. They end with the context.
func StartCSharp(ctx context.Context, nodes [2]*devserver.Server, matchIDs ...string) (*Troupe, error) {
	sources := []string{
		"internal/dev/bot/csharp/*.cs", "internal/dev/skirmish/*.cs", "internal/dev/skirmish/generated/*.cs", "examples/moba/*.cs", "examples/moba/generated/*.cs",
	}
	cmd, err := mono.Command(ctx, sources, arguments(nodes, matchIDs)...)
	if err != nil {
		return nil, err
	}
	return start(ctx, "C#", cmd)
}

func arguments(nodes [2]*devserver.Server, matchIDs []string) []string {
	return append([]string{fmt.Sprint(nodes[0].Port()), fmt.Sprint(nodes[1].Port())}, matchIDs...)
}

func start(ctx context.Context, language string, cmd *exec.Cmd) (*Troupe, error) {
	t := &Troupe{language: language, cmd: cmd}
	cmd.Stderr = os.Stderr
	t.orders, _ = cmd.StdinPipe() // These fail only on a command that has started.
	t.answers, _ = cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	return t, nil
}

// Drop cuts every bot's connection.
func (t *Troupe) Drop() error { return t.order("drop") }

// Corrupt changes the state of every bot's game, as a bug would.
func (t *Troupe) Corrupt() error { return t.order("corrupt") }

func (t *Troupe) order(word string) error {
	if _, err := fmt.Fprintln(t.orders, word); err != nil {
		return fmt.Errorf("the %s players have gone: %w", t.language, err)
	}
	return nil
}

// Calm tells the bots to send no more ops, and to stop once all have had their turn.
func (t *Troupe) Calm() { _ = t.orders.Close() }

// Reports waits for bots that have been calmed.
func (t *Troupe) Reports() (reports []Report, err error) {
	if err = json.NewDecoder(t.answers).Decode(&reports); err != nil {
		err = fmt.Errorf("the %s players gave no report: %w", t.language, err)
	}
	for i := range reports {
		reports[i].Client = t.language
	}
	_ = t.cmd.Wait() // Its report says it all.
	return reports, err
}
