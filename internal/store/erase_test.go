package store

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const goes, stays = "aaaaaaaa-0000-4000-8000-000000000001", "bbbbbbbb-0000-4000-8000-000000000002"

// traces is SQL for the tables that hold the id or the name of the user who goes.
var traces = func() string {
	var tables []string
	for _, table := range []string{"matches", "turns", "end_calls", "characters", "erasures", "accounts", "settlements"} {
		tables = append(tables, fmt.Sprintf(`SELECT '%s' FROM douki_%[1]s t WHERE t::text ~ '%s|%[2]x|%s|%[3]x'`, table, goes, "Leaver"))
	}
	return `SELECT string_agg(name, ' ' ORDER BY name) FROM (` + strings.Join(tables, " UNION ") + `) AS found(name)`
}()

// naming is a record that has the user wherever one can stand.
func naming() journal.Record {
	who := []*wire.Player{{Slot: 1, UserId: goes, Username: "Leaver"}, {Slot: 2, UserId: stays, Username: "Stayer"}}
	seats := []byte(`{"players": [{"user_id": "` + goes + `", "username": "Leaver"}]}`)
	return journal.Record{
		Label: `{"tags": {"host": "` + goes + `"}}`, State: seats, Call: seats, Players: []string{goes, stays}, Start: &wire.Start{Players: who},
		Turns: []journal.Span{{First: 1, Last: 2, Data: wire.Protobuf.Marshal(&wire.Turns{Turns: []*wire.Turn{{Turn: 1}, {Turn: 2, Joined: who}}})}},
	}
}

// eraseOn does a node's part, and gives what the erasure still waits for.
func eraseOn(t *testing.T, s *Store, e erasure.Erasure, live ...string) string {
	t.Helper()
	must(t, s.Flush(bounded(t)))
	must(t, s.Erase(t.Context(), e, live))
	waitsFor, err := s.FinishErasure(t.Context(), e)
	must(t, err)
	return waitsFor
}

func TestAnErasureLeavesNoTraceAndEveryReplayWhole(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.nodeWith(Options{Retention: time.Hour, CallTargets: []string{"rpc"}})
	for i := range erasedAtOnce + 2 {
		record := naming()
		if record.End = (&wire.End{Reason: wire.EndFinished, Result: []byte(goes + " won"), Message: "Leaver was last"}); i == 0 {
			record.Players = []string{stays} // As in a world that they left before its end.
		}
		s.Create(fmt.Sprint("ended ", i), "id", false, time.Now(), newRecorder()).Append(record)
	}
	s.Create("live", "id", true, time.Now(), newRecorder()).Append(naming())
	must(t, s.AddZone(t.Context(), "asleep", "asleep", true, "{}", []byte(`{"banned": ["`+goes+`"]}`), nil))
	_, err := s.Settle(t.Context(), journal.Character{UserID: goes, Zone: "asleep"})
	must(t, err)
	mail := journal.Record{}
	for _, before := range []string{"", "a", "to"} {
		payload := fmt.Appendf(nil, `{"data": "%s"}`, base64.StdEncoding.EncodeToString([]byte(before+goes)))
		mail.Letters = append(mail.Letters, journal.Letter{Target: journal.Mail, Address: journal.UserAddress(stays), Payload: payload})
	}
	s.Create("sender", "id", false, time.Now(), newRecorder()).Append(mail)
	must(t, s.Ladders().Appeal(t.Context(), "ended 1", "duel", []byte(`{"players": [{"user_id": "`+goes+`"}]}`)))
	must(t, s.Flush(bounded(t)))

	e, matches, err := s.OrderErasure(t.Context(), goes)
	if err != nil || matches != erasedAtOnce+4 {
		t.Fatalf("got %d, %v", matches, err)
	}
	d.expect(traces, "characters end_calls erasures matches settlements turns")
	if waitsFor := eraseOn(t, s, e); waitsFor != "match live still names the user" {
		t.Errorf("with a match that is being loaded, it waits for %q", waitsFor)
	}
	if waitsFor := eraseOn(t, s, e, "live"); waitsFor != "" {
		t.Errorf("it waits for %q", waitsFor)
	}
	d.expect(traces, "")
	d.expect(`SELECT count(*) FROM douki_end_calls
		WHERE target = 'mail' AND position('`+e.StandIn+`' IN decode(convert_from(payload, 'UTF8')::json->>'data', 'base64')) > 0`, "3")
	d.expect(`SELECT concat_ws(' ', count(*), count(owner), max(epoch)) FROM douki_matches WHERE key <> 'sender'`, fmt.Sprint(erasedAtOnce+4, " 1 1"))
	page, err := s.Replay(t.Context(), "ended 0", Reader{UserID: stays}, "")
	must(t, err)
	var turns wire.Turns
	must(t, wire.Protobuf.Unmarshal(page.Turns, &turns))
	if page.Start.Players[0].UserId != e.StandIn || turns.Turns[1].Joined[1].Username != "Stayer" || string(page.End.Result) != e.StandIn+" won" {
		t.Errorf("the replay has %v, %v and %v", page.Start, &turns, page.End)
	}
}

func TestAnErasureWaitsForASilentNodeAndThenTakesItsMatch(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s, frozen := d.node(), d.node()
	frozen.Create("theirs", "id", true, time.Now(), newRecorder()).Append(naming())
	must(t, frozen.Flush(bounded(t)))
	frozen.Close()
	e, _, err := s.OrderErasure(t.Context(), goes)
	must(t, err)
	silentFor := func(span string) {
		d.run(`UPDATE douki_nodes SET alive_at = now() - $1::interval WHERE id = (SELECT owner FROM douki_matches)`, span)
	}
	for _, span := range []string{"0", "10 s"} {
		if silentFor(span); !strings.Contains(eraseOn(t, s, e), "has not answered") {
			t.Fatalf("it does not wait for a node that has been silent for %s", span)
		}
		d.expect(traces, "erasures matches turns")
	}
	silentFor("31 s")
	eventually(t, "the erasure", func() bool { return eraseOn(t, s, e) == "" })
	d.expect(traces, "")
	d.expect(`SELECT concat_ws(' ', owner, epoch) FROM douki_matches`, "2")
}

func TestAnErasureWaitsForASilentNodeWhoseMatchesHaveNoRows(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	s.started = s.started.Add(-15 * time.Second)
	d.run(`INSERT INTO douki_nodes (id, alive_at) VALUES ('silent', now())`)
	eventually(t, "the node to trust its own link", s.mayJudgeOthers)
	for standing, waits := range map[string]bool{"3, '10 s'": true, "0, '10 s'": false, "3, '25 s'": false} {
		d.run(`UPDATE douki_nodes SET load = n, alive_at = now() - span::interval FROM (VALUES (` + standing + `)) AS v(n, span) WHERE id = 'silent'`)
		e, _, err := s.OrderErasure(t.Context(), goes)
		if must(t, err); strings.Contains(eraseOn(t, s, e), "has not answered") != waits {
			t.Errorf("with the load and silence %s, waiting is not %v", standing, waits)
		}
	}
}

func TestEveryChangeOfAnAccountReachesTheNodes(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.run(`CREATE TABLE users (id uuid PRIMARY KEY, disable_time timestamptz NOT NULL DEFAULT 'epoch'); CREATE TABLE user_tombstone (user_id uuid)`)
	d.run(`INSERT INTO users VALUES ($1, now())`, goes)
	s := d.node()
	expect := func(statement, want string) {
		t.Helper()
		d.run(statement)
		list, err := s.Accounts(t.Context(), time.Minute)
		if must(t, err); len(list) != 1 || [32]byte(list[0].Digest) != sha256.Sum256([]byte(goes)) {
			t.Fatalf("after %s: %v", statement, list)
		}
		if got := fmt.Sprint(list[0].Banned, list[0].Deleted, list[0].DiskDebtSec > 1000); got != want {
			t.Errorf("after %s: banned, deleted and in debt are %s", statement, got)
		}
	}
	expect(`SELECT`, "true false false")
	for range 2 {
		must(t, s.ChargeDisk(t.Context(), []string{goes}, []float64{900}))
	}
	expect(`UPDATE users SET disable_time = 'epoch'`, "false false true")
	expect(`UPDATE users SET disable_time = now()`, "true false true")
	expect(`DELETE FROM users`, "false true true")
	if waiting, err := s.Erasures(t.Context(), 9); err != nil || len(waiting) != 1 || waiting[0].UserID != goes || len(waiting[0].StandIn) != len(goes) {
		t.Errorf("got %v, %v", waiting, err)
	}
	expect(`INSERT INTO users VALUES ('`+goes+`')`, "false false true")

	must(t, s.SweepAccounts(t.Context(), 0))
	expect(`UPDATE douki_accounts SET disk_free_at = now()`, "false false false")
	must(t, s.SweepAccounts(t.Context(), 0))
	d.expect(`SELECT count(*) FROM douki_accounts`, "0")
	d.run(`DROP TABLE douki_accounts, douki_erasures; DELETE FROM users`)
}
