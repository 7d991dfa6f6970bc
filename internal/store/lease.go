package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	beatInterval = 500 * time.Millisecond
	beatTimeout  = 1500 * time.Millisecond
	// Lease is how long a node keeps its matches after its last heartbeat, by the database's clock.
	Lease = 2500 * time.Millisecond
)

// sight is what a node knows of the database. Each heartbeat replaces it.
type sight struct {
	Mark
	at       time.Time // When the heartbeat began.
	setbacks []setback
}

// setback is one time that the database may have gone back. It may have lost what followed the heartbeats from first to last.
type setback struct {
	at          time.Time
	first, last int64
}

func (s *sight) lastSetback() (at time.Time) {
	if len(s.setbacks) > 0 {
		at = s.setbacks[len(s.setbacks)-1].at
	}
	return at
}

// mayHaveLost reports whether the database can have lost a commit that was made before the heartbeat after this one began.
// If it cannot, a row that is missing was deleted on purpose.
func (s *sight) mayHaveLost(beat int64) bool {
	return slices.ContainsFunc(s.setbacks, func(b setback) bool { return b.first <= beat && beat <= b.last })
}

// introduce is the first heartbeat. The other nodes answer with one of their own, and so learn of this one.
func (n *Node) introduce(ctx context.Context) error {
	n.sight.Store(&sight{Mark: Mark{Node: n.node}})
	if _, err := n.tables.Join(ctx, n.node, 0, nil); err != nil {
		return fmt.Errorf("recording this node: %w", err)
	}
	if err := n.Beat(ctx); err != nil {
		return err
	}
	return n.tables.AskForBeat(ctx, "")
}

// BeatSoon brings the next heartbeat forward. It never blocks.
func (n *Node) BeatSoon() { nudge(n.beatSoon) }

func (n *Node) keepBeating(ctx context.Context) {
	for sleep(ctx, commitGap) {
		await(ctx, n.beatSoon, beatInterval-commitGap)
		n.report(ctx, n.Beat(ctx))
	}
}

// Beat records that this node is alive, and how it stands. It is also how the node notices that the database has gone back.
func (n *Node) Beat(ctx context.Context) error {
	if err := n.beating.Acquire(ctx, 1); err != nil {
		return err
	}
	defer n.beating.Release(1)
	err := n.beat(ctx)
	if errors.Is(err, ErrWentBack) {
		if err = n.rejoin(ctx); err == nil {
			err = n.beat(ctx)
		}
	}
	if err != nil {
		n.missedBeat.Store(new(time.Now()))
		return fmt.Errorf("recording this node's heartbeat: %w", err)
	}
	return nil
}

func (n *Node) beat(ctx context.Context) error {
	var standing *Standing
	if n.options.Standing != nil {
		standing = new(n.options.Standing())
	}
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	seen, number, began := *n.sight.Load(), n.beats.Add(1), time.Now()
	pulse, err := n.tables.Beat(ctx, seen.Mark, number, standing)
	if err != nil {
		return err
	}
	n.hasPeers.Store(pulse.HasPeers)
	if pulse.Era != seen.Era {
		n.missedBeat.Store(new(time.Now()))
	}
	seen.Era, seen.Beat, seen.at = pulse.Era, number, began
	n.see(&seen)
	return nil
}

// rejoin begins a new era in a database that may have gone back.
func (n *Node) rejoin(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	seen, era := *n.sight.Load(), n.beats.Add(1)
	kept, err := n.tables.Join(ctx, n.node, era, slices.Concat(n.turns.keys(), n.replays.keys(), n.worlds.keys()))
	if err != nil {
		return err
	}
	back := setback{time.Now(), kept, era}
	switch {
	case kept == 0 && time.Since(seen.at) > minAbandonedAge:
		back.first = era // The others have swept this node away, and perhaps its matches, which must stay deleted.
	case kept < seen.Beat:
		n.options.OnError(fmt.Errorf("the database has gone back by about %v; this node writes again what it still holds",
			time.Duration(seen.Beat-kept)*beatInterval))
	default:
		n.options.OnError(errors.New("the database has restarted or failed over; this node checks what it has stored"))
	}
	seen.Era, seen.Beat, seen.setbacks = era, kept, append(slices.Clip(seen.setbacks), back)
	n.see(&seen)
	return nil
}

func (n *Node) see(seen *sight) {
	if n.sight.Swap(seen).Era != seen.Era {
		for _, c := range n.committers {
			nudge(c.wake)
		}
	}
}

// HasPeers reports whether the last heartbeat found another live node.
func (n *Node) HasPeers() bool { return n.hasPeers.Load() }

// HasLease reports whether no other node can have taken this one's matches. After a freeze or an outage it is false
// until every match that was taken meanwhile has heard Lost.
func (n *Node) HasLease() bool {
	seen := n.sight.Load()
	return time.Since(seen.at) < Lease && n.isHealed(seen.Era)
}

// mayJudgeOthers is false just after this node lost the database. The others probably lost it too,
// so their silence does not yet mean that they are dead.
func (n *Node) mayJudgeOthers() bool {
	missed := n.missedBeat.Load()
	return (missed == nil || time.Since(*missed) > Lease) && time.Since(n.sight.Load().lastSetback()) > Lease
}
