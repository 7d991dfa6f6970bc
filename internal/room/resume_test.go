package room_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/room"
)

// A fixture is never rewritten: every later release must resume what that version stored.
func savedBy(t testing.TB, version string) journal.Saved {
	state, err := os.ReadFile("testdata/" + version + "/state.json")
	if err != nil {
		t.Fatal(err)
	}
	turns, err := os.ReadFile("testdata/" + version + "/turns.pb")
	if err != nil {
		t.Fatal(err)
	}
	return journal.Saved{State: state, Turns: []journal.Span{{First: 1, Last: 3, Data: turns}}}
}

func plainHost(config.Match) (room.Host, error) { return room.Host{MaxLogBytes: 1 << 20}, nil }

func TestAMatchSavedByVersion1Resumes(t *testing.T) {
	m := newTable(t, `{}`, false)
	m.saved = savedBy(t, "v1")
	var said []string
	for _, command := range []string{"crash", "join a encoding=json", "join b from_turn=4", "join c", "draw a 1 6", "draw a 2 6", "result a won", "tick"} {
		said = append(said, m.do(command)...)
	}
	for _, want := range []string{
		"a: Start seed 6260 with [1=a 2=b]",
		"b: Welcome slot 2",
		"c is refused: removed",
		"a: turn 1, slot 1 [move], draw #1 for slot 1 id 1",
		"a: turn 2, joined [3=c]",
		"a: World, slot 1 enters at 100 200",
		"b: turn 4, draw #2 for slot 1 id 2",
		`End finished "won"`,
	} {
		if count(said, want) == 0 {
			t.Errorf("no %q in:\n%s", want, strings.Join(said, "\n"))
		}
	}
}

func TestAMatchSavedByVersion2Resumes(t *testing.T) {
	m := newTable(t, `{}`, false)
	m.saved = savedBy(t, "v2")
	var said []string
	for _, command := range []string{"crash", "join b,a", "join c role=spectator", "hire r", "join r role=referee", "result r won", "wait 3s"} {
		said = append(said, m.do(command)...)
	}
	for _, want := range []string{"b: Welcome slot 2", "deck-a", "spear", "c is refused: not_invited", "r: turn 2, slot 1 [move move]", `End finished "won"`} {
		if count(said, want) == 0 {
			t.Errorf("no %q in:\n%s", want, strings.Join(said, "\n"))
		}
	}
}

func TestWhatCannotBeResumedSaysWhy(t *testing.T) {
	for want, damage := range map[string]func(*journal.Saved){
		"version 99": func(s *journal.Saved) {
			s.State = bytes.Replace(s.State, []byte(`"version":1`), []byte(`"version":99`), 1)
		},
		"state is damaged":                   func(s *journal.Saved) { s.State = s.State[:20] },
		"turn 1 stands where turn 4 belongs": func(s *journal.Saved) { s.Turns = append(s.Turns, s.Turns...) },
	} {
		saved := savedBy(t, "v1")
		damage(&saved)
		if _, err := room.Resume(saved, plainHost); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzResumeTurns(f *testing.F) {
	saved := savedBy(f, "v1")
	f.Add(saved.Turns[0].Data)
	f.Fuzz(func(t *testing.T, turns []byte) {
		r, err := room.Resume(journal.Saved{State: saved.State, Turns: []journal.Span{{Data: turns}}}, plainHost)
		if err != nil {
			return
		}
		if r.Tick(); r.View().Ended() {
			t.Errorf("the match ended with %s", r.View().EndReason())
		}
	})
}

func TestAResultSavedAfterItsMatchWasGivenUpIsStillCalled(t *testing.T) {
	m := newTable(t, `{"durable": true} call`, false)
	var said []string
	for _, command := range []string{"join a", "tick", "database away", "result a won", "wait 31s"} {
		said = append(said, m.do(command)...)
	}
	if count(said, "End shutdown") != 1 || count(said, "End finished") != 0 {
		t.Fatalf("while the database is away: %v", said)
	}
	if last := m.queued[len(m.queued)-1]; string(last.End.GetResult()) != "won" || last.Call == nil {
		t.Errorf("storage is left with %+v", last)
	}
}
