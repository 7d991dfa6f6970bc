package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestAFailureHasTheProgramsLastWords(t *testing.T) {
	err := Run(t.Context(), "the script", exec.Command("sh", "-c", "echo no such file >&2; exit 3"), nil)
	if err == nil || err.Error() != "the script stopped (exit status 3): no such file" {
		t.Error(err)
	}
}

func TestStopAllEndsTheChildrenOfAChild(t *testing.T) {
	closed, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", "sleep 600 & echo started; wait")
	cmd.ExtraFiles = []*os.File{held}
	p, err := Start("the script", cmd, nil, syscall.SIGKILL)
	if err != nil {
		t.Fatal(err)
	}
	_ = held.Close()
	if err := p.Await(t.Context(), func(context.Context) bool { return strings.Contains(p.Log(), "started") }); err != nil {
		t.Fatal(err)
	}
	p.StopAll(syscall.SIGTERM)
	if _, err := io.ReadAll(closed); err != nil { // It returns when the last holder of the pipe has gone.
		t.Error(err)
	}
}
