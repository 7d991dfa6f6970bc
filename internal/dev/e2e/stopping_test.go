package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

func TestAStoppingNodeWaitsForASlowDatabase(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{})
	user := newUser(t, server.URL())
	running, ended := create(t, user, plainConfig), create(t, user, plainConfig)
	matches := []*client.Match{join(t, user, running, client.JoinOptions{}), join(t, user, ended, client.JoinOptions{})}
	awaitTurn(t, matches[0], 5)

	thaw, err := server.Postgres().Freeze()
	defer thaw()
	check(t, err)
	check(t, matches[1].Send(new(wire.Result)))
	await[*wire.End](t, matches[1])
	check(t, syscall.Kill(server.PID(), syscall.SIGTERM))
	await[*wire.End](t, matches[0])
	eventually(t, "the node has outlived its matches", func() bool { return strings.Contains(server.Log(), "Douki holds the stopping server open") })
	thaw()
	_ = server.Wait(soon(t))
	check(t, server.Restart(soon(t)))
	for ref, reason := range map[client.Ref]string{running: wire.EndShutdown, ended: wire.EndFinished} {
		if recording, err := user.Recording(soon(t), ref.Key, ""); err != nil || recording.End.Reason != reason || len(recording.Turns) == 0 {
			t.Errorf("want a replay that ends %s, and got %v", reason, err)
		}
	}
}

func TestNoGhostsAreLeftWhenNakamaDropsLeaves(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{Flags: []string{"--tracker.event_queue_size", "1", "--logger.level", "error"}})
	for ctx := soon(t); !strings.Contains(server.Log(), "presence events may be lost"); check(t, ctx.Err()) {
		var matches []*client.Match
		for user := newUser(t, server.URL()); len(matches) < 60; {
			ref := create(t, user, `{"preset": "mmo", "empty_timeout_sec": 1}`)
			joining, cancel := context.WithTimeout(ctx, time.Second) // Nakama may lose a join too.
			match, err := user.Join(joining, ref, client.JoinOptions{})
			if cancel(); err == nil {
				matches = append(matches, match)
			}
		}
		// A stopped process finds all the closes waiting at once.
		check(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
		for _, match := range matches {
			match.Close()
		}
		check(t, syscall.Kill(server.PID(), syscall.SIGCONT))
		time.Sleep(100 * time.Millisecond)
	}
	eventually(t, "every match has ended", func() bool {
		_, listed := serverRPC(t, server, "douki_admin", `{"action": "list"}`)
		return listed == `{"matches":[]}`
	})
}

func TestAnEndCallIsKeptUntilItsRPCExistsAndRefusesPlayers(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	copyFile(t, "testdata/modules/index.js", filepath.Join(data, "modules/index.js"))
	server := startServer(t, devserver.Options{Data: data, Metrics: true, Env: map[string]string{"DOUKI_ON_END": "on_end"},
		Flags: []string{"--socket.write_timeout_ms", "2000"}})
	douki, user := buildCommandLine(t, server.URL()), newUser(t, server.URL())
	ref := create(t, user, plainConfig)
	match := join(t, user, ref, client.JoinOptions{})
	awaitTurn(t, match, 2)
	signal := fmt.Sprintf(`{"match_id": %q, "data": "{\"action\": \"end\", \"result\": \"d29u\"}"}`, ref.ID)
	if status, answer := serverRPC(t, server, "signal_from_javascript", signal); status != http.StatusOK || string(await[*wire.End](t, match).Result) != "won" {
		t.Fatalf("got %d, %s", status, answer)
	}
	eventually(t, "the failure shows in a metric", func() bool {
		_, metrics := httpCall(t, http.MethodGet, server.MetricsURL(), "", "")
		return strings.Contains(metrics, "douki_end_call_failures")
	})
	if douki.expect(0, "on_end", "match", "list"); !strings.Contains(server.Log(), "on_end") {
		t.Error("the log does not name the RPC")
	}

	deploy := func(body string) {
		server.Kill()
		handler := `local nk = require("nakama") nk.register_rpc(function(context, payload) ` + body + ` end, "on_end")`
		check(t, os.WriteFile(filepath.Join(data, "modules/end.lua"), []byte(handler), 0o644))
		check(t, server.Restart(soon(t)))
	}
	heard := func() int { return strings.Count(server.Log(), `heard {\"key\":\"`+ref.Key) }
	listing := func() string {
		_, listed := serverRPC(t, server, "douki_admin", `{"action": "list"}`)
		return listed
	}
	deploy(`nk.logger_info("heard " .. payload)`)
	eventually(t, "the call is held", func() bool { return strings.Contains(listing(), "accepted an ending from a player") })
	if heard() > 0 {
		t.Error("an RPC that trusts players was called")
	}
	deploy(`assert(context.user_id == nil) nk.logger_info("heard " .. payload) nk.sql_exec("SELECT pg_sleep(2.5)", {})`)
	eventually(t, "a call that outlasts the write timeout is made", func() bool { return !strings.Contains(listing(), ref.Key) })
	if heard() != 1 {
		t.Errorf("Lua heard of the match %d times", heard())
	}

	douki.expect(0, "named them: 1.", "match", "erase", user.UserID())
	wantStatus(t, user, "douki_replay", keyPayload(ref), http.StatusNotFound, "no replay")
}
