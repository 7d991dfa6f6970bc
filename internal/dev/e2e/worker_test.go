package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/wire"
)

// What testdata/stall_rules.ts does for an order of so many apples.
const (
	isRefused = -1 - iota
	throws
	spins
	exits
	endsMatch
	paysGems
	refundsLater
)

const stallPresets = `
stall: {preset: mmo}
market: {preset: mmo, zone: market, durable: true, characters: true}
auction: {preset: moba, min_players: 1, max_players: 1, referee: auctioneer}
`

// stall is a game in TypeScript on two nodes.
type stall struct {
	*testing.T
	folder string
	nodes  []*devserver.Server
}

type stallWorker struct {
	*job
	version string
}

func (s stall) edit(file, old, now string) {
	text, err := os.ReadFile(filepath.Join(s.folder, file))
	check(s.T, err)
	check(s.T, os.WriteFile(filepath.Join(s.folder, file), []byte(strings.Replace(string(text), old, now, 1)), 0o644))
	if file == "game.proto" {
		mustRun(s.T, userCommand(checkoutRoot, "go", "run", "./cmd/douki", "generate", filepath.Join(s.folder, file), "--language", "typescript"))
	}
}

func (s stall) launch(env ...string) *job {
	cmd := nodejs.Worker(s.Context(), s.folder, "stall", s.nodes[0].URL()+","+s.nodes[1].URL())
	cmd.Env = append(cmd.Env, env...)
	return startJob(s.T, cmd)
}

func (s stall) start() stallWorker {
	j := s.launch()
	eventually(s.T, "the worker serves both nodes", func() bool { return j.ended() || strings.Count(j.printed(), "Serving") == len(s.nodes) })
	found := regexp.MustCompile(`Serving stall (\w+)`).FindStringSubmatch(j.printed())
	if found == nil {
		s.Fatal(j.printed())
	}
	return stallWorker{j, found[1]}
}

func (s stall) signal(w stallWorker, signal syscall.Signal) { check(s.T, w.cmd.Process.Signal(signal)) }

func (s stall) kill(w stallWorker) {
	s.signal(w, syscall.SIGKILL)
	<-w.done
}

func (s stall) publish(request string, status int, part string) {
	s.Helper()
	if got, answer := serverRPC(s.T, s.nodes[0], "douki_publish", `{"game": "stall", `+request+`}`); got != status || !strings.Contains(answer, part) {
		s.Fatalf("%s: got %d %s, want %d with %q", request, got, answer, status, part)
	}
}

func (s stall) enter(user *client.Client, preset string) *client.Match {
	var ref client.Ref
	eventually(s.T, "the node has the preset", func() (found bool) {
		var err error
		ref, err = user.Find(soon(s.T), `{"preset": "`+preset+`"}`)
		return err == nil
	})
	match := join(s.T, user, ref, client.JoinOptions{})
	await[*wire.Start](s.T, match)
	go func() {
		_, _ = client.Await[*wire.End](s.Context(), match) // A client whose events nobody reads stops.
	}()
	return match
}

func (s stall) order(match *client.Match, apples int32) (total int32, _ error) {
	receipt, err := client.Call(soon(s.T), match, generated.Commands.Buy, &generated.Order{Apples: apples})
	if err != nil {
		return 0, err
	}
	return receipt.Apples, nil
}

func (s stall) buy(match *client.Match, apples int32) int32 {
	s.Helper()
	total, err := s.order(match, apples)
	if err != nil {
		s.Error(err)
	}
	return total
}

func (s stall) fails(match *client.Match, apples int32, told string) {
	s.Helper()
	if _, err := s.order(match, apples); err == nil || !strings.Contains(err.Error(), told) {
		s.Errorf("an order of %d gave %v, want %q", apples, err, told)
	}
}

func (s stall) wantApples(match *client.Match, want int32) {
	s.Helper()
	if got := s.buy(match, 0); got != want {
		s.Fatalf("the shopper has %d apples, want %d", got, want)
	}
}

// has waits until something in a user's account or storage contains a text.
func (s stall) has(user *client.Client, path, text string) {
	token, err := user.Token(soon(s.T))
	check(s.T, err)
	eventually(s.T, path+" has "+text, func() bool {
		_, body := httpCall(s.T, http.MethodGet, s.nodes[0].URL()+path, "Bearer "+token, "")
		return strings.Contains(body, text)
	})
}

func TestRulesInTypeScriptOutliveTheirWorkersAndVersions(t *testing.T) {
	first := startServer(t, devserver.Options{})
	s := stall{t, t.TempDir(), []*devserver.Server{first, startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL()})}}
	check(t, nodejs.InstallGame(t.Context(), "../stall", s.folder))
	copyFile(t, "testdata/stall_rules.ts", filepath.Join(s.folder, "rules.ts"))
	check(t, os.WriteFile(filepath.Join(s.folder, "presets.yml"), []byte("\uFEFF"+strings.ReplaceAll(stallPresets, "\n", "\r\n")), 0o644))
	ann, bob := newUser(t, first.URL()), newUser(t, s.nodes[1].URL())

	stranger := s.launch("DOUKI_HTTP_KEY=another")
	if <-stranger.done; !strings.Contains(stranger.printed(), "another HTTP key") {
		t.Errorf("a worker with the wrong key printed %q", stranger.printed())
	}
	w := s.start()
	wantStatus(t, ann, "douki_publish", `{"action": "activate", "game": "stall"}`, http.StatusForbidden, "for the server alone")
	wantStatus(t, ann, "douki_find", `{"preset": "stall"}`, http.StatusBadRequest, "unknown")
	s.publish(`"action": "activate"`, http.StatusOK, `"active":"`+w.version)
	market, booth := s.enter(bob, "market"), s.enter(ann, "stall")

	t.Log("commands that fail")
	s.fails(booth, isRefused, "no refunds, straw hat")
	s.fails(booth, throws, "the server's log has the cause")
	eventually(t, "the log has the game's own line", func() bool { return regexp.MustCompile(`till is broken.*rules\.ts:18`).MatchString(first.Log()) })
	s.fails(booth, spins, "the server's log has the cause")
	s.wantApples(booth, 0)

	t.Log("a worker dies, and the next one hangs")
	booth = s.enter(newUser(t, first.URL()), "stall")
	var buying sync.WaitGroup
	const orders = 20
	for _, match := range []*client.Match{market, booth} {
		buying.Go(func() {
			for range orders {
				s.buy(match, 1)
			}
		})
	}
	s.buy(booth, 0)
	s.kill(w)
	hung := s.start()
	s.buy(booth, 0)
	s.signal(hung, syscall.SIGSTOP)
	w = s.start()
	buying.Wait()
	s.kill(hung)
	s.wantApples(market, orders)
	s.wantApples(booth, orders)

	t.Log("a command that ends two workers fails")
	buying.Go(func() { s.fails(booth, exits, "the server's log has the cause") })
	for range 2 {
		<-w.done
		w = s.start()
	}
	buying.Wait()
	s.wantApples(booth, orders)

	t.Log("a new version takes over, with the timers, and is taken back")
	s.edit("rules.ts", "applesPerOrder = 1", "applesPerOrder = 100")
	s.edit("game.proto", "int32 sold = 1;", "int32 sold = 1; string weather = 2;")
	next := s.start()
	s.buy(market, refundsLater)
	s.publish(`"action": "activate", "version": "`+next.version+`"`, http.StatusOK, `"previous":"`+w.version)
	eventually(t, "the timer has run", func() bool { return s.buy(market, 0) == orders })
	eventually(t, "the other node runs it", func() bool { return -s.buy(market, 0)+s.buy(market, 1) == 100 })
	s.publish(`"action": "back"`, http.StatusOK, `"active":"`+w.version)
	eventually(t, "it runs the old one again", func() bool { return -s.buy(market, 0)+s.buy(market, 1) == 1 })
	s.signal(next, syscall.SIGTERM)

	t.Log("a version that would misread the state is refused, until it migrates that")
	s.edit("game.proto", "int32 apples = 1;", "sint32 apples = 1;")
	misreader := s.start()
	s.publish(`"action": "activate", "version": "`+misreader.version+`"`, http.StatusBadRequest, "Shopper.apples is stored as int32")
	s.edit("game.proto", "option (douki.kind) = 0;", "option (douki.kind) = 0; option (douki.version) = 1;")
	s.publish(`"action": "activate", "version": "`+s.start().version+`"`, http.StatusOK, "")
	eventually(t, "the character is migrated", func() bool { total, _ := s.order(market, 0); return total == 1000 })

	t.Log("a number is not free, though an earlier version has removed its field")
	s.edit("game.proto", "string weather = 2;", "/* gap */")
	s.publish(`"action": "activate", "version": "`+s.start().version+`"`, http.StatusOK, "")
	s.edit("game.proto", "/* gap */", "int32 wind = 2;")
	s.publish(`"action": "activate", "version": "`+s.start().version+`"`, http.StatusBadRequest, "Stall.weather is stored as number 2")

	t.Log("payments and the end call")
	s.buy(market, paysGems)
	s.has(bob, "/v2/account", `gems\": 5`)
	s.buy(s.enter(ann, "stall"), endsMatch)
	s.has(ann, "/v2/storage/stall/"+ann.UserID(), "finished")

	t.Log("the same worker is the referee")
	_, made := serverRPC(t, first, "douki_create", `{"preset": "auction"}`)
	var auction client.Ref
	check(t, json.Unmarshal([]byte(made), &auction))
	if end := await[*wire.End](t, join(t, newUser(t, first.URL()), auction, client.JoinOptions{})); string(end.Result) != "\x07" {
		t.Errorf("the auction ended with %v", end)
	}
}
