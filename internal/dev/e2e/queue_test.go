package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// queueAll waits for every ticket, and gives the users of each match that was made.
func queueAll(t *testing.T, tickets map[*client.Client]client.Ticket) map[client.Ref][]*client.Client {
	t.Helper()
	matches := map[client.Ref][]*client.Client{}
	var mu sync.Mutex
	var queueing sync.WaitGroup
	for user, ticket := range tickets {
		queueing.Go(func() {
			ref, err := user.Queue(soon(t), ticket)
			if err != nil {
				t.Error(err)
			}
			mu.Lock()
			defer mu.Unlock()
			matches[ref] = append(matches[ref], user)
		})
	}
	if queueing.Wait(); t.Failed() {
		t.FailNow()
	}
	return matches
}

func startTeamServer(t *testing.T) *devserver.Server {
	presets := filepath.Join(t.TempDir(), "presets.yml")
	check(t, os.WriteFile(presets, []byte("doubles: {preset: moba, teams: 2, min_players: 4, max_players: 4, wait_ready: true}"), 0o644))
	return startServer(t, devserver.Options{Env: map[string]string{"DOUKI_PRESETS": presets, "DOUKI_CLIENT_PRESETS": "none"}})
}

func TestFromTheQueueToARematch(t *testing.T) {
	t.Parallel()
	server := startTeamServer(t)
	t.Run("in TypeScript", func(t *testing.T) { nodeOutput(t, startScenario(t, server, "doubles")) })

	ticket := func(skill float64) client.Ticket {
		return client.Ticket{Preset: "doubles", Version: "1.0 (beta)", MinPlayers: 4, MaxPlayers: 4, Numbers: map[string]float64{"skill": skill}}
	}
	users := []*client.Client{newUser(t, server.URL()), newUser(t, server.URL()), newUser(t, server.URL()), newUser(t, server.URL())}
	var invites atomic.Int32
	leader, joined := ticket(9), make(chan error, 1)
	leader.PartySize, leader.Invite = 2, func(code string) {
		invites.Add(1)
		go func() {
			_, err := users[1].Queue(soon(t), client.Ticket{Preset: leader.Preset, Version: leader.Version, PartyCode: code})
			joined <- err
		}()
	}
	made := queueAll(t, map[*client.Client]client.Ticket{users[0]: leader, users[2]: ticket(1), users[3]: ticket(2)})
	if check(t, <-joined); invites.Load() != 1 {
		t.Errorf("Invite was called %d times", invites.Load())
	}
	ref := slices.Collect(maps.Keys(made))[0]

	play := func(ref client.Ref) (key string, teamOf map[string]uint32) {
		var matches []*client.Match
		for _, user := range users {
			match := join(t, user, ref, client.JoinOptions{})
			check(t, match.Send(&wire.Pick{Data: []byte("<b>" + user.UserID())}))
			check(t, match.Send(new(wire.Ready)))
			matches = append(matches, match)
		}
		teamOf = map[string]uint32{}
		for _, who := range await[*wire.Start](t, matches[0]).Players {
			if teamOf[who.UserId] = who.Team; string(who.Pick) != "<b>"+who.UserId {
				t.Errorf("Start has %v", who)
			}
		}
		quitter := matches[3].Welcome().Slot
		check(t, matches[3].Quit())
		eventually(t, "a turn has the quitter", func() bool { return slices.Contains(await[*wire.Turn](t, matches[0]).Quit, quitter) })
		for _, match := range matches[:3] {
			check(t, match.Send(&wire.Result{Data: []byte("1")}))
		}
		await[*wire.End](t, matches[0])
		return matches[0].Welcome().Key, teamOf
	}
	key, teamOf := play(ref)
	if a, b, c := teamOf[users[0].UserID()], teamOf[users[1].UserID()], teamOf[users[2].UserID()]; a == 0 || a != b || a == c {
		t.Errorf("the party was split: %v", teamOf)
	}

	again, err := users[0].Rematch(soon(t), key)
	check(t, err)
	if same, err := users[2].Rematch(soon(t), key); err != nil || same != again {
		t.Fatalf("got %v and %v: %v", again, same, err)
	}
	if _, teams := play(again); !maps.Equal(teams, teamOf) {
		t.Errorf("the rematch has the teams %v", teams)
	}
	var listed []string
	for listing, err := range users[1].Matches(soon(t)) {
		check(t, err)
		listed = append(listed, listing.Key+" "+listing.Reason)
	}
	if want := []string{again.Key + " finished", key + " finished"}; !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}

	token, err := users[0].Share(soon(t), key)
	check(t, err)
	stranger := newUser(t, server.URL())
	if recording, err := stranger.Recording(soon(t), key, token); err != nil || recording.Start.Players[0].Team == 0 {
		t.Errorf("got %v, %v", recording, err)
	}
	if _, err := stranger.Recording(soon(t), again.Key, token); !strings.Contains(fmt.Sprint(err), "404") {
		t.Errorf("the token opened another replay: %v", err)
	}
}

func TestTwoVersionsOfAGameNeverMeet(t *testing.T) {
	t.Parallel()
	url, tickets := sharedServer(t).URL(), map[*client.Client]client.Ticket{}
	for _, version := range slices.Repeat([]string{rand.Text(), rand.Text()}, 2) {
		tickets[newUser(t, url)] = client.Ticket{Preset: "rts", Version: version, MinPlayers: 2, MaxPlayers: 4}
	}
	for _, users := range queueAll(t, tickets) {
		if len(users) != 2 || tickets[users[0]].Version != tickets[users[1]].Version {
			t.Errorf("%d users met", len(users))
		}
	}
}
