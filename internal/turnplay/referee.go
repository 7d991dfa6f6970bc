package turnplay

import (
	"time"

	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// maxAssignedTurns is how many turns a referee in the plugin plays between two reports.
const maxAssignedTurns = 256

// Referee hires, watches and replaces a match's referee. A worker that has the job joins as a client.
// One in the plugin calls Consult. What the room itself calls does nothing on a nil Referee.
type Referee struct {
	reports *Reports
	start   *wire.Start // Nil until clients may see it.
	now     time.Duration
	over    bool
	fault   string
}

// SetTime holds for every call that follows.
func (r *Referee) SetTime(now time.Duration) {
	if r != nil {
		r.now = now
	}
}

// IsAwaited reports whether the turns may hold a result that no referee has seen.
func (r *Referee) IsAwaited() bool {
	return r != nil && r.start != nil && !r.reports.post.IsCurrent(r.reports.feed.Visible())
}

// IsWanted reports whether Hire would succeed.
func (r *Referee) IsWanted() bool { return !r.over && r.reports.post.IsOpen(r.now) }

// IsMissing reports whether the match goes on with no referee at work.
func (r *Referee) IsMissing() bool { return !r.over && !r.reports.post.IsStaffed() }

// Lag is how many turns the referee is behind the players.
func (r *Referee) Lag() int {
	if r.over || r.IsMissing() {
		return 0
	}
	return int(r.reports.post.Lag(r.reports.feed.Visible()))
}

// Hire gives the job to a worker's user id, or to any name that no user has, if nobody has it.
func (r *Referee) Hire(holder string) bool { return r.IsWanted() && r.reports.post.Hire(holder, r.now) }

// Resign ends a holder's job, so that another can be hired.
func (r *Referee) Resign(holder, why string) {
	if r.IsHeldBy(holder) && !r.over {
		r.replace(why)
	}
}

// Findings is what a referee in the plugin has worked out since its last Consult.
type Findings struct {
	// Played is its last turn, which is 0 until it has had an Assignment with Start.
	Played    lockstep.Turn
	Checksums []*wire.Checksum
	Snapshot  *judge.Snapshot // Nil if it has no new one.
	// Wanted is its state after the turn that the Assignment asked for, or nil.
	Wanted  *wire.Snapshot
	Decided bool
	Result  []byte
	Places  []uint32
}

// Assignment is its next work. Nothing in it ever changes, so it can be read off the match loop.
type Assignment struct {
	// Start is nil in the lobby.
	Start *wire.Start
	// Snapshot, if not nil, is to be loaded before the turns.
	Snapshot *judge.Snapshot
	// Turns are each a wire.Turn in protobuf.
	Turns [][]byte
	// Wanted is a turn whose state is wanted for a desync, or 0.
	Wanted uint32
	// Head is the turn that the players have reached.
	Head lockstep.Turn
}

// Consult takes a holder's findings and gives them more work. It reports false once the job is over.
func (r *Referee) Consult(holder string, found Findings) (next Assignment, employed bool) {
	if !r.IsHeldBy(holder) || r.over {
		return next, false
	}
	if !r.reports.post.IsStaffed() {
		r.arrive()
	}
	if next.Start = r.start; r.start == nil {
		return next, true
	}
	r.take(found)
	feed := r.reports.feed
	from := found.Played
	if s := r.reports.ledger.Snapshot(feed.Visible()); from == 0 && s.Turn > 0 {
		next.Snapshot, from = s, s.Turn
	}
	last := min(feed.Visible(), from+maxAssignedTurns)
	for turn := from + 1; turn <= last; turn++ {
		next.Turns = append(next.Turns, feed.Log().At(turn))
	}
	if q := &r.reports.inquiries; q.awaited(judge.RefereeSlot, r.now) != nil {
		next.Wanted = q.open.turn
	}
	next.Head = feed.Visible()
	return next, true
}

func (r *Referee) take(found Findings) {
	reports := r.reports
	reports.post.Progress(found.Played, r.now)
	for _, checksum := range found.Checksums {
		_ = reports.takeChecksum(judge.RefereeSlot, lockstep.Turn(checksum.Turn), checksum.Value, r.now) // It has only visible turns.
	}
	if found.Snapshot != nil {
		reports.ledger.Keep(found.Snapshot, reports.feed.SpectatorHorizon())
	}
	if found.Wanted != nil {
		_ = reports.inquiries.take(judge.RefereeSlot, found.Wanted, r.now) // A failure ends the inquiry.
	}
	if found.Decided {
		_ = reports.decide(found.Result, found.Places) // Watch hears of it.
	}
}

// IsHeldBy reports whether this user has the job.
func (r *Referee) IsHeldBy(holder string) bool {
	return r != nil && holder != "" && r.reports.post.Holder() == holder
}

func (r *Referee) arrive() { r.reports.post.Arrive(r.reports.feed.Visible(), r.now) }

func (r *Referee) begin(start *wire.Start) {
	if r != nil {
		r.start = start
	}
}

func (r *Referee) end() {
	if r != nil {
		r.over = true
	}
}

// Decision is the referee's result, if it has given one.
func (r *Referee) Decision() (result []byte, decided bool) {
	if r == nil {
		return nil, false
	}
	return r.reports.referee.Decision()
}

// Places are those that came with the Decision.
func (r *Referee) Places() []uint32 { return r.reports.places }

// HasPlayed reports whether a referee is here, and has played up to a turn or else all that there are.
func (r *Referee) HasPlayed(turn uint32) bool {
	return r.reports.post.IsStaffed() && r.reports.post.Lag(min(lockstep.Turn(turn), r.reports.feed.Visible())) == 0
}

// Watch replaces a referee that has failed.
func (r *Referee) Watch() {
	if r == nil {
		return
	}
	if why := r.reports.post.Fault(r.reports.feed.Visible(), r.now); why != "" || r.reports.misplaced != nil {
		r.replace(why)
	}
	visible := r.reports.feed.Visible()
	r.reports.referee.SetProgress(r.reports.post.IsAtWork(visible), r.reports.post.IsCurrent(visible))
}

func (r *Referee) replace(why string) {
	if err := r.reports.misplaced; err != nil {
		why, r.reports.misplaced = "its result was refused: "+err.Error(), nil
	}
	if _, decided := r.Decision(); decided {
		return // Its work is done, and the match is about to end.
	}
	if c := r.reports.clients.At(judge.RefereeSlot); c != nil {
		r.reports.clients.Dismiss(c, 0, wire.Refuse(wire.Replaced, "another referee takes over, since %s", why))
	}
	r.reports.post.Vacate(r.now)
	r.reports.ledger.AbortUpload(judge.RefereeSlot)
	r.reports.ledger.Release(judge.RefereeSlot)
	r.fault = why
}

// DrainFault says, for the log, why a referee was replaced.
func (r *Referee) DrainFault() (fault string) {
	if r != nil {
		fault, r.fault = r.fault, ""
	}
	return fault
}
