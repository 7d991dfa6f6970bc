// Package child runs other programs, and makes sure that they end with this one.
package child

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	pollInterval = 25 * time.Millisecond
	// startTimeout is generous because a cold disk or a busy machine is slow, not broken.
	startTimeout = 2 * time.Minute
	// stopTimeout is how long a program has to stop before it is killed.
	stopTimeout = 20 * time.Second
	// tailBytes is how much of a program's latest output is kept for error messages.
	tailBytes = 64 << 10
)

// A Process is a child that a terminal's Ctrl-C does not reach, so that children can be stopped
// in order, and that cannot outlive this program.
type Process struct {
	// Patience is how long Stop waits before it kills.
	Patience time.Duration

	name   string
	cmd    *exec.Cmd
	tail   *tail
	exited chan struct{}
}

// Start starts cmd, copying what it prints to output, which may be nil.
// On Linux, the kernel sends the child orphanSignal if this program dies first.
func Start(name string, cmd *exec.Cmd, output io.Writer, orphanSignal syscall.Signal) (*Process, error) {
	p := &Process{Patience: stopTimeout, name: name, cmd: cmd, tail: &tail{copyTo: output}, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p.tail, p.tail
	cmd.WaitDelay = time.Second
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	setApart(cmd.SysProcAttr)
	tie(cmd.SysProcAttr, orphanSignal)

	started := make(chan error)
	go func() {
		// The signal is sent when the thread that forked ends, so that thread stays ours.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState holds the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("%s cannot be started: %w", name, err)
	}
	return p, nil
}

// Run runs cmd, and reports its last words if it fails.
func Run(ctx context.Context, name string, cmd *exec.Cmd, output io.Writer) error {
	p, err := Start(name, cmd, output, syscall.SIGTERM)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.StopAll(syscall.SIGINT)
		return ctx.Err()
	case <-p.exited:
	}
	if !cmd.ProcessState.Success() {
		return p.Failure()
	}
	return nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed when the process has gone.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Log is the end of what it has printed.
func (p *Process) Log() string { return p.tail.String() }

// Await polls until ready, and fails if the process exits or takes too long.
func (p *Process) Await(ctx context.Context, ready func(context.Context) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("%s was not ready after %v", p.name, startTimeout))
	defer cancel()
	for !ready(ctx) {
		select {
		case <-p.exited:
			return p.Failure()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Stop sends the signal and waits for the exit. It does nothing to a process that has exited.
func (p *Process) Stop(signal syscall.Signal) {
	send(p.cmd.Process, signal)
	select {
	case <-p.exited:
	case <-time.After(p.Patience):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// StopAll is Stop for the process's own children too, as Ctrl-C would be.
func (p *Process) StopAll(signal syscall.Signal) {
	select {
	case <-p.exited: // Its id may be another's by now.
	default:
		sendToGroup(p.cmd.Process, signal)
		p.Stop(signal)
	}
}

// Failure describes the exit of a process that should not have exited.
func (p *Process) Failure() error {
	if !p.cmd.ProcessState.Exited() {
		return fmt.Errorf("%s died (%v)", p.name, p.cmd.ProcessState)
	}
	return fmt.Errorf("%s stopped (%v): %s", p.name, p.cmd.ProcessState, p.tail.lastWords())
}

// A tail keeps the end of what is written to it.
type tail struct {
	copyTo io.Writer
	mu     sync.Mutex
	text   []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	t.mu.Unlock()
	if t.copyTo != nil {
		_, _ = t.copyTo.Write(data) // A lost log must not stop the server.
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// lastWords is the last entry of Nakama's log in plain words, or the last lines of anything else.
func (t *tail) lastWords() string {
	const plainLines = 3
	lines := strings.Split(strings.TrimSpace(t.String()), "\n")
	var entry struct{ Msg, Error string }
	if json.Unmarshal([]byte(lines[len(lines)-1]), &entry) == nil && entry.Msg != "" {
		return strings.TrimSuffix(entry.Msg+": "+entry.Error, ": ")
	}
	return strings.Join(lines[max(0, len(lines)-plainLines):], "\n")
}
