// Package replaypage reads the answers of douki_replay, for the client and the command line alike.
package replaypage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

// ErrMalformed is for an answer that douki_replay would not give.
var ErrMalformed = errors.New("the server's answer is not a page of a replay")

// Page is a stretch of an ended match.
type Page struct {
	Label string
	Start *wire.Start
	Turns []*wire.Turn
	End   *wire.End // Set on the last page at least.
	// Frames are those of a recorded world.
	Frames []*wire.Frame
}

// Fetch calls douki_replay with a cursor, which is empty for the first page, and with the form "frames" or "turns".
type Fetch func(cursor string) (answer []byte, err error)

// All yields each page in turn. An error ends the sequence, and a turn that is missing is one.
func All(fetch Fetch) iter.Seq2[Page, error] { return all(fetch, nil) }

// all gives the pages of a match that has not ended the End that it is given, if any.
func all(fetch Fetch, unended *wire.End) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		next := uint32(1)
		for cursor, more := "", true; more; more = cursor != "" {
			answer, err := fetch(cursor)
			var page Page
			if err == nil {
				page, cursor, err = parse(answer, unended)
			}
			for i := 0; err == nil && i < len(page.Turns); i, next = i+1, next+1 {
				if got := page.Turns[i].GetTurn(); got != next {
					page, err = Page{}, fmt.Errorf("%w: it has turn %d where turn %d belongs", ErrMalformed, got, next)
				}
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// Saved counts what a file holds.
type Saved struct{ Turns, Frames int }

// Save writes all the pages as a replay file. A match that has not ended is an error, unless an End is given for it.
func Save(fetch Fetch, to io.Writer, unended *wire.End) (saved Saved, err error) {
	var file *replay.Writer
	var end *wire.End
	for page, err := range all(fetch, unended) {
		if err == nil && file == nil {
			file, err = replay.NewWriter(to, page.Label, page.Start)
		}
		for i := 0; err == nil && i < len(page.Turns); i++ {
			err = file.WriteTurn(page.Turns[i])
		}
		for i := 0; err == nil && i < len(page.Frames); i++ {
			err = file.WriteFrame(page.Frames[i])
		}
		if err != nil {
			return Saved{}, err
		}
		saved, end = Saved{saved.Turns + len(page.Turns), saved.Frames + len(page.Frames)}, page.End
	}
	return saved, file.Finish(end)
}

func parse(answer []byte, unended *wire.End) (page Page, cursor string, err error) {
	var fields struct {
		Label, Cursor string
		Start, End    *json.RawMessage
	}
	// The one list of each has the name of the page's.
	var batch wire.Turns
	var recorded wire.Frames
	err = errors.Join(json.Unmarshal(answer, &fields), wire.JSON.Unmarshal(answer, &batch), wire.JSON.Unmarshal(answer, &recorded))
	last := fields.Cursor == ""
	if err == nil && (fields.Start == nil || last && fields.End == nil && unended == nil || !last && len(batch.Turns)+len(recorded.Frames) == 0) {
		err = errors.New("it lacks Start, turns or End")
	}
	page = Page{Label: fields.Label, Start: new(wire.Start), Turns: batch.Turns, End: unended, Frames: recorded.Frames}
	if err == nil {
		err = wire.JSON.Unmarshal(*fields.Start, page.Start)
	}
	if err == nil && fields.End != nil {
		page.End = new(wire.End)
		err = wire.JSON.Unmarshal(*fields.End, page.End)
	}
	if err != nil {
		return Page{}, "", fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return page, fields.Cursor, nil
}
