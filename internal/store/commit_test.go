package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/douki/douki/internal/journal"
)

func TestManyMatchesShareCommitsAndHearInOrder(t *testing.T) {
	t.Parallel()
	const matches, turns = 50, 20
	var commits atomic.Int32
	d := newDatabase(t)
	s := d.nodeWith(Options{Retention: time.Hour, OnCommit: func(time.Duration) { commits.Add(1) }})
	var inboxes []recorder
	for i := range matches {
		inboxes = append(inboxes, newRecorder())
		w := s.Create(fmt.Sprint(i), "id", true, time.Now(), inboxes[i])
		for turn := range uint32(turns) {
			w.Append(turnRecord(turn + 1))
		}
	}
	must(t, s.Flush(bounded(t)))
	d.expect("SELECT count(*) FROM douki_turns", fmt.Sprint(matches*turns))
	for _, heard := range inboxes {
		for turn := range uint32(turns) {
			if got := heard.saved(t).Turns[0].First; got != turn+1 {
				t.Fatalf("heard of turn %d, want %d", got, turn+1)
			}
		}
	}
	if commits.Load() > matches*turns/10 {
		t.Errorf("%d records took %d commits", matches*turns, commits.Load())
	}
}

func TestTurnsAloneDoNotRewriteTheMatchRow(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	w, heard := begin(t, d.node(), "k", 1)
	version := d.text("SELECT ctid FROM douki_matches")
	w.Append(turnRecord(2))
	heard.saved(t)
	d.expect("SELECT ctid FROM douki_matches", version)

	w.Append(journal.Record{Players: []string{"bob", "ann", "bob"}})
	heard.saved(t)
	d.expect("SELECT (players, label, encode(state, 'escape')) FROM douki_matches", `("{ann,bob}",label,state)`)
}

func TestARecordThatTheDatabaseRejectsLosesOnlyItsMatch(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	far, link := d.behindLink()
	s := far.node()
	bad, badHeard := begin(t, s, "bad", 1)
	good, goodHeard := begin(t, s, "good", 1)

	link.down.Store(true) // So that both are in one batch.
	bad.Append(journal.Record{Label: "\x00"})
	good.Append(turnRecord(2))
	link.down.Store(false)
	goodHeard.saved(t)
	if err := badHeard.lost(t); !strings.Contains(err.Error(), "match bad") {
		t.Errorf("the error does not name the match: %v", err)
	}
	eventually(t, "its release", func() bool { return d.text("SELECT owner FROM douki_matches WHERE key = 'bad'") == "" })
	takeOver(t, d.node(), "bad", 1)
}

func TestALockedMatchHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	held, heldHeard := begin(t, s, "held", 0)
	free, freeHeard := begin(t, s, "free", 0)
	tx, err := d.Begin()
	must(t, err)
	_, err = tx.Exec("UPDATE douki_matches SET label = 'edited' WHERE key = 'held'")
	must(t, err)

	held.Append(turnRecord(1))
	free.Append(turnRecord(1))
	freeHeard.saved(t)
	d.expect("SELECT string_agg(key, ' ') FROM douki_turns", "free")
	must(t, tx.Rollback())
	heldHeard.saved(t)
}

func TestALargeReplayIsWrittenInPiecesWithEndLast(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	paused, resume := make(chan bool), make(chan bool)
	var commits atomic.Int32
	s := d.nodeWith(Options{Retention: time.Hour, OnCommit: func(time.Duration) {
		if commits.Add(1) == 1 {
			paused <- true
			<-resume
		}
	}})
	heard := newRecorder()
	s.Create("large", "id", false, time.Now(), heard).Append(finalRecord(spanOf(1, 300, 5000)))

	receive(t, paused)
	_, err := d.node().Replay(t.Context(), "large", Reader{UserID: "ann"}, "") // The writing node would wait for the rest.
	begin(t, s, "durable", 3)
	close(resume)
	expectError(t, err, ErrNotEnded)
	heard.saved(t)
	expectReplay(t, s, "large", spanOf(1, 300, 5000))
}

func TestACommitWhoseAnswerWasLostCountsOnce(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	far, link := d.behindLink()
	far.SetMaxOpenConns(1) // The one that has the statement prepared, so that it runs with no answer before.
	s := far.node()
	w, heard := begin(t, s, "k", 1)

	turn := uint32(1)
	eventually(t, "a commit that was not answered", func() bool {
		turn++
		link.loseAnswers.Store(true)
		w.Append(turnRecord(turn))
		time.Sleep(100 * time.Millisecond)
		committed := d.text("SELECT max(last_turn) FROM douki_turns") == fmt.Sprint(turn)
		if len(heard) > 0 {
			t.Fatal("the listener heard of a commit that had no answer")
		}
		link.loseAnswers.Store(false)
		heard.saved(t)
		return committed
	})
	takeOver(t, s, "k", turn)
}

func TestAStatementThatArrivesLateChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	w, heard := begin(t, s, "k", 0)
	must(t, s.Flush(bounded(t)))
	late := Change{Key: "k", Epoch: 1, Revision: w.revision + 1, State: []byte("old")}
	w.Append(journal.Record{State: []byte("new")})
	heard.saved(t)

	_, err := s.tables.Write(t.Context(), s.sight.Load().Mark, Commit{Changes: []Change{late}})
	must(t, err)
	d.expect("SELECT encode(state, 'escape') FROM douki_matches", "new")
}

// Not parallel: it stops the server that all tests portion.
func TestRecordsWaitOutARestartOfPostgreSQL(t *testing.T) {
	var failed atomic.Bool
	s := newDatabase(t).nodeWith(Options{Retention: time.Hour, OnError: func(error) { failed.Store(true) }})
	w, heard := begin(t, s, "k", 1)

	postgres.Stop()
	w.Append(turnRecord(2))
	w.Append(turnRecord(3))
	eventually(t, "a failure", failed.Load)
	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	flushErr, heardEarly := s.Flush(soon), len(heard)
	must(t, postgres.Start(bounded(t)))

	if !errors.Is(flushErr, context.DeadlineExceeded) || heardEarly > 0 {
		t.Errorf("with no database, Flush gave %v and the listener had %d calls", flushErr, heardEarly)
	}
	heard.saved(t)
	heard.saved(t)
	takeOver(t, s, "k", 3)
}

func TestTheBacklogIsBounded(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	far, link := d.behindLink()
	s := far.node()
	modest, modestHeard := begin(t, s, "modest", 0)
	greedy, greedyHeard := begin(t, s, "greedy", 0)

	link.down.Store(true)
	s.turns.mu.Lock()
	s.turns.backlogBytes += maxBacklogBytes // As if other matches had queued it.
	s.turns.mu.Unlock()
	greedy.Append(journal.Record{State: make([]byte, matchReserveBytes)})
	greedy.Append(turnRecord(1))
	modest.Append(turnRecord(1))
	link.down.Store(false)

	modestHeard.saved(t)
	greedyHeard.saved(t)
	expectError(t, greedyHeard.lost(t), ErrBacklog)
	takeOver(t, d.node(), "greedy", 0)
}

func TestNothingIsWrittenAfterEndOrForAnUnusedWriter(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	s.Create("unused", "id", true, time.Now(), newRecorder()).Release()
	w, _ := begin(t, s, "k", 1)
	w.Append(finalRecord())
	w.Append(turnRecord(2))
	w.Release()
	must(t, s.Flush(bounded(t)))
	d.expect("SELECT string_agg(key, ' ') FROM douki_matches WHERE state IS NULL", "k")
	expectReplay(t, s, "k", spanOf(1, 1, 8))
}
