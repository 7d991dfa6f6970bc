package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/wire"
)

// commandLine is the built douki command, aimed at one server and run in a folder of its own.
type commandLine struct {
	t                   *testing.T
	binary, dir, server string
}

func buildCommandLine(t *testing.T, server string) commandLine {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "douki")
	if output, err := exec.Command("go", "build", "-o", binary, "../../../cmd/douki").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return commandLine{t, binary, t.TempDir(), server}
}

// expect runs the command, and checks its exit code and that it prints a text.
func (c commandLine) expect(code int, text string, args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(soon(c.t), c.binary, args...)
	cmd.Dir, cmd.Env = c.dir, []string{"DOUKI_SERVER=" + c.server}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), text) {
		c.t.Fatalf("douki %s: %v\n%s\nwant exit %d and %q", strings.Join(args, " "), err, output, code, text)
	}
}

func TestTheCommandLineFetchesAndVerifiesAReplay(t *testing.T) {
	url := sharedServer(t).URL()
	douki := buildCommandLine(t, url)
	player, stranger := newUser(t, url), newUser(t, url)
	playerToken, err := player.Token(soon(t))
	check(t, err)
	strangerToken, err := stranger.Token(soon(t))
	check(t, err)

	ref := create(t, player, `{"preset": "rts", "min_players": 1, "durable": true, "tags": {"map": "同期"}}`)
	match := join(t, player, ref, client.JoinOptions{})
	await[*wire.Start](t, match)
	check(t, match.Send(&wire.Draw{Id: 1, Bound: 6}))
	check(t, match.Send(&wire.Input{Turn: 1, Ops: [][]byte{{0, 255}}}))
	await[*wire.Turn](t, match)
	douki.expect(2, "has not ended", "replay", "get", ref.Key)
	check(t, match.Send(&wire.Result{Data: []byte("won")}))
	await[*wire.End](t, match)

	douki.expect(2, "check --http-key", "replay", "get", ref.Key, "--http-key", "wrong")
	douki.expect(2, "HTTP 404", "replay", "get", ref.Key, "--token", strangerToken)
	if files, err := os.ReadDir(douki.dir); err != nil || len(files) > 0 {
		t.Fatalf("the refused calls left %v, %v", files, err)
	}

	file := ref.Key + ".douki"
	douki.expect(0, "saved 1 turn as "+file, "replay", "get", ref.Key)
	douki.expect(0, "saved", "replay", "get", ref.Key, "--token", playerToken, "-o", "mine")
	douki.expect(0, "no turn differs", "replay", "diff", file, "mine")
	douki.expect(0, "verified 1 turn, the commitment and 1 draw", "replay", "verify", file)
	douki.expect(0, `"map" = "同期"`, "replay", "info", file)
	douki.expect(0, `{"turn":1,"inputs":[{"slot":1,"ops":["AP8="]}]`, "replay", "dump", file)
	douki.expect(0, `"mode":"strict"`, "config", "check", match.Welcome().GetLabel())
}
