package host

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// Writer saves a match's records in order, and tells the match's Listener how that goes. Neither method waits.
type Writer interface {
	Append(journal.Record)
	// Release lets any node resume the match, once what is queued is saved.
	Release()
}

// Listener hears what became of a Writer's records. Neither method waits.
type Listener interface {
	Saved(journal.Record)
	// Lost is storage's last word on the match.
	Lost(error)
}

// Listener is for the Writer that the match is opened with.
func (m *Match) Listener() Listener { return &m.saves }

// saves follows a match's records from the room to storage and back.
type saves struct {
	match *Match

	mu sync.Mutex
	// unheard is what storage has saved, and the room has yet to hear of. A room pauses before there is much.
	unheard         []journal.Record
	appended, saved int
	receipts        []*receipt
	failed          bool
}

// receipt waits for the commit of the next record that holds the match's state or its end.
type receipt struct {
	record int // Counted from 1. It is 0 until there is one.
	done   chan error
}

var errUnsaved = failure.New(failure.Unavailable, "this server lost the match before that was saved; try again")

func (s *saves) append(record journal.Record) {
	s.mu.Lock()
	s.appended++
	for _, r := range s.receipts {
		if r.record == 0 && (record.State != nil || record.End != nil) {
			r.record = s.appended
		}
	}
	s.mu.Unlock()
	s.match.ports.Writer.Append(record)
}

// Saved wakes the match, so that durable turns go out as soon as they are safe, and not in the next pass of the loop.
// Its goroutine serves every match, so it does none of this one's work.
func (s *saves) Saved(record journal.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved++
	s.receipts = slices.DeleteFunc(s.receipts, func(r *receipt) bool {
		if r.record == s.saved {
			r.done <- nil
		}
		return r.record == s.saved
	})
	if s.unheard = append(s.unheard, record); len(s.unheard) == 1 {
		s.match.factory.steps.do(s.match, s.hear)
	}
}

func (s *saves) Lost(err error) {
	m := s.match
	m.ports.Log.Warn("Douki can no longer save this match: %v", err)
	s.fail()
	go m.Do(func() {
		s.hear()
		if errors.Is(err, journal.ErrFenced) && !m.Config.Durable {
			m.room.End(wire.EndError, "the server was silent for so long that the match was given up")
		}
		m.room.Abandon("this server can no longer save the match")
	})
}

func (s *saves) hear() {
	s.mu.Lock()
	records := s.unheard
	s.unheard = nil
	s.mu.Unlock()
	for _, record := range records {
		s.match.room.Saved(record)
	}
}

func (s *saves) fail() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.receipts {
		r.done <- errUnsaved
	}
	s.receipts, s.failed = nil, true
}

// expect is called in the step that makes a change, and gives the function that waits until it is saved.
func (s *saves) expect() (await func(context.Context) error) {
	r := &receipt{done: make(chan error, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed {
		r.done <- errUnsaved
	} else {
		s.receipts = append(s.receipts, r)
	}
	return func(ctx context.Context) error {
		select {
		case err := <-r.done:
			return err
		case <-ctx.Done():
			return ErrNotSavedYet
		}
	}
}

// isLost reports whether storage has given a durable match up. Its room hears of that a moment later.
func (s *saves) isLost() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.match.Config.Durable && s.failed
}
