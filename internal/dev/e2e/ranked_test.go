package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/douki/douki/client"
	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/ranked"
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

// wantOneDuelEach allows for a draw.
func wantOneDuelEach(t *testing.T, printed string) {
	t.Helper()
	if strings.Count(printed, "duel: finished") != 4 || len(regexp.MustCompile(`has won [01]\n`).FindAllString(printed, -1)) != 4 {
		t.Fatalf("the bots printed:\n%s", printed)
	}
}

func TestMakeRanked(t *testing.T) {
	t.Parallel()
	wantOneDuelEach(t, mustRun(t, userCommand(checkoutRoot, "make", "ranked")))
}

func TestTheRankedPagesCommandsServeALeaderboardWithRanks(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(checkoutRoot, "docs/ranked.md"))
	check(t, err)
	data, port := t.TempDir(), devserver.FreePort()
	check(t, os.Chmod(filepath.Dir(data), 0o755))
	command := func(start string) string {
		line := regexp.MustCompile("(?m)^" + start + " .*$").Find(page)
		return strings.NewReplacer("../../.data/ranked", data, ".data/ranked", data).Replace(string(line))
	}
	mustRun(t, userCommand(filepath.Join(checkoutRoot, "client/js"), "sh", "-ec", command("npx esbuild")))
	api := fmt.Sprintf("http://127.0.0.1:%d", port)
	run := startMakeRun(t, append(strings.Fields(command("make run"))[2:], "PORT="+strconv.Itoa(port))...)
	run.awaitAPI(t, api)
	worker, err := nodejs.Command(t.Context(), t.TempDir(), "examples/ranked/worker.ts", api)
	check(t, err)
	startJob(t, worker)
	bots, err := nodejs.Command(t.Context(), t.TempDir(), "examples/ranked/bots.ts", "127.0.0.1", strconv.Itoa(port))
	check(t, err)
	wantOneDuelEach(t, mustRun(t, bots))

	user := newUser(t, api)
	token, err := user.Token(soon(t))
	check(t, err)
	if _, board := httpCall(t, http.MethodGet, api+"/v2/leaderboard/wins?limit=4", "Bearer "+token, ""); !strings.Contains(board, `"rank":"4"`) {
		t.Errorf("the leaderboard is %s", board)
	}
	wantStatus(t, user, "douki_create", `{"preset": "moba"}`, http.StatusForbidden, "presets of its own")
}

func TestTheRankedExampleCountsEachDuelOnceThroughACrash(t *testing.T) {
	t.Parallel()
	options, err := ranked.ServerOptions(t.Context(), t.TempDir())
	check(t, err)
	server := startServer(t, options)
	db := openDatabase(t, server)
	worker, err := ranked.Worker(t.Context(), t.TempDir(), server)
	check(t, err)
	startJob(t, worker)

	t.Log("the server dies after the duels have ended, with their calls half made")
	lock, err := db.BeginTx(t.Context(), nil)
	check(t, err)
	_, err = lock.Exec("LOCK leaderboard_record IN EXCLUSIVE MODE")
	check(t, err)
	command, err := ranked.Bots(t.Context(), t.TempDir(), server)
	check(t, err)
	bots := startJob(t, command)
	eventually(t, "both duels end", func() bool {
		return bots.ended() || strings.Count(bots.printed(), "duel:") == 4 && queryOne[int](t, db, "SELECT count(*) FROM storage WHERE collection = 'duels'") > 0
	})
	server.Kill()
	queryOne[int](t, db, "SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity WHERE wait_event_type = 'Lock'")
	check(t, lock.Rollback())
	if records := queryOne[int](t, db, "SELECT count(*) FROM leaderboard_record"); records != 0 {
		t.Fatalf("%d records were written before the crash", records)
	}
	check(t, server.Restart(soon(t)))
	wantOneDuelEach(t, nodeOutput(t, bots))
	decided := queryOne[int](t, db, "SELECT count(*) FROM storage WHERE collection = 'duels' AND value->>'winner' <> '0'")
	if wins := queryOne[int](t, db, "SELECT sum(score) FROM leaderboard_record"); wins != decided {
		t.Errorf("%d wins from %d duels with a winner", wins, decided)
	}

	if versioned := queryOne[int](t, db, `SELECT count(*) FROM douki_matches WHERE label LIKE '%"version":"1"%'`); versioned != 2 {
		t.Errorf("%d labels have the tickets' version", versioned)
	}
	if duels := queryOne[int](t, db, "SELECT sum((value->>'duels')::int) FROM storage WHERE collection = 'standings'"); duels != 4 {
		t.Errorf("four players have %d duels between them", duels)
	}

	t.Log("a player can neither report a duel, nor make one, nor choose whom to meet")
	cheat := newUser(t, server.URL())
	forged, err := json.Marshal(game.Ending{
		Key: "forged", Preset: "duel", Origin: "matchmaker", Reason: "finished", Result: []byte("1"),
		Players: []game.Participant{{Slot: 1, UserID: cheat.UserID()}},
	})
	check(t, err)
	wantStatus(t, cheat, "duel_ended", string(forged), http.StatusForbidden, "only the server")
	wantStatus(t, cheat, "douki_create", `{"preset": "duel"}`, http.StatusForbidden, "closed")
	if _, err := cheat.Queue(soon(t), client.Ticket{Preset: "duel", Version: "secret", MinPlayers: 2, MaxPlayers: 2}); !strings.Contains(fmt.Sprint(err), "update the game") {
		t.Errorf("a queue of their own gave %v", err)
	}
	picky := client.Ticket{Preset: "duel", Version: "1", MinPlayers: 2, MaxPlayers: 2, Query: "+properties.friend:me"}
	if refs := queueAll(t, map[*client.Client]client.Ticket{cheat: picky, newUser(t, server.URL()): picky}); len(refs) != 1 {
		t.Errorf("their queries counted: %v", refs)
	}
}
