package match

import (
	"sync"

	"github.com/douki/douki/internal/journal"
)

// savedRecords is what storage has saved, and the room has yet to hear of. A room pauses before there are many.
type savedRecords struct {
	mu      sync.Mutex
	unheard []journal.Record
}

// add reports whether the match must be woken, which it has been already unless this record is the first.
func (s *savedRecords) add(record journal.Record) (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unheard = append(s.unheard, record)
	return len(s.unheard) == 1
}

func (s *savedRecords) take() (records []journal.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	records, s.unheard = s.unheard, nil
	return records
}

// Saved wakes the match, so that durable turns go out as soon as they are safe, and not in the next pass of the loop.
// Its goroutine serves every match, so it does none of this one's work.
func (m *instance) Saved(record journal.Record) {
	if m.saved.add(record) {
		go m.do(m.hearSaved)
	}
}

// Lost is storage's last word on this match.
func (m *instance) Lost(err error) {
	m.logger.Warn("Douki can no longer save this match: %v", err)
	go m.do(func() {
		m.hearSaved()
		m.room.Abandon("this server can no longer save the match")
	})
}

func (m *instance) hearSaved() {
	for _, record := range m.saved.take() {
		m.room.Saved(record)
	}
}
