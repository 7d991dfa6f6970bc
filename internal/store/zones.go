package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/douki/douki/internal/journal"
)

// ZoneKey gives the key of the match that has a zone's name, or ErrNotFound.
func (n *Node) ZoneKey(ctx context.Context, name string) (string, error) {
	return steadily(ctx, n, func(m Mark) (string, error) { return n.tables.ZoneKey(ctx, m, name) })
}

// AddZone stores a zone that has never run, for Claim to wake. It does nothing if the name is taken.
func (n *Node) AddZone(ctx context.Context, name, key string, durable bool, label string, state []byte, ownExpireSec *int) error {
	return n.doSteadily(ctx, func(m Mark) error {
		return n.tables.AddZone(ctx, m, Change{Zone: name, Key: key, Durable: durable, Label: label, State: state, ExpireSec: ownExpireSec})
	})
}

// Character gives a user's. For one who has none, it has no Data and no Zone.
func (n *Node) Character(ctx context.Context, userID string) (journal.Character, error) {
	c, err := steadily(ctx, n, func(m Mark) (journal.Character, error) { return n.tables.Character(ctx, m, userID) })
	if err != nil {
		return c, fmt.Errorf("loading a character: %w", err)
	}
	return c, nil
}

// Settle gives a character that had no zone the one that it names now, and gives its new stay.
// It fails if the character is no longer as Character gave it.
func (n *Node) Settle(ctx context.Context, c journal.Character) (stay int64, err error) {
	if stay, err = n.Relocate(ctx, "", c); err == nil && stay == 0 {
		err = errors.New("the character has just gone into a zone on another socket")
	}
	return stay, err
}

// Relocate is Settle for a character that lives in a zone. It gives 0 if a node has that zone, or the character has changed.
func (n *Node) Relocate(ctx context.Context, from string, c journal.Character) (stay int64, _ error) {
	move := Move{Character: c, NextStay: drawStay(), From: from}
	moved, err := steadily(ctx, n, func(m Mark) (bool, error) { return n.tables.Settle(ctx, m, move) })
	if err != nil || !moved {
		return 0, err
	}
	n.settled.add(move, n.beats.Load())
	return move.NextStay, nil
}

func (w *Writer) mustList(e *entry) bool {
	return w.zone != "" && e.Ending != nil && !e.listed && !e.redo
}

// listResidents has a zone's ending name those whom it lets go, so that it means the same if it is written again.
// One who arrives later finds that the zone has ended, and makes it anew.
func (w *Writer) listResidents(ctx context.Context, m Mark, e *entry) error {
	if !w.mustList(e) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	residents, err := w.committer.node.tables.Residents(ctx, m, w.zone)
	if err == nil {
		e.Characters, e.listed = latest(residents, e.Characters), true
	}
	return err
}

// settlements are a node's recent Settles, in case the database loses them.
type settlements struct {
	mu   sync.Mutex
	list []*settlement
}

type settlement struct {
	Move
	at   time.Time
	beat int64
	// era is the last in which it was made again.
	era int64
}

func (s *settlements) add(move Move, beat int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, &settlement{Move: move, at: time.Now(), beat: beat})
}

// doubted gives those that a recent setback may have taken. If there has been none, it forgets the old ones.
func (s *settlements) doubted(seen *sight) (doubted []*settlement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(seen.lastSetback()) > healTimeout {
		for len(s.list) > 0 && seen.at.Sub(s.list[0].at) > recentAge {
			s.list[0], s.list = nil, s.list[1:]
		}
		return nil
	}
	for _, settled := range s.list {
		if settled.era != seen.Era && seen.mayHaveLost(settled.beat) {
			doubted = append(doubted, settled)
		}
	}
	return doubted
}

// resettle repeats the Settles that a setback may have taken. One may have to wait for its character's last zone to end again.
func (n *Node) resettle(ctx context.Context) error {
	seen := n.sight.Load()
	for _, s := range n.settled.doubted(seen) {
		if moved, err := n.tables.Settle(ctx, seen.Mark, s.Move); err != nil {
			return fmt.Errorf("putting a character back in its zone: %w", err)
		} else if moved {
			s.era = seen.Era
		}
	}
	return nil
}
