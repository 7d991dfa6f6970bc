package accounts

import "github.com/douki/douki/internal/limit"

// durableTurnBytes is what the row of a durable turn takes besides the turn.
const durableTurnBytes = 200

// Meter charges one match's users for what it holds. Each pays for their own ops, and those who are seated share the rest.
// Read is for one goroutine at a time.
type Meter struct {
	quotas  *Quotas
	durable bool
	// stored is set until the first reading of a resumed match, whose turns have been charged to the disk before.
	stored                            bool
	turns, sharedBytes, recordedBytes int
	// users is nil once the meter is closed. The lock of the quotas guards it.
	users map[string]*reading
}

type reading struct {
	opBytes, logBytes, matches int
	current                    bool
}

// NewMeter makes that of a new or a resumed match.
func (q *Quotas) NewMeter(durable, resumed bool) *Meter {
	return &Meter{quotas: q, durable: durable, stored: resumed, users: map[string]*reading{}}
}

// Read brings the charges up to date. It reports whether the match must end, since none of its players may add to its log.
func (m *Meter) Read(use limit.Use) (spent bool) {
	seated, rest := 0, use.LogBytes
	spent = use.Turns > 0
	for _, u := range use.Users {
		if rest -= u.OpBytes; u.Seated {
			seated++
			spent = spent && m.quotas.CheckLog(u.ID) != nil
		}
	}
	var logShare, rowShare int
	if seated > 0 {
		logShare = max(0, rest-m.sharedBytes) / seated
		m.sharedBytes += logShare * seated
		if m.durable {
			rowShare = (use.Turns - m.turns) * durableTurnBytes / seated
		}
		recordedShare := (use.RecordedBytes - m.recordedBytes) / seated
		rowShare, m.recordedBytes = rowShare+recordedShare, m.recordedBytes+recordedShare*seated
	}
	m.turns = use.Turns

	m.quotas.mu.Lock()
	defer m.quotas.mu.Unlock()
	if m.users == nil {
		return false
	}
	for _, u := range use.Users {
		if u.Seated {
			m.charge(u, logShare, rowShare)
		} else if u.Connected || u.OpBytes > 0 || m.users[u.ID] != nil {
			m.charge(u, 0, 0)
		}
	}
	m.stored = false
	m.releaseUnread()
	return spent && seated > 0
}

func (m *Meter) charge(u limit.User, logShare, rowShare int) {
	last, total := m.users[u.ID], m.quotas.user(u.ID)
	if last == nil {
		last = new(reading)
		m.users[u.ID] = last
	}
	grown, matches := u.OpBytes-last.opBytes+logShare, 0
	if u.Connected {
		matches = 1
	}
	total.logBytes, total.matches = total.logBytes+grown, total.matches+matches-last.matches
	if !m.stored {
		total.unchargedBytes += grown + rowShare
	}
	if total.logBytes >= m.quotas.limits.LogBytes {
		m.quotas.anyFull.Store(true)
	}
	*last = reading{u.OpBytes, last.logBytes + grown, matches, true}
}

// releaseUnread gives their charges back to those whom the match no longer names.
func (m *Meter) releaseUnread() {
	for userID, last := range m.users {
		if !last.current {
			total := m.quotas.user(userID)
			total.logBytes, total.matches = total.logBytes-last.logBytes, total.matches-last.matches
			delete(m.users, userID)
		}
		last.current = false
	}
}

// Close gives back all that the match held in memory. It does nothing a second time, or to a nil Meter.
func (m *Meter) Close() {
	if m != nil {
		m.quotas.mu.Lock()
		defer m.quotas.mu.Unlock()
		m.releaseUnread()
		m.users = nil
	}
}
