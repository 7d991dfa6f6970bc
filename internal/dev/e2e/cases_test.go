package e2e

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/cases/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/devworker"
	"github.com/douki/douki/wire"
)

const untouched = "0 gold at 150,100; deeds []; 1 slime of 30 at 300,100; gate open: false"

// ruleCase is a trial, or a message that its first word names. Its reply comes first, if it says anything, and then the rules' notes.
type ruleCase struct {
	trial string
	heard []string
}

var sharedCases = []ruleCase{
	{"look", []string{untouched, "joined at 150,100 by the front with 0 gold"}},
	{"refuse", []string{"refused: not today"}},
	{"look", []string{untouched}},
	{"throw", []string{"failed"}},
	{"look", []string{untouched}},
	{"meddle", []string{"meddled"}},
	{"look", []string{"5 gold at 100,100; deeds [meddle]; 1 slime of 7 at 400,200; gate open: true"}},
	{"walk", []string{"entered pool", "arrived at 250,350"}},
	{"walk to a closed gate", []string{"left pool", "stuck at x 490"}},
	{"cast", []string{"wall at 500,100; slime at 290,100"}},
	{"squeeze", []string{"490,200; 470,200; 550,200; 994,200"}},
	{"drop a coin", []string{"took a coin"}},
	{"fire a blank", []string{"fired a blank, missing by []"}},
	{"fire a bullet", []string{"fired a bullet, missing by []", "hit, leaving 6"}},
	{"hide", []string{"lost sight of the slime"}},
	{"fire a guess", []string{"fired a guess, missing by [unknown_entity]"}},
	{"look back", []string{"a kill-cam of slot 1 ends on 1 entity, with 0 gold"}},
	{"wait", []string{"rang after 4 ticks"}},
	{"work", []string{"read 7"}},
	{"buy", []string{"charged 6 for a hat, refused: true", "charged 5 for a hat, refused: false"}},
	{"mail", []string{"mail for slot 1: hello"}},
	{"mail the zone", []string{"mail for slot 0: to all"}},
	{"score", nil},
	{"end with too many places", []string{"failed"}},
	{"travel", []string{"joined at 150,100 by the back with 5 gold"}},
	{"look", []string{"5 gold at 150,100; deeds []; 1 slime of 30 at 300,100; gate open: false"}},
	{"wear a cap", []string{"tried a cap on"}},
	{"wear a crown", []string{"tried a crown on"}},
	{"survey", []string{"in [a cap] at 150,100 sees 2; slime of radius 10 at 300,100 sees 2"}},
	{"swell", nil},
	{"hide", []string{"lost sight of the slime"}},
	{"survey", []string{"in [a cap] at 150,100 sees 1; slime of radius 90 at 250,100 sees 2; 2 over 1"}},
	{"dash", nil},
	{"shout", []string{"nearby", "here", "to you"}},
	{"survey", []string{"in [a cap] at 150,100 sees 1; slime of radius 90 at 350,100 sees 2"}},
	{"chase", []string{"arrived at 290,100"}},
	{"say hello", []string{"said hello"}},
	{"order tea", []string{"tea"}},
	{"post a letter", []string{"was posted a letter"}},
	{"scribble", []string{"could not pay for a ghost"}},
	{"detour", []string{"joined at 150,100 by the front with 4 gold", "came back, refused: closed for repairs"}},
}

// olderGames have characters that the cases must migrate.
const olderGames = `
LANGUAGE-stall: {preset: casual, game: stall, zone: LANGUAGE-stall, durable: true, characters: true}
LANGUAGE-relic: {preset: casual, game: relic, zone: LANGUAGE-relic, durable: true}
`

func TestRulesGiveTheSameResultsInEveryLanguage(t *testing.T) {
	t.Parallel()
	const source = "../cases"
	presets, err := os.ReadFile(source + "/presets.yml")
	check(t, err)
	own := strings.NewReplacer("LANGUAGE", "go", "preset: casual", "preset: casual\n  game: cases").Replace(string(presets))
	for _, language := range []string{"go", devworker.TypeScript, devworker.CSharp} {
		own += strings.ReplaceAll(olderGames, "LANGUAGE", language)
	}
	goPresets := filepath.Join(t.TempDir(), "presets.yml")
	check(t, os.WriteFile(goPresets, []byte(own), 0o644))
	maps, err := filepath.Abs(source + "/maps")
	check(t, err)
	plugin, err := devserver.BuildPlugin(t.Context(), "./internal/dev/e2e/testdata/worldgames")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{plugin}, Env: map[string]string{"DOUKI_PRESETS": goPresets, "DOUKI_MAPS": maps}})

	t.Run("go", func(t *testing.T) {
		t.Parallel()
		playCases(t, server, "go", sharedCases, server.Log)
	})
	for language, ownLine := range map[string]string{devworker.TypeScript: "rules.ts:", devworker.CSharp: "Rules.cs:line"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			game, err := devworker.Prepare(t.Context(), "internal/dev/cases", language, t.TempDir())
			check(t, err)
			said, err := os.Create(filepath.Join(game.Folder, "stderr"))
			check(t, err)
			defer said.Close()
			log := func() string { text, _ := os.ReadFile(said.Name()); return string(text) }
			defer func() { t.Logf("the worker said:\n%s", log()) }()
			start := func() *devworker.Worker {
				worker, err := game.Start(t.Context(), said, server.URL())
				check(t, err)
				return worker
			}
			worker := start()
			check(t, worker.Activate(t.Context()))

			playCases(t, server, language, sharedCases, log)
			eventually(t, "the worker has the end calls", func() bool {
				return strings.Contains(log(), "ended with the end []") && strings.Contains(log(), "ended with won [2 1]")
			})
			if !strings.Contains(server.Log(), ownLine) {
				t.Errorf("the server's log lacks %q", ownLine)
			}
			isJudged(t, server, language+"-duel")
			keepsStateWithNoWorld(t, server, language+"-table")
			outlastsLoops(t, enterAtLast(t, newUser(t, server.URL()), language+"-inn"), worker, start)
		})
	}
}

// outlastsLoops starts another worker for each that exits, as one in C# does. It stops the last.
func outlastsLoops(t *testing.T, match *client.Match, worker *devworker.Worker, start func() *devworker.Worker) {
	hearNotes(t, match)
	replies := make(chan []string, 1)
	go func() {
		var heard []string
		for _, trial := range []string{"spin", "count", "spin again", "count"} {
			heard = append(heard, replyLines(client.Call(soon(t), match, generated.Commands.Try, &generated.Trial{Name: trial}))...)
		}
		replies <- heard
	}()
	for ; ; worker = start() {
		exited := make(chan error, 1)
		go func(w *devworker.Worker) { exited <- w.Wait() }(worker)
		select {
		case <-exited:
		case heard := <-replies:
			if !slices.Equal(heard, []string{"failed", "1", "failed", "2"}) {
				t.Errorf("two loops, each with a count after it, give %q", heard)
			}
			check(t, errors.Join(worker.Process.Signal(syscall.SIGTERM), <-exited))
			return
		}
	}
}

func playCases(t *testing.T, server *devserver.Server, language string, cases []ruleCase, log func() string) {
	inn := hearNotes(t, enter(t, newUser(t, server.URL()), `{"preset": "`+language+`-inn"}`))
	// The hut may have expired between finding and joining it.
	hut := enterAtLast(t, newUser(t, server.URL()), language+"-hut")
	awaitNote(t, hearNotes(t, hut), "joined at 150,100 by the front with 0 gold")
	hut.Close() // It expires while the cases are played.

	playTrials(t, server, language, cases)
	awaitNote(t, inn, "mail for slot 0: 1 slime left")
	for _, stop := range []string{"hut stopped: empty, resumable: true", "hut stopped: empty, resumable: false", "field stopped: finished, resumable: false"} {
		eventually(t, "the rules hear "+stop, func() bool { return strings.Contains(log(), language+"-"+stop+", rolled back: false") })
	}
	track := `{"preset": "` + language + `-track"}`
	loser := hearNotes(t, enter(t, newUser(t, server.URL()), track))
	awaitNote(t, loser, "joined at 150,100 by the front with 0 gold")
	winner := enter(t, newUser(t, server.URL()), track)
	await[*wire.Start](t, winner)
	_, _ = client.Call(soon(t), winner, generated.Commands.Try, &generated.Trial{Name: "win"}) // The loser hears what came of it.
	awaitNote(t, loser, "won [2 1]")

	migrates(t, server, language, "relic", 3, func(*client.Match) {})
	migrates(t, server, language, "stall", 70, func(m *client.Match) { stall{T: t}.buy(m, 7) })
}

// migrates brings a character of an older game to the inn.
func migrates(t *testing.T, server *devserver.Server, language, older string, gold int, play func(*client.Match)) {
	user := newUser(t, server.URL())
	match := enter(t, user, `{"preset": "`+language+`-`+older+`"}`)
	await[*wire.World](t, match)
	play(match)
	serverRPC(t, server, "douki_admin", `{"action": "end", "key": "`+match.Welcome().Key+`"}`)
	await[*wire.End](t, match)
	// A player is told to try again if the worker takes more than a second to migrate.
	match = enterAtLast(t, user, language+"-inn")
	awaitNote(t, hearNotes(t, match), fmt.Sprintf("joined at 150,100 by the front with %d gold", gold))
}

func enterAtLast(t *testing.T, user *client.Client, preset string) (match *client.Match) {
	t.Helper()
	eventually(t, preset+" admits the user", func() bool {
		ref, err := user.Find(soon(t), `{"preset": "`+preset+`"}`)
		if err == nil {
			match, err = user.Join(soon(t), ref, client.JoinOptions{})
		}
		return err == nil
	})
	t.Cleanup(func() { match.Close() })
	return match
}

func hearNotes(t *testing.T, match *client.Match) <-chan string {
	await[*wire.Start](t, match)
	notes := make(chan string, 100)
	go func() {
		for event := range match.Events() {
			var note generated.Note
			if e, ok := event.(*wire.Event); ok && client.Decode(e, &note) {
				notes <- note.Text
			} else if end, ok := event.(*wire.End); ok {
				notes <- fmt.Sprintf("%s %v", end.Result, end.Places)
			} else if killCam, ok := event.(*wire.KillCam); ok {
				notes <- describeKillCam(killCam)
			}
		}
	}()
	return notes
}

func awaitNote(t *testing.T, notes <-chan string, want string) {
	t.Helper()
	var heard []string
	for ctx := soon(t); !slices.Contains(heard, want); {
		select {
		case note := <-notes:
			heard = append(heard, note)
		case <-ctx.Done():
			t.Fatalf("the notes are %q, want %q", heard, want)
		}
	}
}

func playTrials(t *testing.T, server *devserver.Server, language string, cases []ruleCase) {
	user := newUser(t, server.URL())
	closed, err := user.Find(soon(t), `{"preset": "`+language+`-closed"}`)
	check(t, err)
	if _, err := newUser(t, server.URL()).Join(soon(t), closed, client.JoinOptions{}); err == nil || !strings.Contains(err.Error(), "closed for repairs") {
		t.Errorf("joining a closed zone gives %v", err)
	}
	ref, err := user.Find(soon(t), `{"preset": "`+language+`-yard"}`)
	check(t, err)
	match := join(t, user, ref, client.JoinOptions{})
	notes := hearNotes(t, match)
	var slime uint32
	for i, c := range append(cases, ruleCase{"end", []string{"the end []"}}) {
		var heard []string
		switch verb, rest, _ := strings.Cut(c.trial, " "); verb {
		case "fire":
			check(t, match.Send(&wire.Hit{Id: uint32(i), Other: slime, Tick: 1 << 30, Data: []byte(rest)}))
		case "wear":
			check(t, match.Send(&wire.SetState{State: (&generated.Hero{Hat: rest}).Append(nil)}))
		case "say":
			check(t, match.Send(&wire.ClientEvent{Data: []byte(rest)}))
		case "order":
			heard = []string{order(t, match, rest)}
		case "post":
			serverRPC(t, server, "douki_admin", fmt.Sprintf(`{"action": "post", "zone": "%s-field", "data": %q}`, language, base64.StdEncoding.EncodeToString([]byte(rest))))
		default:
			reply, err := client.Call(soon(t), match, generated.Commands.Try, &generated.Trial{Name: c.trial})
			if heard = replyLines(reply, err); err == nil {
				slime = reply.Slime
			}
		}
		for ctx := soon(t); len(heard) < len(c.heard) && ctx.Err() == nil; {
			select {
			case note := <-notes:
				heard = append(heard, note)
			case <-ctx.Done():
			}
		}
		if !slices.Equal(heard, c.heard) {
			t.Errorf("%s gives %q, want %q", c.trial, heard, c.heard)
		}
	}
	token, err := user.Token(soon(t))
	check(t, err)
	score := regexp.MustCompile(user.UserID() + `[^}]*"score": ?"12", ?"subscore": ?"3"`)
	eventually(t, "the leaderboard has the score", func() bool {
		_, records := httpCall(t, http.MethodGet, server.URL()+"/v2/leaderboard/cases?limit=10", "Bearer "+token, "")
		return score.MatchString(records)
	})
	eventually(t, "the operator has the clip", func() bool {
		_, list := serverRPC(t, server, "douki_admin", `{"action": "clips", "key": "`+ref.Key+`"}`)
		return strings.Contains(list, `"clip":1,"slot":1,"note":"looked back"`)
	})
	clip := `{"clip": 1, "key": "` + ref.Key + `"}`
	if _, page := serverRPC(t, server, "douki_replay", clip); !strings.Contains(page, `"fields":{"health":6}`) {
		t.Errorf("the clip lacks the slime that was hit: %s", page)
	}
	wantStatus(t, user, "douki_replay", clip, http.StatusForbidden, "clip")
}

// describeKillCam is for one that follows the hiding of the slime. The hero has gold, which only its owner sees.
func describeKillCam(killCam *wire.KillCam) string {
	playback, err := client.NewKillCamPlayback(killCam)
	if err != nil {
		return err.Error()
	}
	playback.Seek(playback.Last())
	playback.Advance(0)
	var hero generated.Hero
	if err := hero.Decode(playback.Entities()[0].State); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("a kill-cam of slot %d ends on %d entity, with %d gold", killCam.Slot, len(playback.Entities()), hero.Gold)
}

func order(t *testing.T, match *client.Match, dish string) string {
	reply, err := match.Command(soon(t), []byte(dish))
	check(t, err)
	return string(reply)
}

func keepsStateWithNoWorld(t *testing.T, server *devserver.Server, preset string) {
	user := newUser(t, server.URL())
	match := join(t, user, create(t, user, `{"preset": "`+preset+`"}`), client.JoinOptions{})
	await[*wire.Start](t, match)
	if order(t, match, "tea"); order(t, match, "cake") != "tea and cake" {
		t.Error("a match with no world has lost its state")
	}
}

func isJudged(t *testing.T, server *devserver.Server, preset string) {
	var ref client.Ref
	if _, body := serverRPC(t, server, "douki_create", `{"preset": "`+preset+`"}`); json.Unmarshal([]byte(body), &ref) != nil || ref.ID == "" {
		t.Fatal(body)
	}
	if end := await[*wire.End](t, join(t, newUser(t, server.URL()), ref, client.JoinOptions{})); string(end.Result) != "judged" {
		t.Errorf("the worker's referee gives %v", end)
	}
}

func replyLines(reply *generated.Note, err error) []string {
	refusal, isRefusal := errors.AsType[*client.CommandError](err)
	switch {
	case isRefusal && refusal.Code == "failed" && !strings.Contains(refusal.Message, "secret"):
		return []string{refusal.Code}
	case isRefusal:
		return []string{refusal.Code + ": " + refusal.Message}
	case err != nil:
		return []string{err.Error()}
	case reply.Text != "":
		return []string{reply.Text}
	}
	return nil
}

func TestRulesOnDotnetAreTestedWithNoServer(t *testing.T) {
	game, err := devworker.Prepare(t.Context(), "internal/dev/cases", devworker.CSharp, t.TempDir())
	check(t, err)
	douki := filepath.Join(game.Folder, "douki")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", douki, "../../../cmd/douki").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	tests := game.Command(t.Context(), "test")
	tests.Env = append(tests.Env, "DOUKI_COMMAND="+douki)
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
