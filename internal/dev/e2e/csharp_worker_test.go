package e2e

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/toy"
)

func csharpWorkerCommand(t *testing.T, server *devserver.Server, key, name string) *exec.Cmd {
	t.Helper()
	cmd, err := mono.Command(t.Context(), []string{"internal/dev/e2e/testdata/csharpworker/*.cs"}, server.URL(), key, name)
	check(t, err)
	cmd.Cancel = nil // The job's own clean-up ends it.
	return cmd
}

// startCSharpWorker is one of workers.
func startCSharpWorker(t *testing.T, server *devserver.Server, name string) (kill func()) {
	worker := startJob(t, csharpWorkerCommand(t, server, "defaulthttpkey", name))
	return func() { check(t, worker.cmd.Process.Signal(syscall.SIGKILL)); <-worker.done }
}

func TestACSharpWorkerReportsAFailedGameAndStopsWhenAsked(t *testing.T) {
	t.Parallel()
	server, name := sharedServer(t), strings.ToLower(rand.Text())
	cmd := csharpWorkerCommand(t, server, "defaulthttpkey", name)
	orders, err := cmd.StdinPipe()
	check(t, err)
	worker, poisoned := startJob(t, cmd), newRefereed(t, server, name)
	check(t, poisoned.honest.Queue([]byte(toy.Poison)))
	poisoned.playUntil("the worker reports it", func() bool {
		return strings.Contains(worker.printed(), "judging match "+poisoned.ref.Key+": a poisoned op")
	})
	_, err = fmt.Fprintln(orders, "stop")
	check(t, err)
	if eventually(t, "the worker exits", worker.ended); !cmd.ProcessState.Success() {
		t.Errorf("got %v", cmd.ProcessState)
	}
}

func TestACSharpWorkerWithAWrongKeySaysSo(t *testing.T) {
	t.Parallel()
	worker := startJob(t, csharpWorkerCommand(t, sharedServer(t), "wrong", "toy"))
	if eventually(t, "the worker exits", worker.ended); !strings.Contains(worker.printed(), "HTTP key") {
		t.Errorf("got %q", worker.printed())
	}
}
