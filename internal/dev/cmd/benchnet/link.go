package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The players on each path have an address of their own, so that all their bytes can be counted.
// UDP leaves from the first address of an interface.
const (
	serverIP       = "192.0.2.1"
	udpPlayerIP    = "192.0.2.2"
	socketPlayerIP = "192.0.2.3"
	doukiPlayerIP  = "192.0.2.5"
	// All players have this one after a handover.
	cellularIP = "192.0.2.4"
	apiPort    = 7350

	serverMAC = "02:00:00:00:00:01"
	playerMAC = "02:00:00:00:00:02"

	oneWayMilliseconds = "25"
)

// A side names one of the link's namespaces, and the tap device in it.
type side string

const (
	serverSide side = "server"
	playerSide side = "players"
)

// A link is two namespaces, and a wire between them that delays every frame.
type link struct {
	name string

	// What remove has to undo.
	namespaces []string
	processes  []*exec.Cmd
	folder     string
}

func (l *link) namespace(s side) string { return l.name + "-" + string(s) }

func (l *link) make(ctx context.Context) error {
	for _, s := range []side{serverSide, playerSide} {
		// This is not interrupted, or the namespace might be made and not known.
		if _, err := output(exec.Command("ip", "netns", "add", l.namespace(s))); err != nil {
			return err
		}
		l.namespaces = append(l.namespaces, l.namespace(s))
	}
	if err := l.startWire(ctx); err != nil {
		return err
	}
	// Fixed neighbours keep ARP out of the measurements.
	err := l.configure(ctx, serverSide,
		"link set players netns "+l.namespace(playerSide),
		"link set lo up",
		"link set dev server address "+serverMAC+" up",
		"address add "+serverIP+"/24 dev server",
		"neighbour add "+udpPlayerIP+" lladdr "+playerMAC+" dev server",
		"neighbour add "+doukiPlayerIP+" lladdr "+playerMAC+" dev server",
		"neighbour add "+cellularIP+" lladdr "+playerMAC+" dev server",
		"neighbour add "+socketPlayerIP+" lladdr "+playerMAC+" dev server")
	if err != nil {
		return err
	}
	return l.configure(ctx, playerSide,
		"link set dev players address "+playerMAC+" up",
		"address add "+udpPlayerIP+"/24 dev players",
		"address add "+socketPlayerIP+"/24 dev players",
		"address add "+doukiPlayerIP+"/24 dev players",
		"neighbour add "+serverIP+" lladdr "+serverMAC+" dev players")
}

// startWire makes both taps on the server's side, joined through wirefilter.
func (l *link) startWire(ctx context.Context) (err error) {
	if l.folder, err = os.MkdirTemp("", "douki-net-"); err != nil {
		return err
	}
	hub := l.folder + "/hub"
	for _, step := range []struct {
		cmd *exec.Cmd
		tap side
	}{
		{l.command(ctx, serverSide, "vde_switch", "--hub", "--tap", "server", "--sock", hub), serverSide},
		{l.command(ctx, serverSide, "wirefilter", "-v", hub+":tap://players", "-d", oneWayMilliseconds, "-M", l.folder+"/wire"), playerSide},
	} {
		// Both programs stop at the end of their input.
		if _, err := step.cmd.StdinPipe(); err != nil {
			return err
		}
		if err := l.start(step.cmd); err != nil {
			return err
		}
		if err := l.awaitTap(ctx, step.tap, hub+"/ctl"); err != nil {
			return fmt.Errorf("`%s` made no tap device; is /dev/net/tun there? %w", step.cmd, err)
		}
	}
	return nil
}

// setRoundTrip changes the wire's delay.
func (l *link) setRoundTrip(ctx context.Context, trip time.Duration) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.folder+"/wire")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_, err = fmt.Fprintf(conn, "delay %d\n", trip.Milliseconds()/2)
	for answer := bufio.NewScanner(conn); err == nil && answer.Scan(); {
		if strings.Contains(answer.Text(), "Success") {
			return nil
		}
	}
	return cmp.Or(err, errors.New("wirefilter did not take the delay"))
}

func (l *link) awaitTap(ctx context.Context, tap side, hubSocket string) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		_, noHub := os.Stat(hubSocket)
		err := cmp.Or(l.configure(ctx, serverSide, "link show dev "+string(tap)), noHub)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// remove stops the link's processes, the last first, and deletes what make made.
func (l *link) remove() (err error) {
	for _, cmd := range slices.Backward(l.processes) {
		// These fail for a process that has gone, or that the signal ended.
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	for _, namespace := range l.namespaces {
		_, failure := output(exec.Command("ip", "netns", "delete", namespace))
		err = errors.Join(err, failure)
	}
	return errors.Join(err, os.RemoveAll(l.folder))
}

// command prepares a program for one side. It hears of Ctrl-C only through ctx, and dies with this one.
func (l *link) command(ctx context.Context, s side, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "ip", append([]string{"netns", "exec", l.namespace(s), program}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// start runs cmd until the link is removed.
func (l *link) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	l.processes = append(l.processes, cmd)
	return nil
}

// pids lists the processes on one side.
func (l *link) pids(ctx context.Context, s side) (pids []int, err error) {
	listing, err := output(exec.CommandContext(ctx, "ip", "netns", "pids", l.namespace(s)))
	for word := range strings.FieldsSeq(string(listing)) {
		pid, malformed := strconv.Atoi(word)
		pids, err = append(pids, pid), errors.Join(err, malformed)
	}
	return pids, err
}

// configure gives lines to ip on one side.
func (l *link) configure(ctx context.Context, s side, lines ...string) error {
	cmd := l.command(ctx, s, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	_, err := output(cmd)
	return err
}

// output runs cmd. If that fails, the error holds what it said.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	said, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("`%s`: %w: %s", cmd, err, strings.TrimSpace(complaints.String()))
	}
	return said, nil
}

// installTools installs the Debian packages of the programs that the link needs and lacks.
func installTools(ctx context.Context) error {
	var missing []string
	for _, tool := range []struct{ program, debianPackage string }{
		{"ip", "iproute2"}, {"nft", "nftables"}, {"vde_switch", "vde-switch"}, {"wirefilter", "vde-wirefilter"},
	} {
		if _, err := exec.LookPath(tool.program); err != nil {
			missing = append(missing, tool.debianPackage)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Installing", strings.Join(missing, ", "))
	_ = exec.CommandContext(ctx, "apt-get", "-qq", "update").Run() // The old lists may do.
	install := exec.CommandContext(ctx, "apt-get", append([]string{"-qq", "install", "--no-install-recommends"}, missing...)...)
	install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	if _, err := output(install); err != nil {
		return fmt.Errorf("install %s yourself, then try again: %w", strings.Join(missing, ", "), err)
	}
	return nil
}
