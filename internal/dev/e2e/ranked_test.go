package e2e

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/douki/douki/client"
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/internal/rating"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func openDatabase(t *testing.T, server *devserver.Server) *sql.DB {
	db, err := sql.Open("pgx", server.DatabaseURL())
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func queryOne[T any](t *testing.T, db *sql.DB, query string) (value T) {
	t.Helper()
	check(t, db.QueryRowContext(soon(t), query).Scan(&value))
	return value
}

func TestMakeRanked(t *testing.T) {
	t.Parallel()
	printed := mustRun(t, userCommand(checkoutRoot, "make", "ranked"))
	if strings.Count(printed, "duel: finished") != 4 || strings.Count(printed, " after 1\n") != 4 {
		t.Fatalf("the bots printed:\n%s", printed)
	}
}

const rankedPresets = `
duel: {preset: moba, tick_rate: 30, min_players: 2, max_players: 2, teams: 2, referee: duel, rating: duels, leaderboard: true,
  result: {absent_sec: 1, referee_sec: 5}}
trios: {preset: duel, min_players: 6, max_players: 6, rating: trios, rematch: false}
`

// arena is two nodes with rated presets, whose end calls go to a web service.
type arena struct {
	nodes   [2]*devserver.Server
	endings sync.Map
}

func startArena(t *testing.T) *arena {
	a := new(arena)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var ending game.Ending
		if json.NewDecoder(r.Body).Decode(&ending) == nil {
			a.endings.Store(ending.Key, ending)
		}
	}))
	t.Cleanup(service.Close)
	presets := filepath.Join(t.TempDir(), "presets.yml")
	check(t, os.WriteFile(presets, []byte(rankedPresets), 0o644))
	options := devserver.Options{Env: map[string]string{"DOUKI_PRESETS": presets, "DOUKI_ON_END": service.URL, "DOUKI_ON_END_SECRET": "a secret"}}
	a.nodes[0] = startServer(t, options)
	options.DatabaseURL = a.nodes[0].DatabaseURL()
	a.nodes[1] = startServer(t, options)
	return a
}

func (a *arena) server(first int) client.Server {
	return client.Server{Addresses: []string{a.nodes[first%2].URL(), a.nodes[1-first%2].URL()}}
}

// users take turns in which node they ask first.
func (a *arena) users(t *testing.T, count int) (users []*client.Client) {
	for i := range count {
		user, err := client.Authenticate(soon(t), a.server(i), rand.Text())
		check(t, err)
		users = append(users, user)
	}
	return users
}

func (a *arena) referee(t *testing.T, version string) {
	worker := client.Worker{
		Server: a.server(0), HTTPKey: "defaulthttpkey", Name: "duel", Version: version,
		NewReferee: func(start *wire.Start, _ string) smooth.Referee { return toy.NewDuel(start) },
	}
	go func() { _ = worker.Run(t.Context()) }()
}

func (a *arena) admin(t *testing.T, payload string, args ...any) (status int, body string) {
	return httpCall(t, http.MethodPost, a.nodes[1].URL()+"/v2/rpc/douki_admin?unwrap&http_key=defaulthttpkey", "", fmt.Sprintf(payload, args...))
}

func (a *arena) ending(t *testing.T, key string) game.Ending {
	eventually(t, "the end call", func() bool { _, made := a.endings.Load(key); return made })
	ending, _ := a.endings.Load(key)
	return ending.(game.Ending)
}

func meet(t *testing.T, ticket client.Ticket, users ...*client.Client) client.Ref {
	t.Helper()
	tickets := map[*client.Client]client.Ticket{}
	for _, user := range users {
		tickets[user] = ticket
	}
	refs := slices.Collect(maps.Keys(queueAll(t, tickets)))
	if len(refs) != 1 {
		t.Fatalf("they got %v", refs)
	}
	return refs[0]
}

func startAll(t *testing.T, ref client.Ref, users ...*client.Client) (matches []*client.Match) {
	for _, user := range users {
		matches = append(matches, join(t, user, ref, client.JoinOptions{}))
	}
	await[*wire.Turn](t, matches[0])
	return matches
}

// sendOps returns once the ops are in a turn.
func sendOps(t *testing.T, m *client.Match, ops ...string) {
	input := new(wire.Input)
	for _, op := range ops {
		input.Ops = append(input.Ops, []byte(op))
	}
	for turn := await[*wire.Turn](t, m); !toy.Has(turn, ops[0]); turn = await[*wire.Turn](t, m) {
		input.Turn = turn.Turn + 2
		check(t, m.Send(input))
	}
}

func wantRatings(t *testing.T, ladder string, users []*client.Client, want string) {
	t.Helper()
	var got []string
	for _, user := range users {
		r, err := user.Rating(soon(t), ladder)
		check(t, err)
		got = append(got, fmt.Sprintf("%.2f/%.2f after %d", r.Mu, r.Sigma, r.Matches))
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the ratings are %q, want %q", got, want)
	}
}

const (
	wonAndLost = "27.64/8.07 after 1, 22.36/8.07 after 1"
	unrated    = "25.00/8.33 after 0, 25.00/8.33 after 0"
)

func TestRankedPlayOnTwoNodes(t *testing.T) {
	t.Parallel()
	a := startArena(t)
	// Each part has a version of its own, and so a queue and a referee of its own.
	part := func(name string, test func(t *testing.T, duel client.Ticket, users []*client.Client)) func(*testing.T) {
		return func(t *testing.T) { test(t, client.Ticket{Preset: "duel", Version: name}, a.users(t, 2)) }
	}
	var parts sync.WaitGroup
	run := func(name string, test func(*testing.T, client.Ticket, []*client.Client)) {
		parts.Go(func() { t.Run(name, part(name, test)) })
	}

	run("a referee rates, and an operator voids", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		a.referee(t, duel.Version)
		ref := meet(t, duel, users...)
		matches := startAll(t, ref, users...)
		sendOps(t, matches[0], toy.Finish)
		end, winner := await[*wire.End](t, matches[1]), matches[0].Welcome().Slot
		if len(end.Ratings) != 2 || end.Places[winner-1] != 1 || math.Abs(end.Ratings[winner-1].MuChange-2.635) > 0.001 {
			t.Fatalf("End is %v", end)
		}
		if told := a.ending(t, ref.Key); len(told.Ratings) != 2 || told.Ratings[0].Mu != end.Ratings[0].Mu || told.Origin != "matchmaker" {
			t.Errorf("the end call has %+v", told)
		}
		wantRatings(t, "duels", users, wonAndLost)
		if recording, err := users[0].Recording(soon(t), ref.Key, ""); err != nil || len(recording.End.Ratings) != 2 {
			t.Errorf("the replay has %v, %v", recording, err)
		}
		db := openDatabase(t, a.nodes[0])
		score := "SELECT coalesce(max(score), 0) FROM leaderboard_record WHERE owner_id = '" + users[0].UserID() + "'"
		eventually(t, "the leaderboard has the winner", func() bool { return queryOne[int](t, db, score) == 1138 })

		again, err := users[1].Rematch(soon(t), ref.Key)
		check(t, err)
		offered := join(t, users[1], again, client.JoinOptions{})
		if by, err := users[0].RematchOffer(soon(t), ref.Key); err != nil || by != users[1].UserID() {
			t.Errorf("the offer is by %q: %v", by, err)
		}
		check(t, users[0].DeclineRematch(soon(t), ref.Key))
		if end, told := await[*wire.End](t, offered), a.ending(t, again.Key); end.Reason != wire.EndCancelled || told.RematchOf != ref.Key || told.Rating != "" {
			t.Errorf("the rematch ended with %v, and %+v", end, told)
		}

		for range 2 {
			if status, body := a.admin(t, `{"action": "void", "key": %q}`, ref.Key); status != http.StatusOK {
				t.Fatal(body)
			}
			wantRatings(t, "duels", users, unrated)
		}
		if left := queryOne[int](t, db, score); left != 0 {
			t.Errorf("the leaderboard still has %d", left)
		}
	})

	run("a leaver forfeits", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		a.referee(t, duel.Version)
		ref := meet(t, duel, users...)
		matches := startAll(t, ref, users...)
		matches[1].Close()
		if await[*wire.End](t, matches[0]); a.ending(t, ref.Key).DecidedBy != "forfeit" {
			t.Errorf("the end call has %+v", a.ending(t, ref.Key))
		}
		wantRatings(t, "duels", users, wonAndLost)
	})

	run("a winner who leaves is judged from the replay", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		matches := startAll(t, meet(t, duel, users...), users...)
		sendOps(t, matches[0], toy.Finish)
		check(t, matches[0].Quit())
		check(t, matches[1].Send(&wire.Result{Data: []byte("I won"), Places: []uint32{1, 1}}))
		if end := await[*wire.End](t, matches[1]); end.Reason != wire.EndUnjudged {
			t.Fatalf("End is %v", end)
		}
		wantRatings(t, "duels", users, unrated)
		a.referee(t, duel.Version)
		eventually(t, "it is rated", func() bool { r, _ := users[0].Rating(soon(t), "duels"); return r.Matches > 0 })
		wantRatings(t, "duels", users, wonAndLost)
		if recording, err := users[0].Recording(soon(t), matches[1].Welcome().Key, ""); err != nil || recording.End.Reason != wire.EndFinished {
			t.Errorf("the replay has %v, %v", recording, err)
		}
	})

	run("places that do not fit", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		a.referee(t, duel.Version)
		ref := meet(t, duel, users...)
		matches := startAll(t, ref, users...)
		sendOps(t, matches[0], toy.Finish, toy.Misplace)
		eventually(t, "the referee is refused", func() bool { return strings.Contains(a.nodes[0].Log()+a.nodes[1].Log(), "places: 3 are given") })
		for _, places := range []string{"[1]", "[0, 1]", "[1, 3]", "[1, 1]"} {
			status, body := a.admin(t, `{"action": "end", "key": %q, "result": "", "places": %s}`, ref.Key, places)
			if fits := places == "[1, 1]"; fits != (status == http.StatusOK) || !fits && !strings.Contains(body, "places: ") {
				t.Errorf("%s: %d %s", places, status, body)
			}
		}
		await[*wire.End](t, matches[0])
		wantRatings(t, "duels", users, "25.00/8.07 after 1, 25.00/8.07 after 1")
	})

	run("a dodger waits, and the other keeps their place", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		ref := meet(t, duel, users...)
		if same, err := users[1].Queue(soon(t), duel); err != nil || same != ref {
			t.Errorf("a second call got %v, %v", same, err)
		}
		since := "SELECT since FROM douki_tickets WHERE user_id = '" + users[0].UserID() + "'"
		db := openDatabase(t, a.nodes[0])
		before := queryOne[time.Time](t, db, since)
		dodger := join(t, users[1], ref, client.JoinOptions{})
		check(t, dodger.Quit())
		a.ending(t, ref.Key)
		eventually(t, "the cooldown", func() bool { return queryOne[int](t, db, "SELECT count(*) FROM douki_dodges") == 1 })
		wantStatus(t, users[1], "douki_queue", `{"preset": "duel"}`, http.StatusTooManyRequests, "cooldown")
		meet(t, duel, users[0], a.users(t, 1)[0])
		if after := queryOne[time.Time](t, db, since); after.Sub(before) > time.Second {
			t.Errorf("the ticket dated from %v, and now from %v", before, after)
		}
	})

	run("matches that end together are rated one after another", func(t *testing.T, _ client.Ticket, users []*client.Client) {
		var keys []string
		want := [][]rating.Rating{{rating.Initial}, {rating.Initial}}
		for i := range 6 {
			var ref client.Ref
			_, made := httpCall(t, http.MethodPost, a.nodes[i%2].URL()+"/v2/rpc/douki_create?unwrap&http_key=defaulthttpkey", "",
				fmt.Sprintf(`{"preset": "duel", "rating": "rush", "seats": [{"user_id": %q}, {"user_id": %q}]}`, users[0].UserID(), users[1].UserID()))
			check(t, json.Unmarshal([]byte(made), &ref))
			startAll(t, ref, users...)
			keys, want = append(keys, ref.Key), rating.Rate([]rating.Team{{Players: want[0], Place: 1}, {Players: want[1], Place: 2}})
		}
		var ending sync.WaitGroup
		for _, key := range keys {
			ending.Go(func() { a.admin(t, `{"action": "end", "key": %q, "result": "", "places": [1, 2]}`, key) })
		}
		ending.Wait()
		for _, key := range keys {
			a.ending(t, key)
		}
		wantRatings(t, "rush", users, fmt.Sprintf("%.2f/%.2f after 6, %.2f/%.2f after 6", want[0][0].Mu, want[0][0].Sigma, want[1][0].Mu, want[1][0].Sigma))
	})

	run("parties", func(t *testing.T, duel client.Ticket, _ []*client.Client) {
		users, trios := a.users(t, 6), client.Ticket{Preset: "trios", Version: duel.Version}
		wantStatus(t, users[0], "douki_queue", `{"preset": "trios", "party_size": 4}`, http.StatusBadRequest, "4 fits no team")
		wantStatus(t, users[0], "douki_queue", `{"preset": "trios", "query": "+properties.friend:me"}`, http.StatusBadRequest, "is rated")
		wantStatus(t, users[0], "douki_queue", `{"preset": "trios", "region": "ours"}`, http.StatusBadRequest, "DOUKI_REGIONS")
		tickets := map[*client.Client]client.Ticket{users[4]: trios, users[5]: trios}
		for i := 0; i < 4; i += 2 {
			leader, guest := trios, trios
			leader.PartySize, leader.Invite = 2, func(code string) {
				guest.PartyCode = code
				go func() { _, _ = users[i+1].Queue(t.Context(), guest) }()
			}
			tickets[users[i]] = leader
		}
		ref := slices.Collect(maps.Keys(queueAll(t, tickets)))[0]
		matches := startAll(t, ref, users...)
		for _, places := range []string{"[1, 2, 1, 2, 1, 2]", "[1, 1, 1, 2, 2, 2]"} {
			a.admin(t, `{"action": "end", "key": %q, "result": "", "places": %s}`, ref.Key, places)
		}
		end := await[*wire.End](t, matches[0])
		placeOf := func(i int) uint32 { return end.Places[matches[i].Welcome().Slot-1] }
		if end.Places[1] != 1 || placeOf(0) != placeOf(1) || placeOf(2) != placeOf(3) || placeOf(0) == placeOf(2) {
			t.Errorf("End is %v", end)
		}
		wantStatus(t, users[0], "douki_rematch", fmt.Sprintf(`{"key": %q}`, ref.Key), http.StatusBadRequest, "has it off")

		ranks := func(entries []client.Rating, err error) (ranks []int) {
			check(t, err)
			for _, e := range entries {
				ranks = append(ranks, e.Rank)
			}
			return ranks
		}
		top, err := users[1].Top(soon(t), "trios", 10)
		if got := ranks(top, err); !slices.Equal(got, []int{1, 1, 1, 4, 4, 4}) {
			t.Fatalf("the top has %v", got)
		}
		for i, e := range top {
			user := users[slices.IndexFunc(users, func(u *client.Client) bool { return u.UserID() == e.UserID })]
			if around, err := user.Around(soon(t), "trios", 1); err != nil || !slices.Equal(around, top[max(0, i-1):min(6, i+2)]) {
				t.Errorf("around entry %d are %v, %v", i, around, err)
			}
		}
		db := openDatabase(t, a.nodes[0])
		queryOne[string](t, db, "UPDATE users SET disable_time = now() WHERE id = '"+top[0].UserID+"' RETURNING username")
		queryOne[string](t, db, "DELETE FROM users WHERE id = '"+top[1].UserID+"' RETURNING username")
		if got := ranks(a.users(t, 1)[0].Top(soon(t), "trios", 10)); !slices.Equal(got, []int{1, 2, 2, 2}) {
			t.Errorf("without two accounts the top has %v", got)
		}
		if rows := queryOne[int](t, db, strings.ReplaceAll("SELECT (SELECT count(*) FROM douki_ratings WHERE user_id = ID) + "+
			"(SELECT count(*) FROM douki_tickets WHERE user_id = ID)", "ID", "'"+top[1].UserID+"'")); rows != 0 {
			t.Errorf("a deleted account has %d rows", rows)
		}
	})
	parts.Wait()

	t.Run("two tabs wait through a node's death", part("tabs", func(t *testing.T, duel client.Ticket, users []*client.Client) {
		refs, waiting := make(chan client.Ref, 2), make(chan int, 100)
		tab := duel
		tab.OnWaiting = func(_ time.Duration, count int) { waiting <- count }
		for range 2 {
			go func() { ref, _ := users[1].Queue(soon(t), tab); refs <- ref }()
			if count := <-waiting; count != 1 {
				t.Errorf("%d wait", count)
			}
		}
		a.nodes[1].Kill()
		if ref := meet(t, duel, users[0]); [2]client.Ref{<-refs, <-refs} != [2]client.Ref{ref, ref} {
			t.Errorf("the tabs did not get %v", ref)
		}
	}))
}

func TestTheQueueDoesNotBypassATicketHook(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	check(t, os.Mkdir(filepath.Join(data, "modules"), 0o755))
	const hook = `require("nakama").register_rt_before(function() return nil end, "MatchmakerAdd")`
	check(t, os.WriteFile(filepath.Join(data, "modules/tickets.lua"), []byte(hook), 0o644))
	server := startServer(t, devserver.Options{Data: data})
	wantStatus(t, newUser(t, server.URL()), "douki_queue", `{"preset": "moba"}`, http.StatusBadRequest, "tickets.lua")
}
