// Package turnplay is a match's lockstep: it takes inputs, seals turns and feeds them to the clients,
// and has what they report judged. It knows nothing of entities.
package turnplay

import (
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/pace"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Play is one match's. In a match without lockstep it has no turns, and does nothing.
type Play struct {
	config  *config.Match
	clients *clients.Set
	journal *journal.Journal

	turns *lockstep.Sequencer // Nil before the start.
	pace  pace.Pace
	// running is set from the announcement of the start until the end, and resuming until everyone who was
	// present before a resume is back or given up.
	running, resuming bool

	feed    *feed.Feed
	cursors map[*clients.Client]*feed.Cursor
	ledger  *judge.Ledger
	reports *Reports
	referee *Referee // Nil in a match without one.

	// decoded is reused, since every player sends an input every turn.
	decoded wire.Input
	counts  Counts
}

// New makes the lockstep of a match in its lobby.
func New(c *config.Match, set *clients.Set, j *journal.Journal) *Play {
	spectatorDelay := 0
	if c.Lockstep != nil {
		spectatorDelay = c.Lockstep.SpectatorDelayTurns
	}
	p := &Play{config: c, clients: set, journal: j, pace: pace.New(*c), feed: feed.New(set.Out, spectatorDelay)}
	p.reports, p.referee = newReports(c, set, p.feed, j)
	p.ledger = p.reports.ledger
	if c.Lockstep != nil {
		p.cursors = map[*clients.Client]*feed.Cursor{}
		set.OnLeave(func(c *clients.Client) {
			p.feed.Remove(p.cursors[c])
			delete(p.cursors, c)
		})
	}
	return p
}

// Reports takes what the clients say of their game's state.
func (p *Play) Reports() *Reports { return p.reports }

// Referee is nil unless the config names one.
func (p *Play) Referee() *Referee { return p.referee }

// Limits are what the server and the game's rules allow in the turns.
type Limits struct {
	MaxLogBytes int
	CheckOp     func(wire.Slot, []byte) error
}

// Begin opens the first turn, and the journal with it.
func (p *Play) Begin(start *wire.Start, limits Limits, now time.Duration) {
	if p.open(start, limits); p.turns != nil {
		for _, who := range start.Players {
			p.ledger.Arrive(who, now)
		}
		for _, c := range p.clients.Present() {
			p.NotePause(c)
		}
	}
}

func (p *Play) open(start *wire.Start, limits Limits) {
	c := p.config.Lockstep
	if c == nil {
		p.journal.Begin(start, nil)
		return
	}
	p.turns = lockstep.New(lockstep.Config{
		Strict:       c.Mode == config.Strict,
		LeadTurns:    c.LeadTurns,
		LateTurns:    c.LateTurns,
		KickTurns:    c.KickTurns,
		KickAfter:    time.Duration(c.KickAfterMS) * time.Millisecond,
		StallTimeout: time.Duration(c.StallTimeoutMS) * time.Millisecond,
		MaxLogBytes:  limits.MaxLogBytes,
		Refereed:     p.config.Referee != "",
		CheckOp:      limits.CheckOp,
		CheckUser:    func(userID string) *wire.Refusal { return p.clients.Users.CheckLog(userID) },
	}, start.Players)
	p.journal.Begin(start, p.turns.Log())
}

// Announce says that clients may see the start. The turns run from now on, unless the match is over already.
func (p *Play) Announce(start *wire.Start, over bool) {
	if p.turns != nil {
		p.running = !over
		p.feed.Begin(p.turns.Log())
		p.referee.begin(start)
	}
}

// Stop seals no more turns.
func (p *Play) Stop() {
	p.running = false
	p.referee.end()
}

// Step takes one pass of the loop. It returns the players for whom a strict turn has waited long enough, and why they
// must go. The caller removes them, and then calls Seal.
func (p *Play) Step(now time.Duration, awaitsAnyone func() bool) (stalled []wire.Slot, why *wire.Refusal) {
	if !p.running {
		return nil, nil
	}
	p.resuming = p.resuming && awaitsAnyone()
	p.pace.Step()
	// Players cannot be blamed for not answering a turn that they have yet to see.
	if !p.IsDue() || p.turns.Complete() || p.feed.Visible() != p.turns.Log().Last() {
		return nil, nil
	}
	if stalled = p.turns.Wait(now); len(stalled) > 0 {
		why = wire.Refuse(wire.Stalled, "no input for turn %d within %d ms", p.turns.Next(), p.config.Lockstep.StallTimeoutMS)
	}
	return stalled, why
}

// IsDue reports whether the next turn waits for inputs, or for nothing at all.
func (p *Play) IsDue() bool {
	return p.running && p.pace.IsDue() && !p.resuming && !p.journal.IsBehind(p.feed.Visible())
}

// Seal closes the next turn if it is due and has all its inputs, and reports whether it did.
func (p *Play) Seal() bool {
	if !p.IsDue() || !p.turns.Complete() {
		return false
	}
	p.pace.Spend()
	p.turns.Seal()
	if !p.config.Durable {
		p.feed.Publish(p.turns.Log().Last())
	}
	return true
}

// Saved lets out the turns of a durable match that storage now holds.
func (p *Play) Saved(spans []journal.Span) {
	if len(spans) > 0 {
		p.feed.Publish(lockstep.Turn(spans[len(spans)-1].Last))
	}
}

// CatchUp sends the next batch to those who are behind.
func (p *Play) CatchUp(now time.Duration) { p.feed.CatchUp(now) }

// LiftDelay lets spectators see every turn, for when nobody can play on.
func (p *Play) LiftDelay(now time.Duration) {
	p.feed.LiftDelay()
	p.feed.CatchUp(now)
}

// IsFull reports whether the log has room for no more.
func (p *Play) IsFull() bool { return p.turns != nil && p.turns.Full() }
