package store

import (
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
	rejected                // The database will never take it.
)

// portion is one match's part of a commit: some whole entries, or else a piece of a large final record.
type portion struct {
	writer   *Writer
	listener Listener
	entries  []*entry
	pieceOf  *entry
	piece    []journal.Span

	outcome outcome
	err     error // Why it was fenced or rejected.
}

// trim cuts the portion down to about maxPortionBytes. Only a final record is divided: the state in any
// other must be committed together with its turns.
func (s *portion) trim() {
	bytes := 0
	for i, e := range s.entries {
		if !e.cut {
			e.unsaved, e.cut = cutRows(e.record.Turns), true
		}
		if i > 0 && bytes+e.bytes > maxPortionBytes {
			s.entries = s.entries[:i]
			return
		}
		bytes += e.bytes
	}
	if first := s.entries[0]; first.record.End != nil {
		if piece := leadingRows(first.unsaved, maxPortionBytes); len(piece) < len(first.unsaved) {
			s.entries, s.pieceOf, s.piece = nil, first, piece
		}
	}
}

// needsDatabase is false for the release of a match that never got a row.
func (s *portion) needsDatabase() bool {
	return s.writer.hasRow || s.pieceOf != nil || !s.entries[0].release
}

// settle notes the outcome and tells the listener.
func (s *portion) settle() {
	if s.outcome == saved {
		s.writer.hasRow = true
		if s.pieceOf != nil {
			s.pieceOf.unsaved = s.pieceOf.unsaved[len(s.piece):]
		}
	}
	switch {
	case s.listener == nil || s.outcome == unsaved:
	case s.outcome == saved:
		for _, e := range s.entries {
			if !e.release {
				s.listener.Saved(e.record)
			} else if e.cause != nil {
				s.listener.Lost(e.cause)
			}
		}
	default:
		s.listener.Lost(s.err)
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
