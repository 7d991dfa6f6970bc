package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

func awaitHero(t *testing.T, m *client.Match, holds func(generated.Hero) bool) {
	t.Helper()
	for ctx := soon(t); ; {
		update, err := client.Await[*wire.World](ctx, m)
		check(t, err)
		var hero generated.Hero
		if check(t, hero.Decode(update.PrivateState)); len(update.PrivateState) > 0 && holds(hero) {
			return
		}
	}
}

func TestTheShopMailAndJourneys(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../../../examples/gold")
	check(t, err)
	presets, err := os.ReadFile(example + "/presets.yml")
	check(t, err)
	brief := strings.NewReplacer("max_players: 2", "max_players: 1\n  rejoin_sec: 0\n  empty_timeout_sec: 1", "expire_sec: 600", "expire_sec: 1")
	path := filepath.Join(t.TempDir(), "presets.yml")
	check(t, os.WriteFile(path, []byte(brief.Replace(string(presets))), 0o600))
	server := startServer(t, devserver.Options{Plugins: []string{example}, Env: map[string]string{"DOUKI_PRESETS": path}})
	db, err := sql.Open("pgx", server.DatabaseURL())
	check(t, err)
	defer func() { _ = db.Close() }()
	stored := func(want, query string, args ...any) {
		t.Helper()
		eventually(t, query+" gives "+want, func() bool {
			var got string
			return db.QueryRowContext(t.Context(), query, args...).Scan(&got) == nil && got == want
		})
	}
	admin := func(format string, args ...any) string {
		t.Helper()
		status, body := serverRPC(t, server, "douki_admin", fmt.Sprintf(format, args...))
		if status != 200 {
			t.Fatalf("%s: %d %s", format, status, body)
		}
		return body
	}
	ann, bob := newUser(t, server.URL()), newUser(t, server.URL())
	m := enter(t, ann, `{"preset": "town"}`)
	town := m.Welcome().Key
	await[*wire.World](t, m)
	do := func(command declared.Command[*generated.Empty, *generated.Empty]) {
		check(t, m.Send(&wire.Command{Name: &command.Name}))
	}

	do(generated.Commands.Sell)
	stored("1", `SELECT wallet ->> 'gems' FROM users WHERE id = $1`, ann.UserID())
	do(generated.Commands.Buy)
	do(generated.Commands.Buy)
	awaitHero(t, m, func(h generated.Hero) bool { return h.Gold == 10 && strings.Contains(h.News, "has 0 gems") })
	stored("2 0", `SELECT count(*) || ' ' || sum((changeset ->> 'gems')::int) FROM wallet_ledger WHERE user_id = $1`, ann.UserID())

	// The example makes none of these three, so they go straight into the outbox. The first can never succeed.
	for i, effect := range [][2]string{
		{"score", `{"leaderboard": "none", "user_id": %q, "score": 1}`},
		{"write", `{"collection": "deeds", "key": "first", "user_id": %q, "value": "{\"n\": 1}"}`},
		{"notify", `{"user_id": %q, "subject": "hello"}`},
	} {
		_, err := db.ExecContext(t.Context(), `INSERT INTO douki_end_calls (key, target, address, payload) VALUES ($1, $2, 'one line', $3)`,
			fmt.Sprint("effect", i), effect[0], fmt.Appendf(nil, effect[1], ann.UserID()))
		check(t, err)
	}
	stored("1", `SELECT value ->> 'n' FROM storage WHERE collection = 'deeds'`)
	stored("hello", `SELECT subject FROM notification WHERE user_id = $1`, ann.UserID())
	cli := buildCommandLine(t, server.URL())
	cli.expect(0, `the leaderboard "none"`, "match", "list")

	for _, mail := range [][2]string{{"a", "no number"}, {"b", "7"}, {"b", "7"}, {"c", "100"}} {
		cli.expect(0, "arrives once", "match", "mail", "--user", ann.UserID(), "--id", mail[0], mail[1])
	}
	awaitHero(t, m, func(h generated.Hero) bool { return h.Gold == 117 })

	// Bob fills her dungeon.
	other := enter(t, bob, `{"preset": "town"}`)
	await[*wire.World](t, other)
	cli.expect(0, "dungeon-"+ann.UserID(), "match", "move", bob.UserID(), "dungeon", "--zone", "dungeon-"+ann.UserID())
	await[*wire.Travel](t, other)
	await[*wire.Start](t, other)
	do(generated.Commands.Delve)
	awaitHero(t, m, func(h generated.Hero) bool { return h.News == "dungeon: full" && h.Gold == 117 })

	// He logs off there, and it expires.
	other.Close()
	eventually(t, "the dungeon's coins reach the town", func() bool { return strings.Contains(admin(`{"action": "post", "zone": "town"}`), `"MTAw"`) })
	if key := enter(t, bob, `{"preset": "town"}`).Welcome().Key; key != town {
		t.Errorf("bob is in %s", key)
	}

	_, err = db.ExecContext(t.Context(), `INSERT INTO douki_matches (zone, key, durable, label, state, epoch, revision, since, players)
		VALUES ('mine', 'mine', true, '{"preset": "mine", "game": "gold"}', '{"version": 99}', 0, 0, now(), '{}')`)
	check(t, err)
	cli.expect(0, "mine, preset: mine", "match", "list")
	do(generated.Commands.Travel)
	awaitHero(t, m, func(h generated.Hero) bool { return h.News == "mine: broken" && h.Gold == 117 })
	if body := admin(`{"action": "character", "user_id": %q}`, ann.UserID()); !strings.Contains(body, `"zone":"town"`) {
		t.Error(body)
	}
}
