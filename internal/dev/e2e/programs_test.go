package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

const checkoutRoot = "../../.."

// userCommand is a command as a user would type it in dir, untouched by the make that runs these tests.
func userCommand(dir string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "MAKEFLAGS=", "PORT=", "DATA=", "DATABASE_URL=", "NAKAMA_TELEMETRY=0")
	return cmd
}

// mustRun runs a command to its end, and returns its standard output.
func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, complaints.String())
	}
	return string(output)
}

// A job is a command in a process group of its own, as a shell would start it.
type job struct {
	cmd  *exec.Cmd
	done chan struct{} // closed once it has exited, and all that held its output have too

	mu     sync.Mutex
	output bytes.Buffer
}

func startJob(t *testing.T, cmd *exec.Cmd) *job {
	t.Helper()
	j := &job{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = j, j
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	go func() {
		defer close(j.done)
		_ = cmd.Wait() // ProcessState holds the outcome.
	}()
	t.Cleanup(func() {
		if !j.ended() {
			check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		}
		<-j.done
		if t.Failed() {
			t.Logf("%s printed:\n%s", cmd, j.printed())
		}
	})
	return j
}

func (j *job) Write(data []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.Write(data)
}

func (j *job) printed() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.String()
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// awaitAPI waits until the Nakama that the job runs answers at url.
func (j *job) awaitAPI(t *testing.T, url string) {
	t.Helper()
	eventually(t, "Nakama answers", func() bool { return j.ended() || devserver.Answers(t.Context(), url+"/healthcheck") })
	if j.ended() {
		t.Fatal("Nakama exited")
	}
}

// playOneInput shows that a server works: a new player's op comes back in a turn.
func playOneInput(t *testing.T, url string) *client.Match {
	t.Helper()
	user := newUser(t, url)
	match := join(t, user, create(t, user, `{"preset": "rts", "min_players": 1}`), client.JoinOptions{})
	await[*wire.Start](t, match)
	op := []byte("march")
	check(t, match.Send(&wire.Input{Turn: 1, Ops: [][]byte{op}}))
	turn := await[*wire.Turn](t, match)
	if len(turn.Inputs) != 1 || !slices.EqualFunc(turn.Inputs[0].Ops, [][]byte{op}, bytes.Equal) {
		t.Fatalf("the first turn is %v, without the op", turn)
	}
	return match
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	data, err := os.ReadFile(from)
	check(t, err)
	check(t, errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644)))
}
