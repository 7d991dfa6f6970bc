package store

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// expectReplay reads every page of a match that finalRecord ended.
func expectReplay(t *testing.T, s *Store, key string, want journal.Span) {
	t.Helper()
	var got []byte
	for cursor := ""; ; {
		page, err := s.Replay(t.Context(), key, Reader{UserID: "ann"}, cursor)
		must(t, err)
		if page.Label != "last label" || page.Start.GetSeed() != 7 || page.End.GetReason() != wire.EndFinished {
			t.Fatalf("a page has %q, %v and %v", page.Label, page.Start, page.End)
		}
		var list wire.Turns
		must(t, wire.Protobuf.Unmarshal(page.Turns, &list))
		if len(page.Turns) > PageBytes+2*rowBytes || len(list.Turns) > pageTurns+rowTurns {
			t.Fatalf("a page has %d turns in %d bytes", len(list.Turns), len(page.Turns))
		}
		got = append(got, page.Turns...)
		if cursor = page.Cursor; cursor == "" {
			break
		}
	}
	if !bytes.Equal(got, want.Data) {
		t.Fatalf("the pages hold %d bytes that are not the %d saved", len(got), len(want.Data))
	}
}

func TestPagesAreBoundedHoweverTheTurnsWereStored(t *testing.T) {
	t.Parallel()
	var oneByOne []journal.Span
	for turn := range uint32(3 * pageTurns) {
		oneByOne = append(oneByOne, journal.Span{First: turn + 1, Last: turn + 1,
			Data: wire.Protobuf.Marshal(&wire.Turns{Turns: []*wire.Turn{{Turn: turn + 1}}})})
	}
	s := newDatabase(t).node()
	for key, spans := range map[string][]journal.Span{
		"no turns":    nil,
		"one by one":  oneByOne,
		"small turns": {spanOf(1, pageTurns+2*rowTurns, 0)},
		"large turns": {spanOf(1, 20, 30_000), spanOf(21, 21, 1)},
	} {
		heard := newRecorder()
		s.Create(key, "id", false, time.Now(), heard).Append(finalRecord(spans...))
		heard.saved(t)
		expectReplay(t, s, key, journal.Span{Data: joined(spans)})
	}
}

func TestWhoGetsAReplay(t *testing.T) {
	t.Parallel()
	s := newDatabase(t).node()
	begin(t, s, "running", 1)
	s.Create("ended", "id", false, time.Now(), newRecorder()).Append(finalRecord(spanOf(1, 3, 8)))
	s.Create("unstarted", "id", false, time.Now(), newRecorder()).Append(journal.Record{Players: []string{"ann"}, End: &wire.End{}})
	must(t, s.Flush(bounded(t)))

	for _, c := range []struct {
		key, user, cursor string
		want              error
	}{
		{"ended", "ann", "", nil},
		{"ended", "", "", nil},
		{"ended", "eve", "", ErrNotFound},
		{"ended", "eve", "junk", ErrNotFound},
		{"ended", "\xff", "", ErrNotFound},
		{"ended\x00", "", "", ErrNotFound},
		{"running", "ann", "", ErrNotEnded},
		{"running", "eve", "", ErrNotFound},
		{"unstarted", "ann", "", ErrNotFound},
		{"ended", "ann", "junk\x00", ErrBadCursor},
		{"ended", "ann", "0", ErrBadCursor},
		{"ended", "ann", "-1", ErrBadCursor},
		{"ended", "ann", "2", ErrBadCursor},
		{"ended", "ann", "4294967295", ErrBadCursor},
		{"ended", "ann", "99999999999999999999", ErrBadCursor},
	} {
		t.Run(fmt.Sprintf("%q", []string{c.key, c.user, c.cursor}), func(t *testing.T) {
			_, err := s.Replay(t.Context(), c.key, Reader{UserID: c.user}, c.cursor)
			expectError(t, err, c.want)
		})
	}
}

func TestRowsHoldExactlyTheTurnsThatTheyName(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		opBytes := rapid.SampledFrom([]int{0, 100, 5000, rowBytes}).Draw(t, "opBytes")
		last := rapid.Uint32Range(1, uint32(4*rowBytes/(opBytes+100))+1).Draw(t, "last")
		next := uint32(1)
		for _, row := range cutRows([]journal.Span{spanOf(1, last, opBytes)}) {
			if row.First != next || !bytes.Equal(row.Data, spanOf(row.First, row.Last, opBytes).Data) {
				t.Fatalf("the row after turn %d is not turns %d to %d", next-1, row.First, row.Last)
			}
			next = row.Last + 1
		}
		if next != last+1 {
			t.Fatalf("the rows end at turn %d", next-1)
		}
	})
}

func TestAReplayCanBeReadFromTheMomentThatItIsAppended(t *testing.T) {
	t.Parallel()
	s, span := newDatabase(t).node(), spanOf(1, 300, 5000)
	s.Create("k", "id", false, time.Now(), newRecorder()).Append(finalRecord(span))
	expectReplay(t, s, "k", span)
}

func TestAReplayWithAGapIsNotServed(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	for _, first := range []int{1, 2, pageTurns, pageTurns + 1, pageTurns + 2} {
		var spans []journal.Span
		for turn := range uint32(pageTurns + 2) {
			spans = append(spans, spanOf(turn+1, turn+1, 0))
		}
		key := fmt.Sprint(first)
		s.Create(key, "id", false, time.Now(), newRecorder()).Append(finalRecord(spans...))
		must(t, s.Flush(bounded(t)))
		d.run("DELETE FROM douki_turns WHERE key = $1 AND first_turn = $2", key, first)
		page, err := s.Replay(t.Context(), key, Reader{}, "")
		if err == nil {
			_, err = s.Replay(t.Context(), key, Reader{}, page.Cursor)
		}
		expectError(t, err, ErrDamaged)
	}
	d.run("DELETE FROM douki_turns")
	_, err := s.Replay(t.Context(), "1", Reader{}, "")
	expectError(t, err, ErrDamaged)
}
