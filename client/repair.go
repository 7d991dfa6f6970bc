package client

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

const (
	// maxRepairsInARow bounds what a broken build, or an opponent's lies, can cost.
	maxRepairsInARow = 3
	// repairsExpireAfter is the quiet time that ends a row, if the next repair would not replay the same turns in vain.
	repairsExpireAfter = time.Minute

	// A Resync is sent again this long after a refusal, or after no answer at all.
	resyncRetry   = time.Second
	resyncTimeout = 30 * time.Second
)

// Repair is a [Runner]'s event for what came of a Desync that named this player.
type Repair struct {
	Outcome RepairOutcome
	Desync  *wire.Desync
	// Before is the state after the Desync's turn as this game first had it, and After as the repair played it again.
	// Their difference shows the bug. Either is nil if the runner does not have it.
	Before, After []byte
}

// RepairOutcome says how a repair went.
type RepairOutcome string

// The outcomes.
const (
	// Repaired means that the game is in step again.
	Repaired RepairOutcome = "repaired"
	// Unchanged means that there was no majority, and playing again gave the same state. The fault is probably another's.
	Unchanged RepairOutcome = "unchanged"
	// RepairFailed means that the state still differs from the majority's or the referee's.
	RepairFailed RepairOutcome = "failed"
	// Unrepairable means that the runner has stopped trying. Play goes on with the state as it is.
	Unrepairable RepairOutcome = "unrepairable"
)

// repairer brings a diverged game back in step, and says how that went.
type repairer struct {
	link Link
	tell func(*Repair)

	current *Repair // Nil unless one is under way.
	// awaitsSnapshot is set until the game has gone back, and until then its states are not worth reporting.
	awaitsSnapshot bool
	nextResync     time.Duration

	inARow       int
	lastAt       time.Duration
	lastSnapshot uint32
	lastOutcome  RepairOutcome
}

// named takes a Desync that names this player, and the state that it reported.
func (r *repairer) named(desync *wire.Desync, before []byte, now time.Duration) {
	if r.current != nil {
		return
	}
	if now-r.lastAt >= repairsExpireAfter && (r.lastOutcome == Repaired || desync.SnapshotTurn > r.lastSnapshot) {
		r.inARow = 0
	}
	r.current = &Repair{Desync: desync, Before: before}
	if r.inARow == maxRepairsInARow {
		r.finish(Unrepairable)
		return
	}
	r.inARow, r.lastAt, r.lastSnapshot = r.inARow+1, now, desync.SnapshotTurn
	r.awaitsSnapshot, r.nextResync = true, now
}

func (r *repairer) send(now time.Duration) {
	if r.awaitsSnapshot && now >= r.nextResync && r.link.Send(&wire.Resync{SelfLimited: true}) == nil {
		r.nextResync = now + resyncTimeout
	}
}

func (r *repairer) refused(refusal *wire.Refusal, now time.Duration) {
	if wire.Op(refusal.OpCode) == wire.OpResync {
		r.nextResync = now + resyncRetry
	}
}

// restored follows the loading of a snapshot. One from the Desync's turn on is itself the agreed state.
func (r *repairer) restored(turn uint32, state []byte) {
	if r.awaitsSnapshot = false; r.current != nil && turn >= r.current.Desync.Turn {
		if turn == r.current.Desync.Turn {
			r.current.After = state
		}
		r.finish(Repaired)
	}
}

// played follows each confirmed turn.
func (r *repairer) played(turn uint32, state func() []byte) {
	if r.current == nil || r.awaitsSnapshot || turn != r.current.Desync.Turn {
		return
	}
	r.current.After = state()
	after, checksums := terms.Checksum(state()), r.current.Desync.Checksums
	truth, known := trueChecksum(checksums)
	own := r.link.Welcome().Slot
	switch {
	case known && after != truth:
		r.finish(RepairFailed)
	case !known && slices.ContainsFunc(checksums, func(c *wire.SlotChecksum) bool { return c.Slot == own && c.Value == after }):
		r.finish(Unchanged)
	default:
		r.finish(Repaired)
	}
}

func (r *repairer) finish(outcome RepairOutcome) {
	r.current.Outcome, r.lastOutcome = outcome, outcome
	r.tell(r.current)
	r.current = nil
}

// trueChecksum is the referee's, or else the majority's.
func trueChecksum(checksums []*wire.SlotChecksum) (value uint32, known bool) {
	votes := map[uint32]int{}
	for _, checksum := range checksums {
		if votes[checksum.Value]++; checksum.Slot == 0 || 2*votes[checksum.Value] > len(checksums) {
			return checksum.Value, true
		}
	}
	return 0, false
}

// confirmations remembers a checksum of each state that the game was given, so that a repair need not give it again.
type confirmations struct {
	first uint32
	sums  []uint32
}

// isNews notes the state after a turn, and reports whether the game has yet to see it.
func (c *confirmations) isNews(turn uint32, state []byte) bool {
	sum := terms.Checksum(state)
	if turn < c.first || turn-c.first > uint32(len(c.sums)) {
		c.first, c.sums = turn, nil // A snapshot has skipped some.
	}
	i := int(turn - c.first)
	if i == len(c.sums) {
		c.sums = append(c.sums, sum)
		return true
	}
	changed := c.sums[i] != sum
	c.sums[i] = sum
	return changed
}
