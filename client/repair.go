package client

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

const (
	// A repair costs as long as the turns that it plays again took, and at least minRepairCost. The next waits
	// until all but freeRepairs are paid for. That bounds what a broken build, or an opponent's lies, can cost.
	minRepairCost = 2 * time.Second
	freeRepairs   = 2

	// A snapshot takes so long to be agreed, and then goes up at least this fast.
	agreeTime            = 2 * time.Second
	uploadBytesPerSecond = 50_000

	// A Resync is sent again this long after a refusal, or after no answer at all.
	resyncRetry   = time.Second
	resyncTimeout = 30 * time.Second
)

// Repair is a [Runner]'s event for what came of a Desync that named this player.
type Repair struct {
	Outcome RepairOutcome
	Desync  *wire.Desync
	// Before is the state after the Desync's turn as this game first had it, and After as the repair played it again.
	// Either is nil if the runner does not have it. They are equal if the fault repeats: `douki desync` sets Before beside the right state.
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
	// RepairFailed means that the state still differs from the majority's or the referee's. The next repair waits for a later snapshot.
	RepairFailed RepairOutcome = "failed"
	// Unrepairable means that a repair has failed, and the match has no snapshots to skip the fault. Play goes on with the state as it is.
	Unrepairable RepairOutcome = "unrepairable"
)

// repairer brings a diverged game back in step, and says how that went.
type repairer struct {
	link  Link
	terms terms.Terms
	tell  func(*Repair)

	current *Repair // Nil unless one is under way.
	// deferred is set until its time has come, and play goes on meanwhile.
	deferred bool
	// awaitsSnapshot is set from then until the game has gone back, and its states are not worth reporting.
	awaitsSnapshot bool
	nextResync     time.Duration

	turn           uint32 // The last that was played.
	paidAt, credit time.Duration
	// Playing faultTurn again goes wrong again. By clearTurn the server should have a later snapshot.
	faultTurn, clearTurn uint32
}

// named takes a Desync that names this player, and the state that it reported.
func (r *repairer) named(desync *wire.Desync, before []byte, now time.Duration) {
	if r.current != nil {
		return
	}
	if desync.SnapshotTurn >= r.faultTurn {
		r.clearTurn = 0
	}
	r.current, r.deferred = &Repair{Desync: desync, Before: before}, true
	if r.faultTurn > 0 && r.terms.SnapshotEvery == 0 {
		r.finish(Unrepairable)
	}
	r.begin(now)
}

// begin starts a repair whose time has come.
func (r *repairer) begin(now time.Duration) {
	if r.deferred && r.turn >= r.clearTurn && now >= r.paidAt-r.credit {
		r.deferred, r.awaitsSnapshot, r.nextResync = false, true, now
	}
}

func (r *repairer) send(now time.Duration) {
	if r.begin(now); r.awaitsSnapshot && now >= r.nextResync && r.link.Send(&wire.Resync{SelfLimited: true}) == nil {
		r.nextResync = now + resyncTimeout
	}
}

func (r *repairer) refused(refusal *wire.Refusal, now time.Duration) {
	if wire.Op(refusal.OpCode) == wire.OpResync {
		r.nextResync = now + resyncRetry
	}
}

// restored follows the loading of a snapshot. One from the Desync's turn on is itself the agreed state.
func (r *repairer) restored(turn uint32, state []byte, now time.Duration) {
	if r.awaitsSnapshot {
		cost := max(time.Duration(r.turn-min(turn, r.turn))*r.terms.Interval, minRepairCost)
		r.paidAt, r.credit = max(r.paidAt, now)+cost, max(r.credit, freeRepairs*cost)
	}
	if r.turn, r.awaitsSnapshot = turn, false; r.current != nil && turn >= r.current.Desync.Turn {
		if turn == r.current.Desync.Turn {
			r.current.After = state
		}
		r.finish(Repaired)
	}
}

// played follows each confirmed turn.
func (r *repairer) played(turn uint32, state func() []byte) {
	if r.turn = turn; r.current == nil || r.deferred || r.awaitsSnapshot || turn != r.current.Desync.Turn {
		return
	}
	r.current.After = state()
	after, checksums := terms.Checksum(state()), r.current.Desync.Checksums
	truth, known := trueChecksum(checksums)
	own := r.link.Welcome().Slot
	switch {
	case known && after != truth:
		every := max(r.terms.SnapshotEvery, 1)
		upload := agreeTime + time.Duration(len(r.current.After))*time.Second/uploadBytesPerSecond
		r.faultTurn, r.clearTurn = turn, (turn+every-1)/every*every+r.terms.Turns(upload)
		r.finish(RepairFailed)
	case !known && slices.ContainsFunc(checksums, func(c *wire.SlotChecksum) bool { return c.Slot == own && c.Value == after }):
		r.finish(Unchanged)
	default:
		r.finish(Repaired)
	}
}

func (r *repairer) finish(outcome RepairOutcome) {
	r.current.Outcome = outcome
	r.tell(r.current)
	r.current, r.deferred = nil, false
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
