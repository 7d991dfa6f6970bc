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

	"github.com/prometheus/procfs"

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
		"PORT=" + strconv.Itoa(port):    fmt.Sprintf("douki: port %d (tcp) is already in use", port+1),
		"PORT=seven":                    `douki: PORT: "seven" is not a port`,
		"PORT=65535":                    "douki: PORT: 65535 leaves no room",
		"DOUKI_HOOK=matchmaker":         `douki: "DOUKI_HOOK" is not a setting; the nearest is DOUKI_HOOKS`,
		"DOUKI_PRESETS=my $presets.yml": "douki: DOUKI_PRESETS: open my $presets.yml",
		"CC=no-such-cc":                 "douki: the C compiler (no-such-cc) is not installed",
	} {
		checkFailure(t, startMakeRun(t, setting, data), want)
	}
}

func TestMakeRunPassesItsSettingsToTheServer(t *testing.T) {
	t.Setenv("DOUKI_MATCHES_PER_USER", "1")
	t.Setenv("DOUKI_HTTP_KEY", "of the command line, which the server would refuse")
	port := devserver.FreePort()
	run := startMakeRun(t, "PORT="+strconv.Itoa(port), "DATA="+t.TempDir(), "DATABASE_URL="+sharedServer(t).DatabaseURL(),
		"DOUKI_CLIENT_CONFIG=presets")
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	run.awaitAPI(t, url)
	user := newUser(t, url)
	create(t, user, "{}")
	for config, want := range map[string]string{`{"tick_rate": 11}`: "DOUKI_CLIENT_CONFIG", "{}": "has made 1 "} {
		if _, err := user.Create(soon(t), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", config, err, want)
		}
	}
}

func TestMakeRunRefusesAPluginThatWouldNotLoad(t *testing.T) {
	plugin, data := t.TempDir(), filepath.Join(t.TempDir(), "data")
	copyFile(t, filepath.Join(checkoutRoot, "main.go"), filepath.Join(plugin, "main.go"))
	const module = "module studio\n\ngo 1.26\n\nrequire google.golang.org/protobuf v1.36.0\n"
	check(t, os.WriteFile(filepath.Join(plugin, "go.mod"), []byte(module), 0o644))
	run := startMakeRun(t, "PORT="+strconv.Itoa(devserver.FreePort()), "DATA="+data, "PLUGIN="+plugin)
	checkFailure(t, run, "google.golang.org/protobuf is v1.36.0 in the plugin but v1.")
	if _, err := os.Stat(filepath.Join(data, "postgres")); err == nil {
		t.Error("it started a database first")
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
	proc, err := procfs.NewDefaultFS()
	check(t, err)
	var theirs []string
	for pid := range family {
		if p, err := proc.Proc(pid); err == nil {
			targets, _ := p.FileDescriptorTargets() // One that has just exited has none.
			theirs = append(theirs, targets...)
		}
	}
	// A machine may have no IPv6. What else fails shows as a missing port.
	tcp, _ := proc.NetTCP()   //nolint:staticcheck // Its successor is faster, which a test does not need.
	tcp6, _ := proc.NetTCP6() //nolint:staticcheck // As above.
	udp, _ := proc.NetUDP()
	udp6, _ := proc.NetUDP6()
	const listening, unconnected = 0x0a, 0x07
	var offsets []int
	for _, socket := range slices.Concat(tcp, tcp6, procfs.NetTCP(udp), procfs.NetTCP(udp6)) {
		if socket.St != listening && socket.St != unconnected || !slices.Contains(theirs, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			continue
		}
		if !socket.LocalAddr.IsLoopback() {
			t.Errorf("port %d is open on %s", socket.LocalPort, socket.LocalAddr)
		}
		offsets = append(offsets, int(socket.LocalPort)-port)
	}
	slices.Sort(offsets)
	if !slices.Equal(slices.Compact(offsets), []int{-2, -1, 0, 1, 2, 3, 5}) {
		t.Errorf("the open ports are PORT plus %v", offsets)
	}
}

// descendants names a process and all below it.
func descendants(root int) map[int]string {
	children := make(map[int][]int)
	processes, _ := procfs.AllProcs()
	for _, p := range processes {
		_, parent, _ := processInfo(p.PID)
		children[parent] = append(children[parent], p.PID)
	}
	family := make(map[int]string)
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		family[queue[0]], _, _ = processInfo(queue[0])
	}
	return family
}

func processInfo(pid int) (name string, parent int, alive bool) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return "", 0, false
	}
	stat, err := p.Stat()
	return stat.Comm, stat.PPID, err == nil && stat.State != "Z"
}
