package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// nodeCommand bundles a program of client/js, and gives the command that runs it.
func nodeCommand(t *testing.T, program string, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd, err := nodejs.Command(t.Context(), t.TempDir(), program, arguments...)
	check(t, err)
	return cmd
}

func startScenario(t *testing.T, server *devserver.Server, words ...string) *job {
	t.Helper()
	return startJob(t, nodeCommand(t, "test/e2e/main.ts", append([]string{strconv.Itoa(server.Port())}, words...)...))
}

// nodeOutput waits for Node to exit of its own accord, which it cannot while a socket or a timer is left.
func nodeOutput(t *testing.T, node *job) string {
	t.Helper()
	eventually(t, "Node exits", node.ended)
	if !node.cmd.ProcessState.Success() {
		t.Fatal("Node failed")
	}
	return node.printed()
}

// chaseTypeScript plays one match of chase against the TypeScript client, and compares every turn's checksum.
func chaseTypeScript(t *testing.T, server *devserver.Server, config string, turns uint32, outage string, halfway func()) {
	user := newUser(t, server.URL())
	ref := create(t, user, config)
	match := join(t, user, ref, client.JoinOptions{})
	node := startScenario(t, server, "chase", ref.ID, strconv.Itoa(int(turns)), outage)

	var ours, theirs []uint32
	var runner *client.Runner
	begin := func(start *wire.Start) smooth.Game { return toy.NewChase(start) }
	runner, err := client.NewRunner(match, begin, client.RunnerOptions{Confirmed: func(turn *wire.Turn, state []byte) {
		switch ours = append(ours, toy.Checksum(state)); {
		case turn.Turn == turns/2:
			halfway()
		case turn.Turn == turns:
			check(t, match.Send(&wire.Result{Data: state}))
		case turn.Turn%7 == 0:
			check(t, runner.Queue([]byte{byte(turn.Turn)}))
		}
	}})
	check(t, err)
	for began := time.Now(); !node.ended() && time.Since(began) < 2*patience; time.Sleep(8 * time.Millisecond) {
		_, err := runner.Update(time.Since(began))
		check(t, err)
	}

	check(t, json.Unmarshal([]byte(nodeOutput(t, node)), &theirs))
	if len(ours) < int(turns) || !slices.Equal(ours[:turns], theirs) {
		t.Fatalf("the checksums differ; Go's are\n%v", ours)
	}
}

func TestGoAndTypeScriptPlayAThousandTurnsThroughAReconnect(t *testing.T) {
	t.Parallel()
	chaseTypeScript(t, sharedServer(t), `{"preset": "moba", "tick_rate": 60}`, 1000, "drop", func() {})
}

func TestTypeScriptPlaysADurableMatchThroughARestart(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{})
	chaseTypeScript(t, server, `{"preset": "rts", "tick_rate": 60, "durable": true}`, 120, "restart", func() {
		server.Kill()
		check(t, server.Restart(soon(t)))
	})
}

func TestTypeScriptScenarios(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"world", "repair", "refusals", "recorded"} {
		t.Run(name, func(t *testing.T) { nodeOutput(t, startScenario(t, sharedServer(t), name)) })
	}
}

func TestTheTypeScriptManualsExample(t *testing.T) {
	t.Parallel()
	node := startJob(t, nodeCommand(t, "examples/counter/counter.ts", "127.0.0.1", strconv.Itoa(sharedServer(t).Port())))
	if got, want := nodeOutput(t, node), "finished at 100\nfinished at 100\n"; got != want {
		t.Fatalf("it printed %q, not %q", got, want)
	}
}
