package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Members is everyone who has played in a match, and the result that each reported. It goes by user,
// because a report outlasts its seat and a new seat brings no second one.
type Members struct {
	all     []*member // In order of first arrival.
	byUser  map[string]*member
	present []wire.Slot // In order.
	reports int
	resumed bool
}

type member struct {
	who       *wire.Player
	connected bool
	leftAt    time.Duration
	quit      bool
	// absences counts the times that they left, and away is how long they were gone before they last came back.
	absences int
	away     time.Duration

	reported   bool
	reportedAt lockstep.Turn
	result     []byte
}

// Report is the result as one player saw it.
type Report struct {
	Player *wire.Player
	Turn   lockstep.Turn // How far the match had come.
	Result []byte
}

// Absence is how much of the match one player has missed.
type Absence struct {
	Player     *wire.Player
	Times      int
	Total      time.Duration
	Away, Quit bool
}

func (m *Members) arrive(who *wire.Player, now time.Duration) {
	known := m.byUser[who.UserId]
	if known == nil {
		known = &member{}
		m.all, m.byUser[who.UserId] = append(m.all, known), known
	} else if !known.connected {
		known.away += now - known.leftAt
	}
	known.who, known.connected, known.quit = who, true, false
	if at, found := slices.BinarySearch(m.present, wire.Slot(who.Slot)); !found {
		m.present = slices.Insert(m.present, at, wire.Slot(who.Slot))
	}
}

func (m *Members) depart(who *wire.Player, now time.Duration) {
	known := m.byUser[who.UserId]
	known.connected, known.leftAt = false, now
	known.absences++
	m.present = slices.DeleteFunc(m.present, func(slot wire.Slot) bool { return slot == wire.Slot(who.Slot) })
}

// Report takes a member's result, and says whether it was their first. Only the first counts.
func (m *Members) Report(userID string, turn lockstep.Turn, result []byte) bool {
	known := m.byUser[userID]
	if known == nil || known.reported {
		return false
	}
	known.reported, known.reportedAt, known.result = true, turn, result
	m.reports++
	return true
}

// Reports returns the results reported so far, in their players' order of arrival.
func (m *Members) Reports() (reports []Report) {
	for _, member := range m.all {
		if member.reported {
			reports = append(reports, Report{member.who, member.reportedAt, member.result})
		}
	}
	return reports
}

// Quit notes that the player who left a slot will not be back, and so has no vote unless they have reported.
func (m *Members) Quit(slot wire.Slot) {
	for _, member := range m.all {
		member.quit = member.quit || wire.Slot(member.who.Slot) == slot
	}
}

// Absences lists the members who have ever been away, in their order of arrival.
func (m *Members) Absences(now time.Duration) (absences []Absence) {
	for _, member := range m.all {
		a := Absence{member.who, member.absences, member.away, !member.connected, member.quit}
		if a.Away {
			a.Times, a.Total = max(1, a.Times), a.Total+now-member.leftAt
		}
		if a.Times > 0 {
			absences = append(absences, a)
		}
	}
	return absences
}

// Restore adds a member of a match that is being resumed. They count as having left at that moment, which errs
// towards their vote, but that is no absence of their making.
func (m *Members) Restore(who *wire.Player) {
	if m.byUser[who.UserId] == nil {
		m.byUser[who.UserId] = &member{}
		m.all = append(m.all, m.byUser[who.UserId])
	}
	m.byUser[who.UserId].who, m.byUser[who.UserId].quit, m.resumed = who, false, true
}

// RestoreAbsences sets what a restored member had missed before the resume.
func (m *Members) RestoreAbsences(userID string, times int, total time.Duration) {
	if known := m.byUser[userID]; known != nil {
		known.absences, known.away = times, total
	}
}

// Player returns a member under their latest slot, or nil.
func (m *Members) Player(userID string) *wire.Player {
	if known := m.byUser[userID]; known != nil {
		return known.who
	}
	return nil
}

// voters counts those who are here, have reported, or dropped out less than absence ago.
func (m *Members) voters(absence, now time.Duration) (count int) {
	for _, member := range m.all {
		if member.connected || member.reported || !member.quit && now-member.leftAt < absence {
			count++
		}
	}
	return count
}

// Has reports whether a user has played.
func (m *Members) Has(userID string) bool { return m.byUser[userID] != nil }

// Players returns every member under their latest slot, in slot order.
func (m *Members) Players() []*wire.Player {
	players := make([]*wire.Player, len(m.all))
	for i, member := range m.all {
		players[i] = member.who
	}
	slices.SortFunc(players, func(a, b *wire.Player) int { return cmp.Compare(a.Slot, b.Slot) })
	return players
}
