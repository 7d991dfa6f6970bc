package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// device is a phone. Each launch of its app is a client that knows nothing of the last.
type device string

func (d device) launch(t *testing.T, server *devserver.Server) *client.Client {
	t.Helper()
	user, err := client.Authenticate(soon(t), client.Server{Addresses: []string{server.URL()}}, string(d))
	check(t, err)
	return user
}

func (d device) rejoins(t *testing.T, server *devserver.Server, key string) *client.Match {
	t.Helper()
	match, err := d.launch(t, server).Rejoin(soon(t), client.JoinOptions{})
	check(t, err)
	t.Cleanup(match.Close)
	if got := match.Welcome(); got.Key != key || got.Slot == 0 {
		t.Fatalf("got %v, not a seat in %s", got, key)
	}
	return match
}

func (d device) hasNoMatch(t *testing.T, server *devserver.Server) {
	t.Helper()
	if _, err := d.launch(t, server).Rejoin(soon(t), client.JoinOptions{}); !errors.Is(err, client.ErrNoMatch) {
		t.Fatalf("got %v", err)
	}
}

// play starts a match alone, and leaves without a word.
func (d device) play(t *testing.T, server *devserver.Server, config string) client.Ref {
	t.Helper()
	user := d.launch(t, server)
	ref := create(t, user, config)
	match := join(t, user, ref, client.JoinOptions{})
	await[*wire.Start](t, match)
	match.Close()
	return ref
}

// quits returns once the match's loop has taken that in.
func (d device) quits(t *testing.T, server *devserver.Server, match *client.Match) {
	t.Helper()
	check(t, match.Quit())
	user := d.launch(t, server)
	eventually(t, "the seat is given up", func() bool {
		reply, err := user.RPC(soon(t), "douki_rejoin", nil)
		return err == nil && !strings.Contains(string(reply), match.Welcome().Key)
	})
}

func TestRejoiningAndWatchingFromGoTypeScriptAndCSharp(t *testing.T) {
	t.Parallel()
	first, second := goldNodes(t)
	t.Run("rejoin", func(t *testing.T) { rejoinOnAnotherNode(t, first, second) })
	t.Run("watch", func(t *testing.T) { watchFromAnotherNode(t, first, second) })
	t.Run("TypeScript", func(t *testing.T) {
		nodeOutput(t, startJob(t, nodeCommand(t, "test/e2e/rejoin.ts", strconv.Itoa(first.Port()), strconv.Itoa(second.Port()))))
	})
	t.Run("CSharp", func(t *testing.T) {
		finishCSharp(t, startCSharp(t, "Rejoining", first.URL(), second.URL()))
	})

	t.Log("the node dies with a durable match, a plain one, and a character's zone")
	const durable = `{"preset": "moba", "min_players": 1, "fill_wait_ms": 0, "max_spectators": 1, "late_join": true, "durable": true}`
	keeper, quitter, loser, hero := device(rand.Text()), device(rand.Text()), device(rand.Text()), device(rand.Text())
	kept := keeper.play(t, first, durable)
	quitter.quits(t, second, join(t, quitter.launch(t, first), kept, client.JoinOptions{}))
	loser.play(t, first, `{"preset": "rts", "min_players": 1}`)
	town := enter(t, hero.launch(t, first), `{"preset": "town"}`)
	nextPurse(t, town)
	town.Close()
	first.Kill()

	loser.hasNoMatch(t, second)
	quitter.hasNoMatch(t, second)
	if _, err := loser.launch(t, second).Watch(soon(t), kept.Key, client.JoinOptions{}); !errors.Is(err, client.ErrGone) {
		t.Errorf("a quitter or a spectator woke the match: %v", err)
	}
	await[*wire.Turn](t, keeper.rejoins(t, second, kept.Key))
	town = hero.rejoins(t, second, town.Welcome().Key)
	nextPurse(t, town)

	t.Log("a seat in a match comes before the zone, though that is running")
	town.Close()
	duel := hero.play(t, second, durable)
	hero.quits(t, second, hero.rejoins(t, second, duel.Key))
	hero.rejoins(t, second, town.Welcome().Key)
}

func rejoinOnAnotherNode(t *testing.T, first, second *devserver.Server) {
	phone := device(rand.Text())
	phone.hasNoMatch(t, second)
	world := phone.play(t, first, `{"preset": "mmo"}`)
	turns := phone.play(t, first, `{"preset": "moba", "min_players": 1, "max_players": 1}`)
	match := phone.rejoins(t, second, turns.Key)
	if turn := await[*wire.Turn](t, match); turn.Turn != 1 {
		t.Errorf("the first turn is %d", turn.Turn)
	}
	phone.quits(t, second, match)
	phone.quits(t, second, phone.rejoins(t, first, world.Key))
	phone.hasNoMatch(t, second)
	if status, body := serverRPC(t, first, "douki_rejoin", `{}`); status != http.StatusBadRequest || !strings.Contains(body, "session") {
		t.Errorf("the server's own call got %d %s", status, body)
	}
}

func watchFromAnotherNode(t *testing.T, first, second *devserver.Server) {
	player, fan, friend := newUser(t, first.URL()), newUser(t, second.URL()), newUser(t, second.URL())
	open := func(more string) client.Ref {
		ref := create(t, player, `{"preset": "moba", "min_players": 1, "max_players": 2, "fill_wait_ms": 0, `+more+`}`)
		await[*wire.Start](t, join(t, player, ref, client.JoinOptions{}))
		return ref
	}
	private := open(fmt.Sprintf(`"max_spectators": 5, "private": true, "invited": [%q, %q]`, player.UserID(), friend.UserID()))
	shut := open(`"max_spectators": 0`)
	create(t, player, `{"preset": "moba", "max_spectators": 5}`) // A lobby.
	watched, small := open(`"max_spectators": 5, "tags": {"map": "<île>"}`), open(`"max_spectators": 2`)
	lists := func(want ...string) (list []client.PublicMatch) {
		eventually(t, fmt.Sprint("the list is ", want), func() bool {
			_, body := serverRPC(t, second, "douki_public", `{"preset": " MOBA "}`)
			var reply struct{ Matches []client.PublicMatch }
			check(t, json.Unmarshal([]byte(body), &reply))
			return slices.EqualFunc(reply.Matches, want, func(m client.PublicMatch, key string) bool { return m.Key == key })
		})
		list, err := fan.PublicMatches(soon(t), "moba")
		check(t, err)
		return list
	}
	watch := func(user *client.Client, key string) {
		match, err := user.Watch(soon(t), key, client.JoinOptions{})
		check(t, err)
		t.Cleanup(match.Close)
		if await[*wire.Turn](t, match); match.Welcome().Slot != 0 {
			t.Errorf("a spectator got %v", match.Welcome())
		}
	}
	lists(small.Key, watched.Key)
	watch(fan, strings.ToUpper(watched.Key))
	if top := lists(watched.Key, small.Key)[0]; top.Players != 1 || top.Spectators != 1 || top.Tags["map"] != "<île>" || top.CreatedAt.IsZero() {
		t.Errorf("got %+v", top)
	}
	watch(fan, small.Key)
	watch(friend, small.Key)
	lists(watched.Key)

	watch(friend, private.Key)
	_, hidden := fan.Watch(soon(t), private.Key, client.JoinOptions{})
	if _, unknown := fan.Watch(soon(t), rand.Text(), client.JoinOptions{}); !errors.Is(hidden, client.ErrGone) || hidden.Error() != unknown.Error() {
		t.Errorf("a private match gives %v, and an unknown one %v", hidden, unknown)
	}
	wantStatus(t, fan, "douki_watch", `{"key": "`+shut.Key+`"}`, http.StatusForbidden, "max_spectators")
	wantStatus(t, fan, "douki_watch", `{}`, http.StatusBadRequest, "key: missing")
}

func TestALiveClientTakesAFreshSession(t *testing.T) {
	t.Parallel()
	server, phone := sharedServer(t), device(rand.Text())
	token := func() string {
		token, err := phone.launch(t, server).Token(soon(t))
		check(t, err)
		return token
	}
	old := token()
	user, err := client.FromToken(client.Server{Addresses: []string{server.URL()}}, old, "")
	check(t, err)
	match := join(t, user, create(t, user, `{"preset": "mmo"}`), client.JoinOptions{})
	await[*wire.Start](t, match)
	httpCall(t, http.MethodPost, server.URL()+"/v2/session/logout", "Bearer "+old, `{"token": "`+old+`"}`)
	wantStatus(t, user, "douki_matches", `{}`, http.StatusUnauthorized, "")

	for bad, want := range map[string]string{"nonsense": "not a Nakama session", signInElsewhere(t, server.URL()).Token: "make a new client"} {
		if err := user.SetSession(bad, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(t, user.SetSession(token()+"\r\n", ""))
	match.Drop()
	_ = awaitStatus(t, match, client.Reconnecting)
	_ = awaitStatus(t, match, client.Connected)
	ticket := client.Ticket{Preset: "rts", Version: "fresh-session", MinPlayers: 2, MaxPlayers: 2}
	queueAll(t, map[*client.Client]client.Ticket{user: ticket, newUser(t, server.URL()): ticket})
}
