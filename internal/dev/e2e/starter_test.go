package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// A gameFolder is one that `douki new` made, from a release.
type gameFolder struct {
	t         *testing.T
	dir, path string
}

// newGame makes a game, and then moves it, as a copy to a colleague would. Only a Go game has Go.
func newGame(t *testing.T, dist, name, language string) *gameFolder {
	g := &gameFolder{t: t, dir: t.TempDir(), path: t.TempDir()}
	check(t, os.Symlink(filepath.Join(dist, "douki"), filepath.Join(g.path, "douki")))
	if language != "go" {
		check(t, os.WriteFile(filepath.Join(g.path, "go"), []byte("#!/bin/sh\nexit 127\n"), 0o755))
	}
	dotnet, err := filepath.Abs(filepath.Join(checkoutRoot, "tools/dotnet"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(g.path, "dotnet"), fmt.Appendf(nil, "#!/bin/sh\nPATH=%s:${PATH#*%s:} exec %q \"$@\"\n", dist, g.path, dotnet), 0o755))
	g.run("douki new " + name + " --language " + language + " && mv " + name + " 'a colleague'")
	g.dir = filepath.Join(g.dir, "a colleague")
	return g
}

func (g *gameFolder) command(script string) *exec.Cmd {
	cmd := userCommand(g.dir, "sh", "-c", script)
	cmd.Env = append(cmd.Env, "PATH="+g.path+":"+os.Getenv("PATH"))
	return cmd
}

func (g *gameFolder) run(script string) string {
	g.t.Helper()
	return mustRun(g.t, g.command(script))
}

// edit saves by rename, as many editors do, and waits for what a job says to it.
func (g *gameFolder) edit(dev *job, file, old, now, answer string) {
	g.t.Helper()
	path := filepath.Join(g.dir, file)
	text, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), old) {
		g.t.Fatalf("%s has no %q: %v", file, old, err)
	}
	from := len(dev.printed())
	check(g.t, os.WriteFile(path+"~", []byte(strings.Replace(string(text), old, now, 1)), 0o644))
	check(g.t, os.Rename(path+"~", path))
	g.await(dev, from, answer)
}

// await is patient, since a first start installs and builds.
func (g *gameFolder) await(dev *job, from int, pattern string) []string {
	g.t.Helper()
	wanted := regexp.MustCompile("(?s)" + pattern)
	for deadline := time.Now().Add(5 * patience); ; time.Sleep(20 * time.Millisecond) {
		if found := wanted.FindStringSubmatch(dev.printed()[from:]); found != nil {
			return found
		}
		if dev.ended() || time.Now().After(deadline) {
			g.t.Fatalf("douki dev has not printed %s", pattern)
		}
	}
}

func (g *gameFolder) dev(flags string) *job {
	dev := startJob(g.t, g.command("exec douki dev "+flags))
	g.await(dev, 0, "Douki is ready")
	return dev
}

// interrupt does what Ctrl-C does, and checks that nothing is left.
func interrupt(t *testing.T, dev *job) {
	family := descendants(dev.cmd.Process.Pid)
	check(t, syscall.Kill(-dev.cmd.Process.Pid, syscall.SIGINT))
	if <-dev.done; !dev.cmd.ProcessState.Success() {
		t.Errorf("after Ctrl-C: %v", dev.cmd.ProcessState)
	}
	for pid, name := range family {
		eventually(t, name+" has gone", func() bool { _, _, alive := processInfo(pid); return !alive })
	}
}

func enterStarter(t *testing.T, api, key, preset string) *client.Match {
	user, err := client.Authenticate(soon(t), client.Server{Addresses: []string{api}, Key: key}, rand.Text())
	check(t, err)
	match := join(t, user, create(t, user, fmt.Sprintf(`{"preset": %q}`, preset)), client.JoinOptions{})
	await[*wire.World](t, match)
	return match
}

// awaitReach swings until the sword has that reach.
func awaitReach(t *testing.T, match *client.Match, reach uint64) {
	t.Helper()
	for match.Poll() != nil {
		continue // Earlier swings prove nothing.
	}
	var swung time.Time
	eventually(t, fmt.Sprint("the sword reaches ", reach), func() bool {
		if time.Since(swung) > 400*time.Millisecond {
			swung = time.Now()
			_ = match.Send(&wire.Command{Id: uint32(swung.UnixMilli()), Name: new("Attack")}) // It fails while the server restarts.
		}
		for event := match.Poll(); event != nil; event = match.Poll() {
			if swing, ok := event.(*wire.Event); ok && bytes.HasSuffix(swing.Data, protowire.AppendVarint([]byte{2 << 3}, reach)) {
				return true
			}
		}
		return false
	})
}

func playTypeScriptStarter(t *testing.T, dist string) {
	g, port := newGame(t, dist, "grotto", "typescript"), devserver.FreePort()
	api := "http://127.0.0.1:" + strconv.Itoa(port)
	dev := g.dev("--inspect --port " + strconv.Itoa(port))
	g.run("npm test && npm run typecheck && npm run build")
	if status, page := httpCall(t, http.MethodGet, g.await(dev, 0, `inside its matches at (\S+)`)[1], "", ""); status != http.StatusOK {
		t.Errorf("the inspector's address gives %d %s", status, page)
	}
	t.Log(mustRun(t, userCommand(checkoutRoot, "node", "client/js/playground/test/starter.mjs", g.await(dev, 0, `play at (\S+)`)[1])))

	match := enterStarter(t, api, "", "grotto")
	user := newUser(t, api)
	hybrid := join(t, user, create(t, user, `{"preset": "grotto", "lockstep": {"mode": "optimistic"}}`), client.JoinOptions{})
	awaitReach(t, hybrid, 100)
	g.edit(dev, "rules.ts", "swordReach = 100", "swordReach = 120", "Loaded grotto")
	g.edit(dev, "rules.ts", "swordReach = 120", "swordReach = 150", "Loaded grotto")
	awaitReach(t, match, 150)
	awaitReach(t, hybrid, 100) // It keeps its version, and so that version's worker.
	hybrid.Close()
	for _, mistake := range [][4]string{
		{"rules.ts", "const scent =", "const scent = =", `rules\.ts:\d+`},
		{"game.proto", "int32 wave", "int23 wave", `game\.proto:\d+`},
		{"game.proto", "int32 wave", "string wave", `Cave\.wave.*--fresh`},
		{"presets.yml", "max_speed", "max_sped", `presets\.yml.*max_sped`},
		{"maps/cave.tmx", "<point/>", "<point>", `cave\.tmx`},
	} {
		g.edit(dev, mistake[0], mistake[1], mistake[2], mistake[3]+".*last good rules go on")
		awaitReach(t, match, 150)
		g.edit(dev, mistake[0], mistake[2], mistake[1], "Loaded grotto")
	}
	const tick, brokenTick = "  tick(m) {", `  tick(m) { JSON.parse("{");`
	from := len(dev.printed())
	g.edit(dev, "rules.ts", tick, brokenTick, `rules\.ts:\d+.*last good rules go on`)
	awaitReach(t, match, 150)
	if stacks := strings.Count(dev.printed()[from:], "rules.ts:"); stacks != 1 {
		t.Errorf("a tick that throws is shown %d times", stacks)
	}
	// A match that begins now gets the last good rules too, though two bad edits lie between.
	g.edit(dev, "rules.ts", `JSON.parse("{");`, `JSON.parse("[");`, "Loaded grotto")
	late := enterStarter(t, api, "", "grotto")
	awaitReach(t, late, 150)
	g.await(dev, from, `(back on version.*){4}`)
	late.Close()
	// The port passes to the new worker once the last one has let it go.
	g.edit(dev, "rules.ts", ` JSON.parse("[");`, "", "Loaded grotto.*Debugger listening")
	pauseInDebugger(t)
	awaitReach(t, match, 150)
	// The match in play takes two edits whose start is broken, so a new one gets the last rules that have started any.
	g.edit(dev, "rules.ts", "  start(m) {", `  start(m) { JSON.parse("{");`, "Loaded grotto")
	g.edit(dev, "rules.ts", "swordReach = 150", "swordReach = 170", "Loaded grotto")
	awaitReach(t, match, 170)
	late = enterStarter(t, api, "", "grotto")
	awaitReach(t, late, 100)
	late.Close()
	g.edit(dev, "rules.ts", ` JSON.parse("{");`, "", "Loaded grotto")
	g.edit(dev, "rules.ts", "swordReach = 170", "swordReach = 150", "Loaded grotto")
	match.Close()
	interrupt(t, dev)

	developInDocker(t, g, dist)
	deployStarter(t, g, dist)
}

// pauseInDebugger holds the worker for longer than a node or its own watchdog would wait for one that hangs.
func pauseInDebugger(t *testing.T) {
	const listing = "http://127.0.0.1:9229/json"
	eventually(t, "a debugger can attach", func() bool { return devserver.Answers(t.Context(), listing) })
	_, targets := httpCall(t, http.MethodGet, listing, "", "")
	debugger, response, err := websocket.DefaultDialer.DialContext(soon(t), regexp.MustCompile(`ws://[^"]+`).FindString(targets), nil)
	check(t, err)
	defer response.Body.Close()
	defer debugger.Close()
	check(t, debugger.SetReadDeadline(time.Now().Add(patience)))
	call := func(method, awaited string) {
		check(t, debugger.WriteJSON(map[string]any{"id": 1, "method": method}))
		for heard := []byte(nil); !strings.Contains(string(heard), awaited); check(t, err) {
			_, heard, err = debugger.ReadMessage()
		}
	}
	call("Debugger.enable", "debuggerId")
	call("Debugger.pause", "Debugger.paused")
	time.Sleep(6 * time.Second)
	call("Debugger.resume", "Debugger.resumed")
}

func playGoStarter(t *testing.T, dist string) {
	g, port := newGame(t, dist, "burrow", "go"), devserver.FreePort()
	dev := g.dev("--port " + strconv.Itoa(port))
	g.run("go test -trimpath .")
	match := enterStarter(t, "http://127.0.0.1:"+strconv.Itoa(port), "", "burrow")
	g.edit(dev, "rules.go", "swordReach  = 100", "swordReach  = 150 +", `rules\.go:\d+.*last good rules go on`)
	g.edit(dev, "rules.go", "150 +", "150", "Loaded the plugin")
	awaitReach(t, match, 150)
	g.edit(dev, "rules.go", ") Touched(", ") Touchd(", `Touchd.*last good rules go on`)
	awaitReach(t, match, 150)
	interrupt(t, dev)
}

func playCSharpStarter(t *testing.T, dist string) {
	g, port := newGame(t, dist, "lair", "csharp"), devserver.FreePort()
	api := "http://127.0.0.1:" + strconv.Itoa(port)
	dev := g.dev("--port " + strconv.Itoa(port))
	match := enterStarter(t, api, "", "lair")
	g.edit(dev, "Rules/CaveRules.cs", "SwordReach = 100", "SwordReach = 150 +", `CaveRules\.cs\(\d+.*last good rules go on`)
	g.edit(dev, "Rules/CaveRules.cs", "150 +", "150", "Loaded lair")
	awaitReach(t, match, 150)
	match.Close()
	g.run("dotnet run --project Tests")

	// The bot is built with Unity's script beside it, against stand-ins for the engine.
	copyFile(t, "testdata/starter/Unity.cs", filepath.Join(g.dir, "Bot/Unity.cs"))
	g.run("cp unity/CaveBehaviour.cs Bot && cmp generated/Game.cs unity/generated/Game.cs && dotnet build Bot --output Bot/bin/out")
	g.await(startJob(t, g.command("exec dotnet Bot/bin/out/Bot.dll "+api)), 0, `gold [1-9]`)
	interrupt(t, dev)
}
