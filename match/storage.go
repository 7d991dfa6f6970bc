package match

import "github.com/douki/douki/internal/journal"

// maxUnheardRecords is more than a room ever leaves unsaved: it pauses first.
const maxUnheardRecords = 16

// Saved sends a durable match's turns as soon as they are safe, without waiting for the next pass of the loop.
// Its goroutine serves every match, so it neither waits for a busy one nor runs a game's Start.
func (m *instance) Saved(record journal.Record) {
	m.saved <- record
	if record.Start != nil || !m.mu.TryLock() {
		go m.do(m.hearSaved)
		return
	}
	defer m.mu.Unlock()
	m.doLocked(m.hearSaved)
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
	for len(m.saved) > 0 {
		m.room.Saved(<-m.saved)
	}
}
