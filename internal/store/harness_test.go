package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/goleak"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const patience = 60 * time.Second

var postgres *devserver.Postgres

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "douki-store-")
	if err != nil {
		log.Fatal(err)
	}
	if postgres, err = devserver.StartPostgres(context.Background(), filepath.Join(dir, "postgres"), devserver.FreePort()); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	postgres.Stop()
	if err := errors.Join(os.RemoveAll(dir), goleak.Find()); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// database is an empty schema of a test's own.
type database struct {
	*sql.DB
	t   testing.TB
	url string
}

func newDatabase(t testing.TB) *database {
	schema := "test_" + strings.ToLower(rand.Text())
	d := connect(t, postgres.URL()+"&search_path="+schema)
	d.run("CREATE SCHEMA " + schema)
	return d
}

func connect(t testing.TB, url string) *database {
	db, err := sql.Open("pgx", url)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &database{db, t, url}
}

func (d *database) run(statement string, args ...any) {
	d.t.Helper()
	_, err := d.Exec(statement, args...)
	must(d.t, err)
}

func (d *database) text(query string) (text string) {
	d.t.Helper()
	must(d.t, d.QueryRow("SELECT coalesce(("+query+")::text, '')").Scan(&text))
	return text
}

func (d *database) expect(query, want string) {
	d.t.Helper()
	if got := d.text(query); got != want {
		d.t.Fatalf("%s gives %q, want %q", query, got, want)
	}
}

func (d *database) node() *Store { return d.nodeWith(Options{Retention: 24 * time.Hour}) }

func (d *database) nodeWith(options Options) *Store {
	d.t.Helper()
	s, err := Open(d.t.Context(), d.DB, options)
	must(d.t, err)
	d.t.Cleanup(s.Close)
	return s
}

// recorder is a Listener that keeps what it hears: a record or an error.
type recorder chan any

func newRecorder() recorder                    { return make(recorder, 8192) }
func (i recorder) Saved(record journal.Record) { i <- record }
func (i recorder) Lost(err error)              { i <- err }

func (i recorder) saved(t testing.TB) journal.Record {
	t.Helper()
	heard := receive(t, i)
	record, ok := heard.(journal.Record)
	if !ok {
		t.Fatalf("heard Lost(%v), want Saved", heard)
	}
	return record
}

func (i recorder) lost(t testing.TB) error {
	t.Helper()
	err, ok := receive(t, i).(error)
	if !ok {
		t.Fatal("heard Saved, want Lost")
	}
	return err
}

// begin saves the first record of a durable match that ann plays, and its first turns.
func begin(t testing.TB, s *Store, key string, turns uint32) (*Writer, recorder) {
	t.Helper()
	heard := newRecorder()
	w := s.Create(key, key+".first", true, time.Now(), heard)
	w.Append(journal.Record{Label: "label", State: []byte("state"), Players: []string{"ann"}, Start: &wire.Start{Seed: 7}})
	for turn := range turns {
		w.Append(turnRecord(turn + 1))
	}
	for range turns + 1 {
		heard.saved(t)
	}
	return w, heard
}

func turnRecord(turn uint32) journal.Record {
	return journal.Record{Turns: []journal.Span{spanOf(turn, turn, 8)}}
}

func finalRecord(spans ...journal.Span) journal.Record {
	return journal.Record{
		Label: "last label", Players: []string{"ann"}, Start: &wire.Start{Seed: 7},
		Turns: spans, End: &wire.End{Reason: wire.EndFinished},
	}
}

func spanOf(first, last uint32, opBytes int) journal.Span {
	var list wire.Turns
	for turn := first; turn <= last; turn++ {
		input := &wire.SlotInput{Slot: 1, Ops: [][]byte{bytes.Repeat([]byte{byte(turn)}, opBytes)}}
		list.Turns = append(list.Turns, &wire.Turn{Turn: turn, Inputs: []*wire.SlotInput{input}})
	}
	return journal.Span{First: first, Last: last, Data: wire.Protobuf.Marshal(&list)}
}

func joined(spans []journal.Span) (data []byte) {
	for _, span := range spans {
		data = append(data, span.Data...)
	}
	return data
}

// takeOver claims a match and checks that it holds exactly the turns of turnRecord up to the last.
func takeOver(t testing.TB, s *Store, key string, last uint32) Claim {
	t.Helper()
	claim, err := s.Claim(bounded(t), key, nil)
	must(t, err)
	if claim.Writer == nil {
		t.Fatalf("the claim names the live match %q, want a takeover", claim.MatchID)
	}
	if !bytes.Equal(joined(claim.Saved.Turns), spanOf(1, last, 8).Data) {
		t.Fatalf("the claim's turns are not turns 1 to %d: %v", last, claim.Saved.Turns)
	}
	return claim
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for ctx := bounded(t); !holds(); {
		if !sleep(ctx, 10*time.Millisecond) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	expectError(t, err, nil)
}

func expectError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

// backUp copies the tables, and gives the function that puts the copies back.
func (d *database) backUp() (restore func()) {
	name, copying, restoring := "copy_"+strings.ToLower(rand.Text()), "", ""
	for _, table := range []string{"douki_nodes", "douki_matches", "douki_turns", "douki_stretches", "douki_characters", "douki_end_calls"} {
		copying += fmt.Sprintf("CREATE TABLE %s_%s AS TABLE %[2]s;", name, table)
		restoring += fmt.Sprintf("TRUNCATE %[2]s; INSERT INTO %[2]s TABLE %[1]s_%[2]s;", name, table)
	}
	d.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;" + copying)
	return func() {
		eventually(d.t, "the restore", func() bool {
			_, err := d.Exec("SET LOCAL lock_timeout = '200ms';" + restoring) // A node's statement may take the locks in another order.
			return err == nil
		})
	}
}

// publish starts a claimed match, and waits until that is settled.
func publish(t *testing.T, w *Writer, matchID string, l Listener) {
	w.Listen(l)
	w.Publish(matchID)
	if err := w.committer.node.FlushMatch(bounded(t), w.key); err != nil {
		t.Error(err)
	}
}
