package room

import (
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// reports checks what clients report and takes it to the ledger, and sends out what that decides.
type reports struct {
	ledger *judge.Ledger // Empty without lockstep.
	// Both are nil in a match without a referee.
	referee *judge.Referee
	post    *judge.Post

	clients *clients
	feed    *feed.Feed
	journal *journal.Journal

	hasSpectators bool
	// delayed are the desyncs whose turn the spectators have yet to see.
	delayed  []*wire.Desync
	unlogged []*wire.Desync
	desyncs  int
}

func newReports(c *config.Match, clients *clients, j *journal.Journal) (*reports, *Referee) {
	r := &reports{clients: clients, feed: clients.feed, journal: j, hasSpectators: c.MaxSpectators > 0}
	if c.Referee == "" {
		quorum := judge.Quorum{Seats: c.MaxPlayers, Absence: c.Result.Absence(), Deadline: seconds(c.Result.DeadlineSec)}
		r.ledger = judge.NewLedger(judge.NewMajority(quorum))
		return r, nil
	}
	r.referee, r.post = judge.NewReferee(c.Result.Absence(), c.Result.RefereeWait()), judge.NewPost(c.TickRate)
	r.ledger = judge.NewLedger(r.referee)
	return r, &Referee{reports: r}
}

func (r *reports) checksum(c *Client, m *wire.Checksum, now time.Duration) *wire.Refusal {
	return r.takeChecksum(c.slot, lockstep.Turn(m.Turn), m.Value, now)
}

func (r *reports) takeChecksum(slot wire.Slot, turn lockstep.Turn, value uint32, now time.Duration) *wire.Refusal {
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
		r.sendDesync(desync)
	}
	return nil
}

func (r *reports) snapshot(c *Client, part *wire.Snapshot, now time.Duration) *wire.Refusal {
	claim, refusal := judge.ClaimOf(part)
	if refusal != nil {
		return refusal
	}
	if len(part.Data) > 0 {
		return r.ledger.Upload(judge.Offer{Claim: claim, From: c.slot}, part, r.feed.SpectatorHorizon(), now)
	}
	if refusal := r.checkTurn(claim.Turn); refusal != nil {
		return refusal
	}
	r.ledger.Vouch(c.slot, claim)
	return nil
}

func (r *reports) result(c *Client, m *wire.Result, _ time.Duration) *wire.Refusal {
	switch {
	case len(m.Data) > wire.MaxResultBytes:
		return wire.Refuse(wire.TooLarge, "%d bytes; a result holds at most %d", len(m.Data), wire.MaxResultBytes)
	case c.role == asReferee:
		r.referee.Decide(m.Data)
	case r.ledger.Report(c.userID, r.feed.Visible(), m.Data):
		r.journal.Touch()
	}
	return nil
}

func (r *reports) resync(c *Client, m *wire.Resync, now time.Duration) *wire.Refusal {
	if refusal := r.clients.allowCatchUp(c.userID, now); refusal != nil {
		return refusal
	}
	if c.isPlayer() {
		r.ledger.Resync(c.slot, m.SelfLimited, now)
	}
	c.cursor.Restart(r.ledger.Snapshot(r.feed.Horizon(c.cursor)))
	return nil
}

// checkTurn refuses a turn whose state no client can have, or whose votes are forgotten.
func (r *reports) checkTurn(turn lockstep.Turn) (refusal *wire.Refusal) {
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

func (r *reports) oldestTurn() lockstep.Turn {
	return r.feed.Visible() - min(r.feed.Visible(), wire.MaxReportAgeTurns)
}

// step sends the desyncs that are due, and asks for the next snapshot.
func (r *reports) step(now time.Duration) {
	news, reminders := r.ledger.Desyncs(r.oldestTurn(), now)
	for _, desync := range news {
		r.sendDesync(desync)
	}
	for _, desync := range reminders {
		r.clients.Send(wire.OpDesync, []wire.Slot{wire.Slot(desync.Slots[0])}, wire.PayloadOf(desync))
	}
	r.delayed = slices.DeleteFunc(r.delayed, func(desync *wire.Desync) bool {
		seen := lockstep.Turn(desync.Turn) <= r.feed.SpectatorHorizon()
		if seen {
			r.clients.broadcast(wire.OpDesync, (*Client).isSpectator, desync)
		}
		return seen
	})
	if wanted, ask := r.ledger.NextUpload(now); ask {
		r.clients.Send(wire.OpSnapshotWanted, []wire.Slot{wanted.From}, wire.PayloadOf(&wire.SnapshotWanted{Turn: uint32(wanted.Turn)}))
	}
}

func (r *reports) sendDesync(desync *wire.Desync) {
	r.desyncs++
	r.clients.broadcast(wire.OpDesync, (*Client).isPlayer, desync)
	if r.hasSpectators {
		r.delayed = append(r.delayed, desync)
	}
	if slices.Contains(r.ledger.History(), desync) {
		r.unlogged = append(r.unlogged, desync)
		r.journal.Touch()
	}
}
