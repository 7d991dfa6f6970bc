package turnplay

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Reports checks what clients report and takes it to the ledger, and sends out what that decides.
type Reports struct {
	ledger *judge.Ledger // Empty without lockstep.
	// Both are nil in a match without a referee.
	referee *judge.Referee
	post    *judge.Post
	// places came with the referee's result. CheckPlaces is the room's.
	places      []uint32
	CheckPlaces func([]uint32) error
	// misplaced is why a result was refused, until its referee has been replaced.
	misplaced error

	clients *clients.Set
	feed    *feed.Feed
	journal *journal.Journal

	inquiries     inquiries
	hasSpectators bool
	// delayed are the desyncs whose turn the spectators have yet to see.
	delayed  []*wire.Desync
	unlogged []*wire.Desync
	desyncs  int
}

func newReports(c *config.Match, set *clients.Set, f *feed.Feed, j *journal.Journal) (*Reports, *Referee) {
	r := &Reports{clients: set, feed: f, journal: j, inquiries: inquiries{clients: set}, hasSpectators: c.MaxSpectators > 0}
	if c.Referee == "" {
		quorum := judge.Quorum{Seats: c.MaxPlayers, Absence: c.Result.Absence(), Deadline: time.Duration(c.Result.DeadlineSec) * time.Second}
		r.ledger = judge.NewLedger(judge.NewMajority(quorum))
		return r, nil
	}
	r.referee, r.post = judge.NewReferee(c.Result.Absence(), c.Result.RefereeWait()), judge.NewPost(c.TickRate)
	r.ledger = judge.NewLedger(r.referee)
	return r, &Referee{reports: r}
}

// Checksum takes a client's, of its state after a turn.
func (r *Reports) Checksum(c *clients.Client, m *wire.Checksum, now time.Duration) *wire.Refusal {
	return r.takeChecksum(c.Slot, lockstep.Turn(m.Turn), m.Value, now)
}

func (r *Reports) takeChecksum(slot wire.Slot, turn lockstep.Turn, value uint32, now time.Duration) *wire.Refusal {
	refusal := r.checkTurn(turn)
	if slot == judge.RefereeSlot && turn <= r.feed.Visible() {
		r.post.Progress(turn, now)
		if refusal.GetCode() == wire.TooLate {
			return nil // It is catching up, and only says how far it has come.
		}
	}
	if refusal != nil {
		return refusal
	}
	if desync := r.ledger.Checksum(slot, turn, value, now); desync != nil {
		r.sendDesync(desync, now)
	}
	return nil
}

// Snapshot takes a claim about a state, or a part of that state.
func (r *Reports) Snapshot(c *clients.Client, part *wire.Snapshot, now time.Duration) *wire.Refusal {
	claim, refusal := judge.ClaimOf(part)
	if refusal != nil {
		return refusal
	}
	if part.GetDesync() {
		return r.inquiries.take(c.Slot, part, now)
	}
	if len(part.Data) > 0 {
		return r.ledger.Upload(judge.Offer{Claim: claim, From: c.Slot}, part, r.feed.SpectatorHorizon(), now)
	}
	if refusal := r.checkTurn(claim.Turn); refusal != nil {
		return refusal
	}
	r.ledger.Vouch(c.Slot, claim)
	return nil
}

// Result takes the outcome as a client sees it.
func (r *Reports) Result(c *clients.Client, m *wire.Result, _ time.Duration) *wire.Refusal {
	switch {
	case len(m.Data) > wire.MaxResultBytes:
		return wire.Refuse(wire.TooLarge, "%d bytes; a result holds at most %d", len(m.Data), wire.MaxResultBytes)
	case c.IsReferee():
		if err := r.decide(m.Data, m.Places); err != nil {
			return wire.Refuse(wire.Malformed, "%v", err)
		}
	case r.ledger.Report(c.UserID, r.feed.Visible(), m.Data):
		r.journal.Touch()
	}
	return nil
}

// decide takes the referee's result, unless its places do not fit.
func (r *Reports) decide(result []byte, places []uint32) error {
	if _, decided := r.referee.Decision(); decided {
		return nil
	}
	if len(places) > 0 {
		if r.misplaced = r.CheckPlaces(places); r.misplaced != nil {
			return r.misplaced
		}
	}
	r.places = places
	r.referee.Decide(result)
	return nil
}

// checkTurn refuses a turn whose state no client can have, or whose votes are forgotten.
func (r *Reports) checkTurn(turn lockstep.Turn) (refusal *wire.Refusal) {
	switch {
	case turn == 0:
		return wire.Refuse(wire.Malformed, "turn is 0; turns count from 1")
	case turn > r.feed.Visible():
		refusal = wire.Refuse(wire.TooEarly, "turn %d has not gone out", turn)
	case turn < r.oldestTurn():
		refusal = wire.Refuse(wire.TooLate, "turn %d is more than %d turns back", turn, wire.MaxReportAgeTurns)
	default:
		return nil
	}
	refusal.Turn = uint32(turn)
	return refusal
}

func (r *Reports) oldestTurn() lockstep.Turn {
	return r.feed.Visible() - min(r.feed.Visible(), wire.MaxReportAgeTurns)
}

// Step sends the desyncs that are due, and asks for the next snapshot.
func (r *Reports) Step(now time.Duration) {
	news, reminders := r.ledger.Desyncs(r.oldestTurn(), now)
	for _, desync := range news {
		r.sendDesync(desync, now)
	}
	for _, desync := range reminders {
		r.clients.Send(wire.OpDesync, []wire.Slot{wire.Slot(desync.Slots[0])}, wire.PayloadOf(desync))
	}
	r.delayed = slices.DeleteFunc(r.delayed, func(desync *wire.Desync) bool {
		seen := lockstep.Turn(desync.Turn) <= r.feed.SpectatorHorizon()
		if seen {
			r.clients.Broadcast(wire.OpDesync, (*clients.Client).IsSpectator, desync)
		}
		return seen
	})
	if wanted, ask := r.ledger.NextUpload(now); ask {
		r.clients.Send(wire.OpSnapshotWanted, []wire.Slot{wanted.From}, wire.PayloadOf(&wire.SnapshotWanted{Turn: uint32(wanted.Turn)}))
	}
}

func (r *Reports) sendDesync(desync *wire.Desync, now time.Duration) {
	r.desyncs++
	r.clients.Broadcast(wire.OpDesync, (*clients.Client).IsPlayer, desync)
	r.inquiries.begin(desync, now)
	if r.hasSpectators {
		r.delayed = append(r.delayed, desync)
	}
	if slices.Contains(r.ledger.History(), desync) {
		r.unlogged = append(r.unlogged, desync)
		r.journal.Touch()
	}
}

// DrainDesyncs gives those for the server's log. Only a match's first few come here.
func (r *Reports) DrainDesyncs() (desyncs []*wire.Desync) {
	desyncs, r.unlogged = r.unlogged, nil
	return desyncs
}

// DrainEvidence gives the states that have been fetched for desyncs.
func (r *Reports) DrainEvidence() (evidence []journal.Evidence) {
	evidence, r.inquiries.unsaved = r.inquiries.unsaved, nil
	return evidence
}
