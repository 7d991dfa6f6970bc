package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/skirmish"
	"github.com/douki/douki/internal/studio"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	// markup is a name that would run if a page took it for HTML.
	markup = "<img/src=x/onerror=alert(1)>"

	inspectedPresets = `
haunted: {preset: crypt, world: {authority: client, cell_size: 120, record: true}}
skirmish: {preset: moba, min_players: 3}
cellar: {preset: deep_crypt, zone: cellar}
`
)

func namedUser(t *testing.T, server *devserver.Server, name string) *client.Client {
	t.Helper()
	device := rand.Text()
	address := server.URL() + "/v2/account/authenticate/device?username=" + url.QueryEscape(name)
	if status, answer := httpCall(t, http.MethodPost, address, "Basic ZGVmYXVsdGtleTo=", `{"id": "`+device+`"}`); status != http.StatusOK {
		t.Fatal(answer)
	}
	user, err := client.Authenticate(soon(t), client.Server{Addresses: []string{server.URL()}}, device)
	check(t, err)
	return user
}

// publishCrypt runs the example game, with the skirmish's lockstep state in its declaration too, and a clip of each second player.
func publishCrypt(t *testing.T, douki commandLine, server *devserver.Server) {
	folder := t.TempDir()
	check(t, nodejs.InstallGame(t.Context(), filepath.Join(checkoutRoot, "client/js/examples/crypt"), folder))
	battle, err := os.ReadFile("../skirmish/game.proto")
	check(t, err)
	_, messages, _ := strings.Cut(string(battle), `game.proto";`)
	for file, more := range map[string]string{"game.proto": messages, "presets.yml": inspectedPresets} {
		text, err := os.ReadFile(filepath.Join(folder, file))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(folder, file), append(text, more...), 0o644))
	}
	stall{T: t, folder: folder}.edit("rules.ts", "knight.state.health ||= 100;", `knight.state.health ||= 100; if (knight.slot === 2) knight.clip(1, "came in");`)
	douki.expect(0, "", "generate", filepath.Join(folder, "game.proto"), "--language", "typescript")
	worker := startJob(t, nodejs.Worker(t.Context(), folder, "crypt", server.URL()))
	eventually(t, "the worker serves", func() bool { return worker.ended() || strings.Contains(worker.printed(), "Serving") })
	if status, answer := serverRPC(t, server, "douki_publish", `{"action": "activate", "game": "crypt"}`); status != http.StatusOK {
		t.Fatal(answer, worker.printed())
	}
}

// linger reads a match's events, as a game would, and gives the last of type E.
func linger[E client.Event](t *testing.T, match *client.Match) <-chan E {
	last := make(chan E, 1)
	go func() {
		var latest E
		for event, err := client.Await[E](t.Context(), match); err == nil; event, err = client.Await[E](t.Context(), match) {
			latest = event
		}
		last <- latest
	}()
	return last
}

// playDesync plays a skirmish in which the second player goes astray, ends it, and shares its replay.
func playDesync(t *testing.T, server *devserver.Server, users ...*client.Client) (key, token string) {
	ref, games := create(t, users[0], `{"preset": "skirmish"}`), make([]*skirmish.Game, len(users))
	var runners []*client.Runner
	for i, user := range users {
		runner, err := client.NewRunner(join(t, user, ref, client.JoinOptions{}), func(start *wire.Start) smooth.Game {
			if games[i] = skirmish.New(start); i == 1 {
				games[i].Corrupt()
			}
			return games[i]
		}, client.RunnerOptions{Input: func(turn uint32) []byte { return map[uint32][]byte{uint32(i): skirmish.Order(2 * i)}[turn%5] }})
		check(t, err)
		runners = append(runners, runner)
	}
	began := time.Now()
	eventually(t, "the server has both states", func() bool {
		for _, runner := range runners {
			_, err := runner.Update(time.Since(began))
			check(t, err)
		}
		return strings.Contains(server.Log(), "douki desync "+ref.Key)
	})
	serverRPC(t, server, "douki_admin", `{"action": "end", "key": "`+ref.Key+`", "result": ""}`)
	token, err := users[0].Share(soon(t), ref.Key)
	check(t, err)
	return ref.Key, token
}

// Every match is on one node, and the browser talks to the other.
func TestTheInspectorInABrowser(t *testing.T) {
	t.Parallel()
	home := startServer(t, devserver.Options{Name: "home"})
	front := startServer(t, devserver.Options{Name: "front", DatabaseURL: home.DatabaseURL()})
	douki := buildCommandLine(t, front.URL())
	publishCrypt(t, douki, home)
	ann, ben, mallory, staller := namedUser(t, home, "ann"), namedUser(t, home, "ben"), namedUser(t, home, "mallory"), namedUser(t, home, markup)

	strict := create(t, ann, `{"preset": "rts", "min_players": 3, "lockstep": {"stall_timeout_ms": 600000}}`)
	waiting := []*client.Match{
		join(t, ann, strict, client.JoinOptions{UDP: true}), join(t, staller, strict, client.JoinOptions{}), join(t, ben, strict, client.JoinOptions{}),
	}
	for i, match := range waiting {
		await[*wire.Start](t, match)
		if i != 1 {
			check(t, match.Send(&wire.Input{Turn: 2}))
		}
		check(t, match.Send(&wire.Input{Turn: 1}))
	}
	ended := linger[*wire.End](t, waiting[0])

	haunted := create(t, ben, `{"preset": "haunted"}`)
	honest, cheating := join(t, ben, haunted, client.JoinOptions{}), join(t, mallory, haunted, client.JoinOptions{})
	await[*wire.World](t, cheating)
	for seq := range uint32(3) {
		check(t, cheating.Send(&wire.Move{Seq: seq + 1, X: 700, Y: 100_000}))
		await[*wire.Correction](t, cheating)
	}
	removed := linger[*wire.Refusal](t, cheating)
	linger[*wire.End](t, honest)

	zone, err := ann.Find(soon(t), `{"preset": "deep_crypt"}`)
	check(t, err)
	dweller := join(t, ann, zone, client.JoinOptions{})
	await[*wire.World](t, dweller)
	linger[*wire.End](t, dweller)
	go staller.Queue(t.Context(), client.Ticket{Preset: "rts"}) //nolint:errcheck // It waits until the test ends.
	desynced, token := playDesync(t, home, ann, ben, mallory)

	scene, err := json.Marshal(map[string]string{
		"address": studio.Node{URL: front.URL(), HTTPKey: "defaulthttpkey"}.Inspector(), "markup": markup,
		"strict": strict.Key, "haunted": haunted.Key, "desynced": desynced, "file": "replay/testdata/v2.douki",
	})
	check(t, err)
	douki.expect(0, `"waiting_for": [`+"\n    2\n", "match", "inspect", strict.Key)
	t.Log(mustRun(t, userCommand(checkoutRoot, "node", "client/js/inspector/test/inspect.mjs", front.URL(), string(scene))))

	if refusal := <-removed; refusal.GetCode() != wire.Removed {
		t.Errorf("the cheater was told %v", refusal)
	}
	if end := <-ended; end.GetReason() != wire.EndShutdown {
		t.Errorf("the strict match's players were told %v", end)
	}
	wantStatus(t, mallory, "douki_find", `{"preset": "rts"}`, http.StatusForbidden, "banned")
	wantStatus(t, ben, "douki_create", `{"preset": "rts"}`, http.StatusServiceUnavailable, "drained")
	wantStatus(t, staller, "douki_replay", fmt.Sprintf(`{"key": %q, "token": %q}`, desynced, token), http.StatusNotFound, "")
	douki.expect(0, "not banned", "match", "ban", "--undo", mallory.UserID())
	douki.expect(0, "not shared", "match", "revoke", desynced)
	douki.expect(0, `"zone":"cellar"`, "match", "character", ann.UserID())
	for _, action := range []string{"end", "remove", "ban", "move", "drain", "revoke"} {
		if !slices.ContainsFunc(strings.Split(front.Log(), "\n"), func(line string) bool {
			return strings.Contains(line, `"Douki's operator: `+action+`"`) && strings.Contains(line, "in the inspector")
		}) {
			t.Errorf("the log does not have %q", action)
		}
	}

	t.Log("erasing a user takes them out of who made a match")
	douki.expect(0, "erased", "match", "erase", ben.UserID())
	douki.expect(0, "erased", "match", "erase", ann.UserID())
	if _, all := serverRPC(t, front, "douki_admin", `{"action": "overview"}`); strings.Contains(all, ann.UserID()) || strings.Contains(all, ben.UserID()) || !strings.Contains(all, desynced) {
		t.Error(all)
	}
}
