package judge

import (
	"bytes"
	"slices"

	"github.com/douki/douki/wire"
)

// handover catches a referee that took a match over with other rules, because its version was left unchanged.
// The sign is that all the players agree with each other and not with it. No one player can fake that.
type handover struct {
	begun    bool // The present referee has judged a turn.
	happened bool // An earlier one had.
	// against is the most players who have reported one checksum for a turn, with none reporting the referee's or any other.
	against int
}

func (h *handover) compare(c *check) {
	if !slices.ContainsFunc(c.reports, func(report *wire.SlotChecksum) bool { return report.Value != c.truth }) {
		return // As nearly always, so it allocates nothing.
	}
	votes := map[uint32]int{}
	for _, report := range c.reports {
		votes[report.Value]++
	}
	if len(votes) == 2 && votes[c.truth] == 1 {
		h.against = max(h.against, len(c.reports)-1)
	}
}

func (h *handover) changedTheRules(members *Members, result []byte) bool {
	players := members.all
	if !h.happened && !members.resumed || len(players) < 2 {
		return false
	}
	dissent := players[0].result
	split := slices.ContainsFunc(players, func(m *member) bool { return !m.reported || !bytes.Equal(m.result, dissent) })
	return !split && !bytes.Equal(dissent, result) || h.against >= len(players)
}
