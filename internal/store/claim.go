package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
)

const (
	// maxLoads keeps a wave of resumes from taking the processor and the memory that live matches need.
	maxLoads = 2
	// publishTimeout is how long a claimant has to publish before the next may take the match.
	publishTimeout = 15 * time.Second
)

// Claim says where a durable match runs, or hands it over to be revived.
type Claim struct {
	// MatchID is set when a live node runs the match. Otherwise the match is this node's now, and the
	// caller must Publish or Release the Writer.
	MatchID string
	// Node is then that node, and Address where clients reach it.
	Node, Address string
	Saved         journal.Saved
	Writer        *Writer
	// Zone comes with the Writer, if the match is one.
	Zone string
}

// CheckPlayer fails unless a user may resume a match. An empty userID is the server's.
// Anyone who is not a player gets ErrNotFound, unless it is a zone.
func (n *Node) CheckPlayer(ctx context.Context, key, userID string) (isZone bool, _ error) {
	if err := n.beforeReading(ctx, key, userID); err != nil {
		return false, err
	}
	o, err := steadily(ctx, n, func(m Mark) (Ownership, error) { return n.ownershipOf(ctx, m, key, userID) })
	return o.Zone, err
}

// Claim finds a durable match's live owner, or else becomes its owner. It waits until it can tell which,
// for about a lease. A match recorded as this node's is claimed afresh, so ask only for one that does not
// run here. At most maxLoads matches are being loaded at once, and the others queue.
// With askOwner, it first reads the turns so far, and then calls that to have the match released. Play then waits only for the last few.
func (n *Node) Claim(ctx context.Context, key string, askOwner func()) (Claim, error) {
	if err := n.beforeReading(ctx, key, ""); err != nil {
		return Claim{}, err
	}
	return steadily(ctx, n, func(m Mark) (_ Claim, err error) {
		var ahead headStart
		if askOwner != nil {
			if ahead, err = readAhead(ctx, n, m, key); err != nil {
				return Claim{}, err
			}
			askOwner()
		}
		return n.claim(ctx, m, key, ahead)
	})
}

// headStart is a match's turns, as read while its owner still played it.
type headStart struct {
	players []string
	turns   []journal.Span
	past    *lockstep.Past
}

func readAhead(ctx context.Context, n *Node, m Mark, key string) (headStart, error) {
	o, err := n.ownershipOf(ctx, m, key, "")
	if err != nil {
		return headStart{}, err
	}
	if err := n.loads.Acquire(ctx, 1); err != nil {
		return headStart{}, fmt.Errorf("queueing to load match %s: %w", key, err)
	}
	defer n.loads.Release(1)
	turns, err := n.tables.Turns(ctx, m, key, 0)
	past, _ := journal.Saved{Turns: turns}.Past() // The resume meets any damage again, and reports it.
	return headStart{o.Players, turns, past}, err
}

// validFor gives nothing if a player has since been erased, which alone changes a saved turn.
func (h headStart) validFor(players []string) headStart {
	if slices.ContainsFunc(h.players, func(userID string) bool { return !slices.Contains(players, userID) }) {
		return headStart{}
	}
	return h
}

func lastTurnOf(spans []journal.Span) uint32 {
	if len(spans) == 0 {
		return 0
	}
	return spans[len(spans)-1].Last
}

func (n *Node) claim(ctx context.Context, m Mark, key string, ahead headStart) (Claim, error) {
	var askedAt time.Time
	for {
		o, err := n.ownershipOf(ctx, m, key, "")
		if err != nil {
			return Claim{}, err
		}
		if askedAt.IsZero() {
			askedAt = o.Now
		}
		switch {
		case o.isOpenTo(n) && !o.Durable && o.Epoch > 0:
			// The zone went down with its server, and its name is free again.
			return Claim{}, cmp.Or(n.tables.FreeName(ctx, m, key), ErrNotFound)
		case o.isOpenTo(n):
			if claim, err := n.take(ctx, m, key, o.Epoch, ahead); !errors.Is(err, ErrFenced) {
				claim.Saved.Idle = o.idle()
				return claim, err
			}
		case o.Now.Equal(askedAt):
			_ = n.tables.AskForBeat(ctx, o.Owner) // Or else its next comes soon.
		case o.MatchID != "" && o.AliveAt.After(askedAt):
			// An earlier heartbeat would prove nothing: the owner may have died just after it.
			return Claim{MatchID: o.MatchID, Node: o.Owner, Address: o.Address}, nil
		}
		if !sleep(ctx, pollInterval) {
			return Claim{}, fmt.Errorf("waiting for the owner of match %s: %w", key, ctx.Err())
		}
	}
}

// ownershipOf fails for a match that cannot be resumed.
func (n *Node) ownershipOf(ctx context.Context, m Mark, key, userID string) (Ownership, error) {
	o, err := n.tables.Ownership(ctx, m, key, userID)
	switch {
	case errors.Is(err, ErrNotFound):
		return o, err
	case err != nil:
		return o, fmt.Errorf("looking up a match: %w", err)
	case o.Ended:
		return o, ErrEnded
	case !o.Durable && !o.Zone:
		return o, ErrNotFound
	}
	return o, nil
}

// idle is how long the match has been without a live owner.
func (o Ownership) idle() time.Duration {
	if o.Owner == "" {
		return o.Now.Sub(o.Since)
	}
	return o.Now.Sub(o.AliveAt)
}

func (o Ownership) isOpenTo(n *Node) bool {
	if o.Owner == "" || o.Owner == n.node {
		return true
	}
	lapsed := o.Now.Sub(o.AliveAt) > Lease && o.Now.Sub(o.Since) > Lease
	unpublished := o.MatchID == "" && o.Now.Sub(o.Since) > publishTimeout
	return (lapsed || unpublished) && n.mayJudgeOthers()
}

// take fences the owner of an epoch and loads the match. It returns ErrFenced if someone else was quicker.
func (n *Node) take(ctx context.Context, m Mark, key string, epoch int64, ahead headStart) (Claim, error) {
	// The turn comes before the fence, so that a claim is never older than its publishTimeout for having queued.
	if len(ahead.turns) == 0 {
		if err := n.loads.Acquire(ctx, 1); err != nil {
			return Claim{}, fmt.Errorf("queueing to load match %s: %w", key, err)
		}
		defer n.loads.Release(1)
	}
	row, err := n.tables.Take(ctx, m, key, epoch)
	if err != nil {
		// Not released: the new epoch may be another claimant's. If it is ours, publishTimeout frees it.
		return Claim{}, fmt.Errorf("claiming match %s: %w", key, err)
	}
	w := &Writer{
		committer: n.turns, key: key, zone: row.Zone, epoch: row.Epoch, durable: row.Durable, createdAt: row.CreatedAt,
		revision: row.Revision, hasRow: true, past: past{era: m.Era, rowBeat: n.beats.Load()},
	}
	if !w.durable {
		w.committer = n.replays
	}
	// Only a later statement sees the commit that the update may have had to wait for.
	ahead = ahead.validFor(row.Players)
	rest, err := n.tables.Turns(ctx, m, key, lastTurnOf(ahead.turns))
	if err != nil {
		w.abandoned = true
		w.Release()
		return Claim{}, fmt.Errorf("loading match %s: %w", key, err)
	}
	turns := slices.Concat(ahead.turns, rest)
	w.lastTurn = lastTurnOf(turns)
	w.origin, w.loaded, w.savedTurn = Version{Epoch: epoch, Revision: row.Revision, Turn: w.lastTurn}, turns, w.lastTurn
	claim := Claim{Writer: w, Zone: row.Zone, Saved: journal.Saved{State: row.State, World: row.World, Patch: row.Patch, Snapshot: row.Snapshot, Turns: turns, Ahead: ahead.past}}
	switch {
	case w.zone == "":
		w.steps = []*Change{&row}
	case epoch == 0:
		w.blank = &row
	}
	return claim, nil
}
