package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// second is the stretch of ten ticks and 100 bytes that ends with that second. Every third begins with a keyframe.
func second(n uint32) journal.Stretch {
	return journal.Stretch{First: 10*n - 9, Last: 10 * n, Keyframe: n%3 == 1, Frames: bytes.Repeat([]byte{byte(n)}, 100)}
}

func saveSeconds(t *testing.T, w *Writer, heard recorder, first, last uint32) {
	for n := first; n <= last; n++ {
		w.Append(journal.Record{State: fmt.Append(nil, n), Stretches: []journal.Stretch{second(n)}})
		heard.saved(t)
	}
}

func endRecording(t *testing.T, w *Writer, heard recorder, seconds uint32) {
	w.Append(journal.Record{End: new(wire.End), Stretches: []journal.Stretch{{First: 10*seconds + 1, Last: 10*seconds + 1}}})
	heard.saved(t)
}

// pagesOf lists the seconds on each page.
func pagesOf(t *testing.T, s *Store, cursor string, rolls, ended bool) (string, error) {
	var pages [][]uint32
	for cursor != "" {
		from, _ := PlaceOf(cursor)
		reel, err := s.Recordings().Page(t.Context(), "k", from, 350, rolls, ended)
		if err != nil {
			return fmt.Sprint(pages), err
		}
		var seconds []uint32
		for _, stretch := range reel.Stretches {
			if len(stretch.Frames) > 0 {
				seconds = append(seconds, uint32(stretch.Frames[0]))
			}
		}
		pages, cursor = append(pages, seconds), reel.Cursor
	}
	return fmt.Sprint(pages), nil
}

func TestARecordingIsWrittenAgainAfterTheDatabaseGoesBackAndAGapIsNamed(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	w, heard := begin(t, s, "k", 0)
	saveSeconds(t, w, heard, 1, 2)
	restore := d.backUp()
	saveSeconds(t, w, heard, 3, 9)
	endRecording(t, w, heard, 9)
	must(t, s.Beat(t.Context()))
	restore()
	eventually(t, "the match to be written again", func() bool { return d.text(`SELECT ending IS NOT NULL FROM douki_matches`) == "true" })
	if got, err := pagesOf(t, s, "t0", false, true); got != "[[1 2 3 4 5 6] [7 8 9]]" || err != nil {
		t.Fatalf("got %s, %v", got, err)
	}

	d.run(`DELETE FROM douki_stretches WHERE first_tick IN (41, 91)`)
	if got, err := pagesOf(t, s, "t0", false, true); got != "[[1 2 3 4]]" || !errors.Is(err, ErrGap) || !strings.Contains(err.Error(), `from tick 41; the cursor "t61"`) {
		t.Errorf("a gap gives %s, %v", got, err)
	}
	if got, err := pagesOf(t, s, "t61", false, true); got != "[[7 8 9]]" || !errors.Is(err, ErrGap) {
		t.Errorf("a lost ending gives %s, %v", got, err)
	}
}

func TestALateStatementAddsNoStretch(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	s := d.node()
	w, heard := begin(t, s, "k", 0)
	saveSeconds(t, w, heard, 1, 1)
	late := Change{Key: "k", Epoch: 1, Revision: 2, Stretches: []journal.Stretch{second(2)}}
	missed, err := s.tables.Write(t.Context(), s.sight.Load().Mark, Commit{Changes: []Change{late}})
	if must(t, err); len(missed) > 0 {
		t.Fatal("it was fenced")
	}
	d.expect(`SELECT max(last_tick) FROM douki_stretches`, "10")
}

func TestAZonesRecordingRollsAndSoDoItsClips(t *testing.T) {
	t.Parallel()
	s := newDatabase(t).node()
	w, heard := begin(t, s, "k", 0)
	saveSeconds(t, w, heard, 1, 6)
	rolls := second(7)
	rolls.KeepFrom = 31
	for n := uint32(1); n <= 3; n++ {
		clip := second(1)
		clip.Clip, clip.KeepFrom, clip.Note = n, n-1, fmt.Sprint("note ", n)
		w.Append(journal.Record{Stretches: []journal.Stretch{clip, rolls}})
		heard.saved(t)
	}
	if got, err := pagesOf(t, s, "t0", true, false); got != "[[4 5 6 7]]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	clips, err := s.Recordings().Clips(t.Context(), "")
	if notes := []string{"note 3", "note 2"}; err != nil || !slices.EqualFunc(clips, notes, func(c Clip, note string) bool { return c.Note == note }) {
		t.Errorf("got %v, %v", clips, err)
	}
}
