package room

import (
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// voteGrace is how long a player who left without a Result still counts as a voter.
const voteGrace = 30 * time.Second

// members is everyone who has played in a lockstep match, and their votes on its result. It goes by user,
// because a vote outlasts its seat and a new seat brings no second vote.
type members struct {
	all     []*member
	byUser  map[string]*member
	reports int
}

type member struct {
	who       *wire.Player
	connected bool
	leftAt    time.Duration
	reported  bool
	result    []byte
}

func (m *members) arrive(who *wire.Player) {
	known := m.byUser[who.UserId]
	if known == nil {
		known = &member{}
		m.all = append(m.all, known)
		put(&m.byUser, who.UserId, known)
	}
	known.who, known.connected = who, true
}

func (m *members) depart(who *wire.Player, now time.Duration) {
	known := m.byUser[who.UserId]
	known.connected, known.leftAt = false, now
}

// report takes a member's vote, and says whether it was their first.
func (m *members) report(userID string, result []byte) bool {
	voter := m.byUser[userID]
	if voter == nil || voter.reported {
		return false
	}
	voter.reported, voter.result = true, result
	m.reports++
	return true
}

func (m *members) voters(now time.Duration) (count int) {
	for _, member := range m.all {
		if member.connected || member.reported || now-member.leftAt < voteGrace {
			count++
		}
	}
	return count
}

// verdict returns the reason for which the votes end the match, or "" while they do not.
func (m *members) verdict(now time.Duration) (reason string, result []byte) {
	if m.reports == 0 {
		return "", nil
	}
	voters := m.voters(now)
	if 2*m.reports <= voters {
		return "", nil
	}
	votes := map[string]int{}
	for _, member := range m.all {
		if member.reported {
			if votes[string(member.result)]++; 2*votes[string(member.result)] > voters {
				return wire.EndFinished, member.result
			}
		}
	}
	if m.reports == voters {
		return wire.EndDisputed, nil
	}
	return "", nil
}

func (m *members) players() []*wire.Player {
	players := make([]*wire.Player, len(m.all))
	for i, member := range m.all {
		players[i] = member.who
	}
	slices.SortFunc(players, func(a, b *wire.Player) int { return int(a.Slot) - int(b.Slot) })
	return players
}

func (r *Room) result(c *Client, result *wire.Result) *wire.Refusal {
	if len(result.Data) > wire.MaxResultBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a result holds at most %d", len(result.Data), wire.MaxResultBytes)
	}
	if r.members.report(c.userID, result.Data) {
		r.storage.stateChanged = true
	}
	return nil
}
