package sim

import (
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

// desyncWait is how long a player who reports nothing may hold up a vote.
const desyncWait = 2 * time.Second

// checksums is what this server has been told of the game's state. Its first alarm is checked in full,
// because later ones leave out the slots that have been named.
type checksums struct {
	byTurn map[uint32][]checksum
	// differAt is when two first differed, or 0.
	differAt time.Duration
	// blurred is set once one may have been over the rate limit.
	blurred bool
	// firstAlarm is set during the pass in which a vote raises the first.
	firstAlarm bool
}

type checksum struct{ slot, value uint32 }

func (s *sim) noteChecksum(slot uint32, m *wire.Checksum, certain bool) {
	c := &s.checksums
	c.blurred = c.blurred || !certain
	reports := c.byTurn[m.Turn]
	if slices.ContainsFunc(reports, func(r checksum) bool { return r.slot == slot }) && !c.blurred {
		return
	}
	if c.differAt == 0 && len(reports) > 0 && reports[0].value != m.Value {
		c.differAt = s.now
	}
	c.byTurn[m.Turn] = append(reports, checksum{slot, m.Value})
}

func (s *sim) checkDesync(desync *wire.Desync) {
	s.reach("desync")
	c := &s.checksums
	reports := c.byTurn[desync.Turn]
	differ := slices.ContainsFunc(reports, func(r checksum) bool { return r.value != reports[0].value })
	if !differ || c.firstAlarm && !c.blurred && !slices.Equal(desync.Slots, outsideMajority(reports)) {
		s.fail("desync", "%v, though the checksums are %v", desync, reports)
	}
}

func outsideMajority(reports []checksum) (slots []uint32) {
	counts := map[uint32]int{}
	for _, r := range reports {
		counts[r.value]++
	}
	for _, r := range reports {
		if 2*counts[r.value] <= len(reports) {
			slots = append(slots, r.slot)
		}
	}
	slices.Sort(slots)
	return slots
}

// checkAlarm closes a pass.
func (s *sim) checkAlarm() {
	c := &s.checksums
	c.firstAlarm = false
	if c.differAt != 0 && !c.blurred && s.now-c.differAt >= desyncWait && s.room.View().Counts().Desyncs == 0 && !s.room.View().Ended() {
		s.fail("desync", "checksums differed at %v, and nobody has been told", c.differAt)
	}
}
