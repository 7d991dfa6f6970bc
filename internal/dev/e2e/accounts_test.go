package e2e

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/heroiclabs/nakama-common/rtapi"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/wire"
)

const openDuel = `{"preset": "moba", "min_players": 1, "fill_wait_ms": 0, "late_join": true, "durable": %t}`

// twoNodes are on one database, with the gold example's zones. Their RPC `ban` bans a user, and their end calls always fail.
type twoNodes struct {
	first, second *devserver.Server
	db            *sql.DB
}

func startTwoNodes(t *testing.T) (n twoNodes) {
	const ban = `local nk = require("nakama") nk.register_rpc(function(_, id) nk.users_ban_id({id}) return "{}" end, "ban")`
	example, err := filepath.Abs("../../../examples/gold")
	check(t, err)
	options := devserver.Options{Plugins: []string{example}, Data: t.TempDir(), Env: map[string]string{
		"DOUKI_PRESETS": example + "/presets.yml", "DOUKI_CLIENT_CONFIG": "any", "DOUKI_ON_END": "missing", "DOUKI_USER_DISK_MB": "1",
	}}
	check(t, os.MkdirAll(options.Data+"/modules", 0o755))
	check(t, os.WriteFile(options.Data+"/modules/ban.lua", []byte(ban), 0o644))
	n.first = startServer(t, options)
	options.DatabaseURL, options.Data = n.first.DatabaseURL(), ""
	n.second = startServer(t, options)
	n.db, err = sql.Open("pgx", options.DatabaseURL)
	check(t, err)
	t.Cleanup(func() { _ = n.db.Close() })
	for _, zone := range []string{`{"preset": "town"}`, `{"preset": "mine"}`} {
		if status, answer := serverRPC(t, n.second, "douki_find", zone); status != http.StatusOK {
			t.Fatal(answer)
		}
	}
	return n
}

// traces lists those of Douki's tables that hold a user's id or name, as text or as bytes.
func (n twoNodes) traces(t *testing.T, user *client.Client) (tables string) {
	const query = `
SELECT coalesce(string_agg(tablename, ' ' ORDER BY tablename), '') FROM pg_tables
WHERE tablename LIKE 'douki%' AND query_to_xml(format('SELECT t::text FROM %I t', tablename), false, false, '')::text ~ $1`
	check(t, n.db.QueryRow(query, fmt.Sprintf("%s|%[1]x|%s|%[2]x", user.UserID(), user.Username())).Scan(&tables))
	return tables
}

// on gives the same user's client of another node.
func on(t *testing.T, user *client.Client, server *devserver.Server) *client.Client {
	token, err := user.Token(t.Context())
	check(t, err)
	other, err := client.FromToken(client.Server{Addresses: []string{server.URL()}}, token, "")
	check(t, err)
	return other
}

func awaitRemoval(t *testing.T, m *client.Match, words string) {
	t.Helper()
	if refusal := await[*wire.Refusal](t, m); refusal.Code != wire.Removed || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %v, want a removal that says %q", refusal, words)
	}
}

func TestAccountsOnTwoNodes(t *testing.T) {
	t.Parallel()
	n := startTwoNodes(t)

	t.Run("a ban on one node holds on the other", func(t *testing.T) {
		cheat, honest := newUser(t, n.second.URL()), newUser(t, n.second.URL())
		ref := create(t, honest, `{"preset": "moba", "max_spectators": 1}`)
		join(t, honest, ref, stay)
		matches := []*client.Match{enter(t, cheat, `{"preset": "town"}`), join(t, cheat, ref, client.JoinOptions{Spectator: true})}
		serverRPC(t, n.first, "ban", cheat.UserID())
		for _, m := range matches {
			awaitRemoval(t, m, "banned")
		}
		wantStatus(t, cheat, "douki_find", `{"preset": "mmo"}`, http.StatusForbidden, "banned")
		if _, err := cheat.Join(soon(t), ref, stay); err == nil || !strings.Contains(err.Error(), "banned") {
			t.Errorf("a join got %v", err)
		}
		wantStatus(t, cheat, "douki_queue", `{"preset": "moba"}`, http.StatusForbidden, "")
		if !strings.Contains(n.traces(t, cheat), "douki_characters") {
			t.Error("the ban cost them their character")
		}
	})

	t.Run("a deleted account goes from all that is live or stored", func(t *testing.T) {
		goes, stays := newUser(t, n.second.URL()), newUser(t, n.second.URL())
		finish := func(key string) {
			serverRPC(t, n.second, "douki_admin", fmt.Sprintf(`{"action": "end", "key": %q, "result": %q}`, key, base64.StdEncoding.EncodeToString([]byte(goes.UserID()+" lost"))))
		}
		var keys []string
		live := []*client.Match{enter(t, goes, `{"preset": "town"}`)}
		for i := range 4 { // Durable or not, and there at the start or later.
			pair := []*client.Client{goes, stays}
			if i >= 2 {
				slices.Reverse(pair)
			}
			for _, ends := range []bool{true, false} {
				ref := create(t, stays, fmt.Sprintf(openDuel, i%2 == 0))
				for _, user := range pair {
					m := join(t, user, ref, stay)
					if awaitTurn(t, m, m.Welcome().Turn+2); user == goes && !ends {
						live = append(live, m)
					}
				}
				if keys = append(keys, ref.Key); ends {
					finish(ref.Key)
				}
			}
		}
		eventually(t, "all is stored", func() bool { return n.traces(t, goes) == "douki_characters douki_end_calls douki_matches douki_turns" })

		token, err := goes.Token(t.Context())
		check(t, err)
		httpCall(t, http.MethodDelete, n.first.URL()+"/v2/account", "Bearer "+token, "")
		for _, m := range live {
			awaitRemoval(t, m, "")
		}
		eventually(t, "no table has them", func() bool { return n.traces(t, goes) == "" })
		wantStatus(t, goes, "douki_create", `{}`, http.StatusForbidden, "deleted")
		for _, key := range keys {
			_, soFar := serverRPC(t, n.second, "douki_replay", fmt.Sprintf(`{"key": %q, "live": true}`, key))
			finish(key)
			_, whole := serverRPC(t, n.second, "douki_replay", fmt.Sprintf(`{"key": %q}`, key))
			if both := soFar + whole; strings.Contains(both, goes.Username()) || strings.Contains(both, goes.UserID()) || strings.Count(both, stays.Username()) != 2 {
				t.Errorf("the replay is %s, and then %s", soFar, whole)
			}
			_, err := stays.Recording(soon(t), key, "")
			check(t, err)
		}
		if traces := n.traces(t, goes); traces != "" {
			t.Errorf("the matches that went on wrote them to %s", traces)
		}
	})

	t.Run("the share of the disk spans the nodes", func(t *testing.T) {
		hoarder := newUser(t, n.first.URL())
		expectOpsRefused(t, hoarder, "DOUKI_USER_DISK_MB")
		elsewhere := on(t, hoarder, n.second)
		eventually(t, "the other node refuses them", func() bool {
			_, err := elsewhere.Create(soon(t), `{}`)
			return err != nil && strings.Contains(err.Error(), "DOUKI_USER_DISK_MB")
		})
	})

	t.Run("erase tells the truth while a node is frozen", func(t *testing.T) {
		user := newUser(t, n.second.URL())
		m := join(t, user, create(t, user, fmt.Sprintf(openDuel, true)), client.JoinOptions{Silence: patience})
		awaitTurn(t, m, 1)
		erase := fmt.Sprintf(`{"action": "erase", "user_id": %q}`, user.UserID())
		check(t, syscall.Kill(n.second.PID(), syscall.SIGSTOP))
		status, answer := serverRPC(t, n.first, "douki_admin", erase)
		check(t, syscall.Kill(n.second.PID(), syscall.SIGCONT))
		if status != http.StatusServiceUnavailable || !strings.Contains(answer, n.second.URL()+" has not answered") {
			t.Errorf("got %d, %s", status, answer)
		}
		awaitRemoval(t, m, "erased")
		if status, answer := serverRPC(t, n.first, "douki_admin", erase); status != http.StatusOK || n.traces(t, user) != "" {
			t.Errorf("got %d, %s, and they are in %q", status, answer, n.traces(t, user))
		}
	})

	t.Run("erase during a handover leaves a match and a zone that wake", func(t *testing.T) {
		goes, stays := newUser(t, n.second.URL()), newUser(t, n.second.URL(), n.first.URL())
		ref := create(t, stays, fmt.Sprintf(openDuel, true))
		awaitTurn(t, join(t, goes, ref, stay), 1)
		awaitTurn(t, join(t, stays, ref, stay), 5)
		town, err := goes.Find(soon(t), `{"preset": "town", "any_node": true}`)
		check(t, err)
		nextPurse(t, join(t, goes, town, stay))
		var draining sync.WaitGroup
		draining.Go(func() { serverRPC(t, n.second, "douki_admin", `{"action": "drain"}`) })
		status, answer := serverRPC(t, n.first, "douki_admin", fmt.Sprintf(`{"action": "erase", "user_id": %q}`, goes.UserID()))
		if draining.Wait(); status != http.StatusOK || n.traces(t, goes) != "" {
			t.Fatalf("got %d, %s, and they are in %q", status, answer, n.traces(t, goes))
		}
		for _, key := range []string{ref.Key, town.Key} {
			resumed, err := stays.Resume(soon(t), key)
			check(t, err)
			m := join(t, stays, resumed, stay)
			if start := await[*wire.Start](t, m); strings.Contains(start.String(), goes.Username()) {
				t.Errorf("got %v", start)
			}
			if key == ref.Key {
				awaitTurn(t, m, m.Welcome().Turn)
			}
		}
	})
}

// expectOpsRefused has a user send a full op each turn in many matches, until one is refused. It gives those matches.
func expectOpsRefused(t *testing.T, user *client.Client, words string) (matches []*client.Match) {
	const config = `{"preset": "moba", "tick_rate": 60, "min_players": 1, "fill_wait_ms": 0, "lockstep": {"late_turns": 600, "kick_turns": 600}}`
	var refs []client.Ref
	for range 10 {
		refs = append(refs, create(t, user, config))
	}
	for _, ref := range refs {
		m := join(t, user, ref, stay)
		await[*wire.Start](t, m)
		matches = append(matches, m)
	}
	for op := bytes.Repeat([]byte{7}, 1000); ; {
		for _, m := range matches {
			switch event := await[client.Event](t, m).(type) {
			case *wire.Turn:
				_ = m.Send(&wire.Input{Turn: event.Turn + 2, Ops: [][]byte{op}}) // The match may just have ended.
			case *wire.Refusal:
				if strings.Contains(event.Message, words) {
					return matches
				}
			}
		}
	}
}

func TestOneAccountCostsBystandersNothing(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{Env: map[string]string{"DOUKI_NODE_LOG_MB": "8", "DOUKI_MATCHES_PER_USER": "12"}})

	t.Run("its turn logs", func(t *testing.T) {
		hoarder := newUser(t, server.URL())
		matches := expectOpsRefused(t, hoarder, "limit for one user")
		create(t, newUser(t, server.URL()), `{}`)
		eventually(t, "a match of theirs alone ends", func() bool {
			return slices.ContainsFunc(matches, func(m *client.Match) bool {
				end, ended := await[client.Event](t, m).(*wire.End)
				return ended && end.Reason == wire.EndLimit
			})
		})
	})

	t.Run("its catch-ups", func(t *testing.T) {
		user := newUser(t, server.URL())
		ref := create(t, user, `{"preset": "moba", "tick_rate": 60, "min_players": 1, "fill_wait_ms": 0, "lockstep": {"late_turns": 600, "kick_turns": 600}}`)
		m := join(t, user, ref, stay)
		for range 100 {
			check(t, m.Send(&wire.Input{Turn: await[*wire.Turn](t, m).Turn + 2, Ops: [][]byte{make([]byte, 1000)}}))
		}
		serverRPC(t, server, "douki_admin", fmt.Sprintf(`{"action": "end", "key": %q}`, ref.Key))
		var readers sync.WaitGroup
		ctx, stop := context.WithCancel(soon(t))
		defer stop()
		refusals := make([]error, 4)
		for i := range refusals {
			readers.Go(func() {
				defer stop()
				for refusals[i] == nil {
					_, refusals[i] = user.RPC(ctx, "douki_replay", []byte(keyPayload(ref)))
				}
			})
		}
		if readers.Wait(); !strings.Contains(errors.Join(refusals...).Error(), "32 MB at once") {
			t.Errorf("got %v", refusals)
		}
	})

	t.Run("its tickets", func(t *testing.T) {
		user := newUser(t, server.URL())
		for range 12 {
			create(t, user, `{}`)
		}
		wantStatus(t, user, "douki_queue", `{"preset": "moba"}`, http.StatusTooManyRequests, "the limit")
	})

	t.Run("its sockets", func(t *testing.T) {
		ref := create(t, newUser(t, server.URL()), `{"preset": "mmo"}`)
		nodes, err := nakama.NewNodes([]string{server.URL()}, nil, nil)
		check(t, err)
		token, err := newUser(t, server.URL()).Token(t.Context())
		check(t, err)
		var sockets []*nakama.Socket
		for range 1500 {
			socket, err := nodes.Dial(soon(t), server.URL(), "Bearer "+token, noMeter{})
			check(t, err)
			t.Cleanup(socket.Cut)
			sockets = append(sockets, socket)
		}
		if last, err := sockets[len(sockets)-1].Read(); err == nil && !strings.Contains(last.GetError().GetMessage(), "112 sockets") {
			t.Errorf("the last socket got %v", last)
		}
		var bystanders []*client.Client
		for range 20 {
			bystanders = append(bystanders, newUser(t, server.URL()))
		}
		var joining sync.WaitGroup
		request := &rtapi.MatchJoin{Id: &rtapi.MatchJoin_MatchId{MatchId: ref.ID}}
		for i, socket := range sockets {
			joining.Go(func() {
				for range 5 {
					_ = socket.Write(&rtapi.Envelope{Message: &rtapi.Envelope_MatchJoin{MatchJoin: request}}) // Most have been closed.
				}
				if i < len(bystanders) {
					m, err := bystanders[i].Join(soon(t), ref, stay)
					if err != nil {
						t.Errorf("a bystander got %v", err)
						return
					}
					m.Close()
				}
			})
		}
		joining.Wait()
	})
}

type noMeter struct{}

func (noMeter) Sent(int)     {}
func (noMeter) Received(int) {}
