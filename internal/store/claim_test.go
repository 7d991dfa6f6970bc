package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/journal"
)

func TestALiveOwnerKeepsItsMatch(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	w, heard := begin(t, d.node(), "k", 2)
	// A stalled machine must not end the lease. The claim still has to see a new heartbeat.
	d.run("UPDATE douki_matches SET since = now() + '1h'")
	claim, err := d.node().Claim(bounded(t), "k", nil)
	must(t, err)
	if claim.MatchID != "k.first" || claim.Writer != nil {
		t.Fatalf("got %+v, want the owner's match id", claim)
	}
	w.Append(turnRecord(3))
	heard.saved(t)
}

func TestASuccessorReadsAheadAndMissesNeitherATurnNorAnErasure(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	owner, successor := d.node(), d.node()
	// A turn that changes behind its back shows which ones the successor reads again.
	for key, test := range map[string]struct {
		meanwhile string
		first     journal.Span
	}{
		"kept":   {"players = players", spanOf(1, 1, 8)},
		"erased": {"players = '{}'", spanOf(1, 1, 3)},
	} {
		w, heard := begin(t, owner, key, 300)
		claim, err := successor.Claim(bounded(t), key, func() {
			w.Append(turnRecord(301))
			heard.saved(t)
			w.Release()
			must(t, owner.FlushMatch(bounded(t), key))
			d.run(fmt.Sprintf(`UPDATE douki_matches SET %s WHERE key = '%s'; UPDATE douki_turns SET data = '\x%x' WHERE key = '%[2]s' AND first_turn = 1`,
				test.meanwhile, key, spanOf(1, 1, 3).Data))
		})
		must(t, err)
		if want := joined([]journal.Span{test.first, spanOf(2, 301, 8)}); claim.Writer == nil || string(joined(claim.Saved.Turns)) != string(want) {
			t.Errorf("%s: the claim has the wrong turns: %v", key, claim.Saved.Turns)
		}
		if isAhead := claim.Saved.Ahead != nil && claim.Saved.Ahead.Last() == 300; isAhead != (key == "kept") {
			t.Errorf("%s: what was read ahead is used: %v", key, isAhead)
		}
		if past, err := claim.Saved.Past(); err != nil || past.Last() != 301 {
			t.Errorf("%s: the past does not reach the last turn: %v", key, err)
		}
	}
}

func TestClaimantsOfADeadNodesMatchGetOneMatch(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	dead := d.node()
	begin(t, dead, "k", 600)
	nodes := []*Store{d.node(), d.node(), d.node()}
	dead.Close()

	ids := make(chan string, len(nodes))
	for _, s := range nodes {
		go func() {
			claim, err := s.Claim(bounded(t), "k", nil)
			if err == nil && claim.Writer != nil {
				claim.MatchID = "k." + s.node
				publish(t, claim.Writer, claim.MatchID, newRecorder())
			}
			if err != nil {
				t.Error(err)
			}
			ids <- claim.MatchID
		}()
	}
	got := []string{receive(t, ids), receive(t, ids), receive(t, ids)}
	if got[0] == "k.first" || got[1] != got[0] || got[2] != got[0] {
		t.Fatalf("the claimants got %q, want one new match", got)
	}
	d.expect("SELECT match_id FROM douki_matches", got[0])
}

func TestANodeThatWasCutOffCannotAddATurn(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	far, link := d.behindLink()
	old, oldHeard := begin(t, far.node(), "k", 5)
	link.down.Store(true)
	old.Append(journal.Record{State: []byte("stale"), Turns: []journal.Span{spanOf(6, 6, 99)}})

	s := d.node()
	claim, heard := takeOver(t, s, "k", 5), newRecorder()
	publish(t, claim.Writer, "k.second", heard)
	link.down.Store(false)
	expectError(t, oldHeard.lost(t), ErrFenced)

	claim.Writer.Append(turnRecord(6))
	heard.saved(t)
	if state := takeOver(t, s, "k", 6).Saved.State; string(state) != "state" {
		t.Errorf("the state is %q", state)
	}
	claim.Writer.Publish("k.third")
	expectError(t, heard.lost(t), ErrFenced)
}

func TestAClaimLoadsEveryTurnThatItsOwnerHeardSaved(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	owner, rival := d.node(), d.node()
	for round := range 20 {
		key := fmt.Sprint(round)
		w, heard := begin(t, owner, key, 1)
		lastSaved := make(chan uint32)
		go func() {
			for turn := uint32(2); ; turn++ {
				w.Append(turnRecord(turn))
				if _, lost := (<-heard).(error); lost {
					lastSaved <- turn - 1
					return
				}
			}
		}()
		time.Sleep(commitGap * time.Duration(round) / 7)
		claim, err := rival.take(t.Context(), rival.sight.Load().Mark, key, 1, headStart{})
		must(t, err)
		if loaded, saved := claim.Saved.Turns[len(claim.Saved.Turns)-1].Last, receive(t, lastSaved); loaded != saved {
			t.Fatalf("the claim has %d turns, and the owner saved %d", loaded, saved)
		}
	}
}

func TestAReleasedMatchIsTakenFromALiveNode(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	w, _ := begin(t, s, "k", 1)
	w.Append(journal.Record{State: []byte("latest"), Turns: []journal.Span{spanOf(2, 2, 8)}})
	w.Release()
	must(t, s.Flush(bounded(t)))

	second := d.node()
	claim := takeOver(t, second, "k", 2)
	if string(claim.Saved.State) != "latest" {
		t.Errorf("the state is %q", claim.Saved.State)
	}
	claim.Writer.Release() // As when the match could not be created.
	takeOver(t, s, "k", 2)
	d.expect("SELECT now() - since < '15s' FROM douki_matches", "true")
}

func TestAClaimThatIsNeverPublishedLapses(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	begin(t, s, "k", 1)
	late, heard := takeOver(t, s, "k", 1), newRecorder()
	d.run("UPDATE douki_matches SET since = since - make_interval(secs => $1)", publishTimeout.Seconds())
	publish(t, takeOver(t, d.node(), "k", 1).Writer, "k.next", newRecorder())
	publish(t, late.Writer, "k.late", heard)
	expectError(t, heard.lost(t), ErrFenced)
	d.expect("SELECT match_id FROM douki_matches", "k.next")
}

func TestANodeThatJustLostTheDatabaseJudgesNobodyDead(t *testing.T) {
	t.Parallel()
	far, link := newDatabase(t).behindLink()
	s := far.node()
	silent := Ownership{Owner: "other", MatchID: "id", Now: time.Now()}
	if !silent.isOpenTo(s.Node) {
		t.Fatal("a healthy node does not take a silent owner's match")
	}
	link.down.Store(true)
	eventually(t, "doubt", func() bool { return !silent.isOpenTo(s.Node) })
}

func TestWhatCannotBeClaimed(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	begin(t, s, "running", 1)
	begin(t, s, "holed", 3)
	d.run("DELETE FROM douki_turns WHERE key = 'holed' AND first_turn = 2")
	s.Create("fleeting", "id", false, time.Now(), newRecorder()).Append(journal.Record{Players: []string{"ann"}})
	ended, _ := begin(t, s, "ended", 1)
	ended.Append(finalRecord())

	for _, c := range []struct {
		key, user string
		want      error
	}{
		{"running", "ann", nil},
		{"ended", "ann", ErrEnded},
		{"ended", "", ErrEnded},
		{"ended", "eve", ErrNotFound},
		{"running", "eve", ErrNotFound},
		{"running", "ann\x00", ErrNotFound},
		{"fleeting", "ann", ErrNotFound},
		{"fleeting", "", ErrNotFound},
		{"", "", ErrNotFound},
		{"\xff", "", ErrNotFound},
		{"' OR true --", "", ErrNotFound},
		{strings.Repeat("k", 1<<20), "", ErrNotFound},
	} {
		_, err := s.CheckPlayer(bounded(t), c.key, c.user)
		expectError(t, err, c.want)
		if c.user == "" {
			_, err := s.Claim(bounded(t), c.key, nil)
			expectError(t, err, c.want)
		}
	}
	if _, err := s.Claim(bounded(t), "holed", nil); err == nil || !strings.Contains(err.Error(), "turns 1 to 3") {
		t.Errorf("a match with a missing turn gives %v", err)
	}
}
