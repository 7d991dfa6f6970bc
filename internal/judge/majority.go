package judge

import (
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// maxClaimsPerSlot is also how many saved states a client keeps.
const maxClaimsPerSlot = 4

// Quorum says whose votes a majority is counted among.
type Quorum struct {
	// Seats is the most players that the match holds at once.
	Seats int
	// Absence is how long a player who left without a result still counts as a voter.
	Absence time.Duration
	// Deadline is how long a vote stays open once half of the voters have reported. 0 is for ever.
	Deadline time.Duration
}

// Majority is the [Judge] that believes whatever more than half of the players say.
type Majority struct {
	quorum       Quorum
	checksums    lockstep.Checksums
	claims       map[wire.Slot][]Claim
	halfReported stopwatch
}

// NewMajority returns a judge that has heard nothing yet.
func NewMajority(quorum Quorum) *Majority {
	return &Majority{quorum: quorum, claims: map[wire.Slot][]Claim{}}
}

// Checksum implements [Judge].
func (m *Majority) Checksum(slot wire.Slot, turn lockstep.Turn, value uint32, now time.Duration) *wire.Desync {
	return m.checksums.Report(slot, turn, value, now)
}

// Desyncs implements [Judge].
func (m *Majority) Desyncs(members *Members, oldest lockstep.Turn, now time.Duration) (news, reminders []*wire.Desync) {
	news = m.checksums.Count(members.present, now)
	m.checksums.Forget(oldest)
	return news, m.checksums.Reminders()
}

// Rejoin implements [Judge].
func (m *Majority) Rejoin(slot wire.Slot) { m.checksums.Rejoin(slot) }

// Resync implements [Judge].
func (m *Majority) Resync(slot wire.Slot) bool { return m.checksums.Resync(slot) }

// Vouch implements [Judge].
func (m *Majority) Vouch(slot wire.Slot, claim Claim) {
	claims := append(slices.DeleteFunc(m.claims[slot], func(old Claim) bool { return old.Turn == claim.Turn }), claim)
	m.claims[slot] = slices.Delete(claims, 0, max(0, len(claims)-maxClaimsPerSlot))
}

// Trusted implements [Judge].
func (m *Majority) Trusted(members *Members, now time.Duration) (offers []Offer) {
	votes := map[Claim]int{}
	for _, claims := range m.claims {
		for _, claim := range claims {
			votes[claim]++
		}
	}
	// Two at least, or a player who is alone for a while could plant a state on whoever comes next.
	needed := max(members.voters(m.quorum.Absence, now)/2+1, min(2, m.quorum.Seats))
	for _, slot := range members.present {
		for _, claim := range m.claims[slot] {
			if votes[claim] >= needed {
				offers = append(offers, Offer{claim, slot})
			}
		}
	}
	return offers
}

// Release implements [Judge].
func (m *Majority) Release(slot wire.Slot) { delete(m.claims, slot) }

// Verdict implements [Judge].
func (m *Majority) Verdict(members *Members, now time.Duration) (reason string, result []byte) {
	if members.reports == 0 {
		return "", nil
	}
	voters := members.voters(m.quorum.Absence, now)
	if 2*members.reports > voters {
		votes := map[string]int{}
		for _, report := range members.Reports() {
			if votes[string(report.Result)]++; 2*votes[string(report.Result)] > voters {
				return wire.EndFinished, report.Result
			}
		}
	}
	overdue := m.halfReported.heldFor(2*members.reports >= voters, now) >= m.quorum.Deadline && m.quorum.Deadline > 0
	if members.reports == voters || overdue {
		return wire.EndDisputed, nil
	}
	return "", nil
}

// stopwatch measures how long a condition has held without a break.
type stopwatch struct {
	running bool
	since   time.Duration
}

func (s *stopwatch) heldFor(holds bool, now time.Duration) time.Duration {
	if !holds || !s.running {
		s.since = now
	}
	s.running = holds
	return now - s.since
}
