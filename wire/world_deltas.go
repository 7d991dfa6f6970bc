package wire

import (
	"fmt"
	"slices"

	"github.com/douki/douki/internal/delta"
)

// declaredStates are the last values, to which the next deltas apply.
type declaredStates struct {
	public         map[uint32][]byte // By entity.
	private, match []byte
}

// resolve puts a whole state in the place of each delta.
func (d *declaredStates) resolve(w *World, own uint32) (err error) {
	if w.MatchState != nil {
		if w.MatchState, err = delta.Apply(d.match, w.MatchState); err != nil {
			return fmt.Errorf("the match's state: %w", err)
		}
		d.match = w.MatchState
	}
	if w.PrivateState != nil {
		if w.PrivateState, err = delta.Apply(d.private, w.PrivateState); err != nil {
			return fmt.Errorf("the private state: %w", err)
		}
		d.private = w.PrivateState
	}
	// take keeps an entity's public state, and gives the one that this viewer sees.
	take := func(id uint32, public []byte) []byte {
		if d.public[id] = public; id == own {
			return delta.Overlay(public, d.private)
		}
		return public
	}
	for _, id := range w.Left {
		delete(d.public, id)
	}
	_, knewOwn := d.public[own]
	for _, e := range w.Entered {
		e.State = take(e.Id, e.State)
	}
	if w.PrivateState != nil && knewOwn && !slices.ContainsFunc(w.Changed, func(c *Changed) bool { return c.Id == own }) {
		w.Changed = append(w.Changed, &Changed{Id: own})
	}
	for _, c := range w.Changed {
		old, seen := d.public[c.Id]
		if !seen {
			return fmt.Errorf("entity %d has changed, and is not in view", c.Id)
		}
		if c.State, err = delta.Apply(old, c.State); err != nil {
			return fmt.Errorf("entity %d: %w", c.Id, err)
		}
		c.State = take(c.Id, c.State)
	}
	return nil
}
