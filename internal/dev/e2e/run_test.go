package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func startMakeRun(t *testing.T, settings ...string) *job {
	t.Helper()
	_, err := buildOnce() // A cold build takes longer than patience.
	check(t, err)
	return startJob(t, userCommand(checkoutRoot, append([]string{"make", "run"}, settings...)...))
}

func TestMakeRunLeavesNothingBehindHoweverItEnds(t *testing.T) {
	port := devserver.FreePort()
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	private := t.TempDir()
	check(t, os.Chmod(private, 0o700))
	data := filepath.Join(private, "it's my $data")

	// Each ending starts from the data folder that the one before left.
	ending := func(name string, end func(t *testing.T, run *job, family map[int]string)) {
		t.Run(name, func(t *testing.T) {
			run := startMakeRun(t, "PORT="+strconv.Itoa(port), "DATA="+data)
			eventually(t, "make run is ready", func() bool { return run.ended() || strings.Contains(run.printed(), "Douki is ready") })
			if !strings.Contains(run.printed(), url+"/douki/playground/") {
				t.Fatal("the playground's address was not printed")
			}
			family := descendants(run.cmd.Process.Pid)
			checkListeners(t, family, port)
			end(t, run, family)
			eventually(t, "make has exited", run.ended)
			for pid, name := range family {
				eventually(t, name+" has exited", func() bool { _, _, alive := processInfo(pid); return !alive })
			}
		})
	}
	ending("Nakama is killed", func(t *testing.T, run *job, family map[int]string) {
		for pid, name := range family {
			if name == "nakama" {
				check(t, syscall.Kill(pid, syscall.SIGKILL))
			}
		}
		checkFailure(t, run, "douki: Nakama died (signal: killed)")
	})
	ending("the whole job is killed", func(t *testing.T, run *job, _ map[int]string) {
		check(t, syscall.Kill(-run.cmd.Process.Pid, syscall.SIGKILL))
	})
	ending("make alone is killed", func(t *testing.T, run *job, _ map[int]string) {
		check(t, run.cmd.Process.Kill())
	})
	ending("Ctrl-C", func(t *testing.T, run *job, _ map[int]string) {
		match := playOneInput(t, url)
		check(t, syscall.Kill(-run.cmd.Process.Pid, syscall.SIGINT))
		if end := await[*wire.End](t, match); end.Reason != "shutdown" {
			t.Errorf("the match ended with %q", end.Reason)
		}
	})
	if _, err := os.Stat(filepath.Join(data, "postgres")); err != nil {
		t.Errorf("DATA was not taken as typed: %v", err)
	}
}

func TestMakeRunSaysWhyItCannotStart(t *testing.T) {
	port := devserver.FreePort()
	holder, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port+1))
	check(t, err)
	defer holder.Close()
	data := "DATA=" + t.TempDir()
	for setting, want := range map[string]string{
		"PORT=" + strconv.Itoa(port): fmt.Sprintf("douki: port %d (tcp) is already in use", port+1),
		"PORT=seven":                 `douki: PORT: "seven" is not a port`,
		"PORT=65535":                 "douki: PORT: 65535 leaves no room",
		"CC=no-such-cc":              "douki: the C compiler (no-such-cc) is not installed",
	} {
		checkFailure(t, startMakeRun(t, setting, data), want)
	}
}

func TestASecondNodeUsesTheFirstOnesDatabase(t *testing.T) {
	second := startServer(t, devserver.Options{DatabaseURL: sharedServer(t).DatabaseURL()})
	if second.Postgres() != nil {
		t.Error("it started a database of its own")
	}
	// A session from the first node joins only if the second can find its user.
	user := newUser(t, sharedServer(t).URL())
	token, err := user.Token(soon(t))
	check(t, err)
	visitor, err := client.FromToken(client.Server{Addresses: []string{second.URL()}}, token, "")
	check(t, err)
	await[*wire.Start](t, join(t, visitor, create(t, visitor, "{}"), client.JoinOptions{}))
}

func TestAFailedStartGivesNakamasReason(t *testing.T) {
	server, err := launch(soon(t), devserver.Options{
		DatabaseURL: sharedServer(t).DatabaseURL(),
		Env:         map[string]string{"DOUKI_HOOKS": "matchmaker,floodgate"},
	})
	if err == nil {
		server.Stop()
		t.Fatal("the server started with a bad setting")
	}
	if !strings.Contains(err.Error(), "DOUKI_HOOKS") {
		t.Errorf("the error does not name the setting: %v", err)
	}
}

func checkFailure(t *testing.T, run *job, want string) {
	t.Helper()
	eventually(t, "make has exited", run.ended)
	if run.cmd.ProcessState.Success() || !strings.Contains(run.printed(), want) {
		t.Errorf("make ended with %v, and should have failed with %q", run.cmd.ProcessState, want)
	}
}

// checkListeners requires every port that the processes have opened to be on loopback and near port.
func checkListeners(t *testing.T, family map[int]string, port int) {
	t.Helper()
	var sockets []string
	for pid := range family {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			sockets = append(sockets, target)
		}
	}
	const local, state, inode = 1, 3, 9 // columns
	const listening, unconnected, loopback = "0A", "07", "0100007F"
	var offsets []int
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		table, _ := os.ReadFile("/proc/net/" + protocol) // A machine may have no IPv6.
		for line := range strings.Lines(string(table)) {
			row := strings.Fields(line)
			if row[state] != listening && row[state] != unconnected || !slices.Contains(sockets, "socket:["+row[inode]+"]") {
				continue
			}
			host, hexPort, _ := strings.Cut(row[local], ":")
			opened, err := strconv.ParseUint(hexPort, 16, 16)
			check(t, err)
			if host != loopback {
				t.Errorf("%s port %d is open on %s", protocol, opened, host)
			}
			offsets = append(offsets, int(opened)-port)
		}
	}
	slices.Sort(offsets)
	if !slices.Equal(slices.Compact(offsets), []int{-2, -1, 0, 1, 2, 3}) {
		t.Errorf("the open ports are PORT plus %v", offsets)
	}
}

// descendants names a process and all below it.
func descendants(root int) map[int]string {
	children := make(map[int][]int)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			_, parent, _ := processInfo(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	family := make(map[int]string)
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		family[queue[0]], _, _ = processInfo(queue[0])
	}
	return family
}

func processInfo(pid int) (name string, parent int, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, err := fmt.Sscan(string(stat), &pid, &name, &state, &parent)
	return strings.Trim(name, "()"), parent, err == nil && state != "Z"
}
