package store

import (
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/turncodec"
)

// A row of douki_turns ends with the turn that reaches either limit, which keeps replay pages near their size.
const (
	rowBytes = 32 << 10
	rowTurns = 1024
)

// outcome is what became of a portion.
type outcome uint8

const (
	unsaved  outcome = iota // Worth trying again.
	saved                   // Committed.
	fenced                  // The match has another owner, or is gone.
	rejected                // The database will never take it, though the match is still this node's.
)

// portion is one match's part of a commit: some whole entries, or else a piece of a large one.
type portion struct {
	writer   *Writer
	listener Listener
	entries  []*entry
	pieceOf  *entry
	piece    []journal.Span
	strict   bool

	outcome outcome
	err     error // Why it was fenced or rejected.
}

// trim cuts the portion down to about maxPortionBytes. Only a final record, or turns that are written again, are divided:
// the state in any other must be committed together with its turns.
func (s *portion) trim(seen *sight) {
	bytes := 0
	for i, e := range s.entries {
		if !e.cut {
			e.Turns, e.cut = cutRows(e.Turns), true
		}
		if i > 0 && (bytes+e.bytes > maxPortionBytes || s.writer.mustList(e)) {
			s.entries = s.entries[:i]
			return
		}
		bytes += e.bytes
		if e.hasDealings() && e.at.Before(seen.lastSetback().Add(strictTime)) {
			// Joined to a later one, it could wait for a zone that waits for it.
			s.entries, s.strict = s.entries[:i+1], true
			break
		}
	}
	if first := s.entries[0]; first.Ending != nil || first.redo {
		if piece := leadingRows(first.Turns, maxPortionBytes); len(piece) < len(first.Turns) {
			s.entries, s.pieceOf, s.piece = nil, first, piece
		}
	}
}

// needsDatabase is false for the release of a match that never got a row.
func (s *portion) needsDatabase() bool {
	return s.writer.hasRow || s.pieceOf != nil || !s.entries[0].isRelease() || s.entries[0].redo
}

func (s *portion) describe(c *Change) {
	w := s.writer
	c.Key, c.Epoch, c.New, c.Durable, c.CreatedAt = w.key, w.epoch, !w.hasRow, w.durable, w.createdAt
	if c.Turns, c.Strict = s.piece, s.strict; s.pieceOf != nil && s.pieceOf.Revision > 0 {
		c.Revision, c.Players = s.pieceOf.Revision-1, s.pieceOf.Players // So that they hear "not ended yet" meanwhile.
	}
	for _, e := range s.entries {
		c.Turns, c.Stretches = append(c.Turns, e.Turns...), append(c.Stretches, e.Stretches...)
		c.merge(&e.Change)
	}
}

// settle notes what was saved, and tells the listener.
func (s *portion) settle() {
	if s.outcome != saved {
		return
	}
	w := s.writer
	if !w.hasRow {
		w.hasRow, w.rowBeat = true, w.committer.node.beats.Load()
	}
	w.waitingSince = time.Time{}
	if e := s.pieceOf; e != nil {
		w.noteTurns(e, s.piece)
		e.Turns = e.Turns[len(s.piece):]
	}
	for _, e := range s.entries {
		w.remember(e)
		switch {
		case s.listener == nil:
		case e.record != nil:
			s.listener.Saved(*e.record)
		case e.cause != nil:
			s.listener.Lost(e.cause)
		}
	}
}

// leadingRows returns rows up to and including the one that reaches the size.
func leadingRows(rows []journal.Span, bytes int) []journal.Span {
	for i, row := range rows {
		if bytes -= len(row.Data); bytes <= 0 {
			return rows[:i+1]
		}
	}
	return rows
}

// cutRows divides long spans between turns, without copying their data.
func cutRows(spans []journal.Span) []journal.Span {
	rows := make([]journal.Span, 0, len(spans))
	for _, span := range spans {
		for size, turns := 0, uint32(0); span.First+turns < span.Last; {
			length, ok := turncodec.FirstTurnSize(span.Data[size:])
			if !ok {
				break
			}
			size, turns = size+length, turns+1
			if size >= rowBytes || turns == rowTurns {
				rows = append(rows, journal.Span{First: span.First, Last: span.First + turns - 1, Data: span.Data[:size]})
				span.First, span.Data = span.First+turns, span.Data[size:]
				size, turns = 0, 0
			}
		}
		if len(span.Data) > 0 {
			rows = append(rows, span)
		}
	}
	return rows
}
