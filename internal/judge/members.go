package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// Members is everyone who has played in a match, and the result that each reported. It goes by user,
// because a report outlasts its seat and a new seat brings no second one.
type Members struct {
	all     []*member // In order of first arrival.
	byUser  map[string]*member
	present []wire.Slot // In order.
	reports int
}

type member struct {
	who       *wire.Player
	connected bool
	leftAt    time.Duration
	reported  bool
	result    []byte
}

// Report is the result as one player saw it.
type Report struct {
	Player *wire.Player
	Result []byte
}

func (m *Members) arrive(who *wire.Player) {
	known := m.byUser[who.UserId]
	if known == nil {
		known = &member{}
		m.all, m.byUser[who.UserId] = append(m.all, known), known
	}
	known.who, known.connected = who, true
	if at, found := slices.BinarySearch(m.present, wire.Slot(who.Slot)); !found {
		m.present = slices.Insert(m.present, at, wire.Slot(who.Slot))
	}
}

func (m *Members) depart(who *wire.Player, now time.Duration) {
	known := m.byUser[who.UserId]
	known.connected, known.leftAt = false, now
	m.present = slices.DeleteFunc(m.present, func(slot wire.Slot) bool { return slot == wire.Slot(who.Slot) })
}

// Report takes a member's result, and says whether it was their first. Only the first counts.
func (m *Members) Report(userID string, result []byte) bool {
	known := m.byUser[userID]
	if known == nil || known.reported {
		return false
	}
	known.reported, known.result = true, result
	m.reports++
	return true
}

// Reports returns the results reported so far, in their players' order of arrival.
func (m *Members) Reports() (reports []Report) {
	for _, member := range m.all {
		if member.reported {
			reports = append(reports, Report{member.who, member.result})
		}
	}
	return reports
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
