package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func TestTwentyCallersOfFindFillAsFewMatchesAsFitThem(t *testing.T) {
	server := sharedServer(t)
	config := fmt.Sprintf(`{"max_players": 6, "tags": {"room": %q}}`, rand.Text())
	users, refs := make([]*client.Client, 20), make([]client.Ref, 20)
	for i := range users {
		users[i] = newUser(t, server.URL())
	}
	var callers errgroup.Group
	for i, user := range users {
		callers.Go(func() (err error) {
			refs[i], err = user.Find(soon(t), config)
			return err
		})
	}
	check(t, callers.Wait())

	sizes := map[client.Ref]int{}
	for i, user := range users {
		if again, err := user.Find(soon(t), config); err != nil || again != refs[i] {
			t.Errorf("finding again gave %v, %v; want %v", again, err, refs[i])
		}
		join(t, user, refs[i], client.JoinOptions{})
		sizes[refs[i]]++
	}
	if len(sizes) != 4 {
		t.Errorf("the matches have %v players", sizes)
	}
}

func TestTagsStayPlainTextInLabelsQueriesAndReplays(t *testing.T) {
	server := sharedServer(t)
	user, room := newUser(t, server.URL()), strings.ToLower(rand.Text())
	const odd = `'; DROP TABLE douki_matches; -- +label.douki:1 <b>"`
	config := fmt.Sprintf(`{"world": null, "tags": {"room": %q, "odd": %q}}`, room, odd)
	ref, err := user.Find(soon(t), config)
	check(t, err)
	if other, err := user.Find(soon(t), strings.Replace(config, "DROP", "*", 1)); err != nil || other == ref {
		t.Errorf("another tag found %v, %v", other, err)
	}
	match := join(t, user, ref, client.JoinOptions{})
	eventually(t, "the label is listed", func() bool {
		return len(listLabels(t, server, user, "+label.tags.room:"+room+" +label.status.phase:running +label.status.players:1")) == 1
	})
	check(t, match.Send(&wire.Result{}))
	await[*wire.End](t, match)
	for page, err := range user.ReplayPages(soon(t), ref.Key) {
		check(t, err)
		var label struct{ Tags map[string]string }
		if check(t, json.Unmarshal([]byte(page.Label), &label)); label.Tags["odd"] != odd {
			t.Errorf("the replay's tag is %q", label.Tags["odd"])
		}
	}
}

func TestOnlyAMatchsPlayersResumeItOrReadItsReplay(t *testing.T) {
	server := sharedServer(t)
	player, leaver, watcher := newUser(t, server.URL()), newUser(t, server.URL()), newUser(t, server.URL())
	for _, durable := range []bool{false, true} {
		ref := create(t, player, fmt.Sprintf(`{"world": null, "wait_ready": true, "max_spectators": 1, "durable": %v}`, durable))
		join(t, leaver, ref, client.JoinOptions{}).Close()
		match := join(t, player, ref, client.JoinOptions{})
		join(t, watcher, ref, client.JoinOptions{Spectator: true})
		check(t, match.Send(&wire.Ready{}))
		awaitTurn(t, match, 2)

		if resumed, err := player.Resume(soon(t), ref.Key); err != nil || resumed != ref {
			t.Errorf("resuming a running match gave %v, %v", resumed, err)
		}
		wantStatus(t, player, "douki_replay", keyPayload(ref), http.StatusBadRequest, "not ended")
		strangersGetNothing := func() {
			for _, stranger := range []*client.Client{leaver, watcher} {
				wantStatus(t, stranger, "douki_resume", keyPayload(ref), http.StatusNotFound, "players")
				wantStatus(t, stranger, "douki_replay", keyPayload(ref), http.StatusNotFound, "players")
			}
		}
		strangersGetNothing()

		check(t, match.Send(&wire.Result{}))
		await[*wire.End](t, match)
		strangersGetNothing()
		wantStatus(t, player, "douki_resume", keyPayload(ref), http.StatusBadRequest, "has ended")
		if status, body := serverRPC(t, server, "douki_replay", keyPayload(ref)); status != http.StatusOK {
			t.Errorf("the server's own call got %d: %s", status, body)
		}
	}
	wantStatus(t, player, "douki_replay", `{}`, http.StatusBadRequest, "key")
	wantStatus(t, player, "douki_resume", `{"key": 7}`, http.StatusBadRequest, "JSON")
	wantStatus(t, player, "douki_resume", `{"key": "\u0000'"}`, http.StatusNotFound, "gone")
}

func TestAResultSentJustBeforeLeavingCounts(t *testing.T) {
	server := sharedServer(t)
	winner, loser := newUser(t, server.URL()), newUser(t, server.URL())
	ref := create(t, winner, `{"preset": "moba"}`)
	first, second := join(t, winner, ref, client.JoinOptions{}), join(t, loser, ref, client.JoinOptions{})
	await[*wire.Turn](t, first) // The next pass of the loop is now a whole tick away.
	check(t, first.Send(&wire.Result{Data: []byte("won")}))
	first.Close()
	await[*wire.Turn](t, second)
	check(t, second.Send(&wire.Result{Data: []byte("won")}))
	ctx := soon(t)
	for turns := 0; turns < 150 && ctx.Err() == nil; turns++ {
		if end, ok := (<-second.Events()).(*wire.End); ok && end.Reason == wire.EndFinished {
			return
		}
	}
	t.Error("the match did not finish")
}

// One server with nothing of local.yml's generosity, and with an operator's own presets and modules.
func TestAnOperatorsServer(t *testing.T) {
	data := t.TempDir()
	check(t, os.CopyFS(filepath.Join(data, "modules"), os.DirFS("testdata/modules")))
	presets := filepath.Join(data, "presets.yml")
	check(t, os.WriteFile(presets, []byte("\uFEFFduel:\r\n  preset: rts\r\n  maxPlayers: 2\r\n"), 0o600))
	server := startServer(t, devserver.Options{Data: data, DatabaseURL: sharedServer(t).DatabaseURL(), Env: map[string]string{
		"DOUKI_CLIENT_CONFIG": "presets", "DOUKI_PRESETS": presets, "DOUKI_MATCHES_PER_USER": "2",
	}})
	user := newUser(t, server.URL())
	labelOf := func(ref client.Ref) string { return join(t, user, ref, client.JoinOptions{}).Welcome().Label }

	t.Run("clients choose only presets", func(t *testing.T) {
		if label := labelOf(create(t, user, `{"preset": "Duel", "tags": {"a": "b"}}`)); !strings.Contains(label, `"max_players":2`) {
			t.Errorf("the label is %s", label)
		}
		wantStatus(t, user, "douki_create", `{"preset": "duel", "tick_rate": 60}`, http.StatusBadRequest, "tick_rate")
		wantStatus(t, user, "douki_find", `{}`, http.StatusForbidden, "presets of its own")
		if status, body := serverRPC(t, server, "douki_create", `{"tick_rate": 60}`); status != http.StatusOK {
			t.Errorf("the server's own call got %d: %s", status, body)
		}
		if status, body := serverRPC(t, server, "douki_create", `{"game": "chess"}`); status != http.StatusBadRequest || !strings.Contains(body, "game") {
			t.Errorf("an unknown game got %d: %s", status, body)
		}
	})
	t.Run("a user's live matches have a limit", func(t *testing.T) {
		const duel = `{"preset": "duel"}`
		ref := create(t, user, duel)
		wantStatus(t, user, "douki_find", duel, http.StatusTooManyRequests, "2 matches")
		serverRPC(t, server, "douki_admin", `{"action": "end", "key": "`+ref.Key+`"}`)
		eventually(t, "the user may create again", func() bool {
			_, err := user.Create(soon(t), duel)
			return err == nil
		})
	})
	t.Run("Lua and JavaScript create matches", func(t *testing.T) {
		for _, language := range []string{"lua", "javascript"} {
			answer, err := user.RPC(soon(t), "arena_from_"+language, nil)
			check(t, err)
			var ref client.Ref
			check(t, json.Unmarshal(answer, &ref))
			if label := labelOf(ref); !strings.Contains(label, `"made_by":"`+language) {
				t.Errorf("the label is %s", label)
			}
		}
		if _, err := user.RPC(soon(t), "any_from_lua", []byte(`{"tick_rte": 5}`)); err == nil {
			t.Error("a bad label made a match")
		}
		eventually(t, "the log names the setting", func() bool { return strings.Contains(server.Log(), "tick_rte") })
	})
	t.Run("resumes and replay pages have a limit", func(t *testing.T) {
		eventually(t, "a call is refused", func() bool {
			for range 100 {
				if _, err := user.RPC(soon(t), "douki_replay", []byte(`{"key": "none"}`)); strings.Contains(err.Error(), "slow down") {
					return true
				}
			}
			return false
		})
	})
}

func TestABadOperatorSettingStopsStartUpByName(t *testing.T) {
	options := devserver.Options{DatabaseURL: sharedServer(t).DatabaseURL(), Env: map[string]string{"DOUKI_HOOKS": "matchmaker,flod_guard"}}
	server, err := launch(soon(t), options)
	if err == nil {
		server.Stop()
	}
	if !strings.Contains(fmt.Sprint(err), "DOUKI_HOOKS") {
		t.Errorf("starting gave %v", err)
	}
}
