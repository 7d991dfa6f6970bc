package judge

import (
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// The history rides in End, so these keep it within the smallest client's frame, also in JSON.
	maxKeptDesyncs   = 32
	maxKeptChecksums = 1024

	// How many repairs in a row a client that does not limit its own is sent on. Without a majority
	// against it, it may be right, and each repair may be the work of a lying opponent.
	maxRepairsOutvoted = 6
	maxRepairsInATie   = 3
	// repairsExpireAfter is the pause that ends a row of repairs, given a newer snapshot.
	repairsExpireAfter = time.Minute
)

// history is a match's first desyncs. Later ones mostly follow from those.
type history struct {
	kept      []*wire.Desync
	checksums int
}

func (h *history) add(desync *wire.Desync) {
	if len(h.kept) < maxKeptDesyncs && h.checksums+len(desync.Checksums) <= maxKeptChecksums {
		h.kept, h.checksums = append(h.kept, desync), h.checksums+len(desync.Checksums)
	}
}

// repairs is one player's row of repairs.
type repairs struct {
	count int
	// The time of the last, and the turn of the snapshot that it began from.
	at   time.Duration
	from lockstep.Turn
}

// inARow does not start again without a newer snapshot, since each repair would replay more than the last.
func (r repairs) inARow(snapshot lockstep.Turn, now time.Duration) int {
	if snapshot > r.from && now-r.at >= repairsExpireAfter {
		return 0
	}
	return r.count
}

// maxRepairs is the limit for those whom a Desync names.
func maxRepairs(desync *wire.Desync) int {
	votes := map[uint32]int{}
	for _, checksum := range desync.Checksums {
		votes[checksum.Value]++
	}
	if slices.ContainsFunc(desync.Checksums, func(c *wire.SlotChecksum) bool { return 2*votes[c.Value] > len(desync.Checksums) }) {
		return maxRepairsOutvoted
	}
	return maxRepairsInATie
}
