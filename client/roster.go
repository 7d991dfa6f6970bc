package client

import (
	"maps"
	"slices"

	"github.com/douki/douki/wire"
)

// roster follows who holds each slot, so that the whole list after a reconnect can be given as changes.
type roster struct {
	slots map[uint32]struct{}
	stale bool // The next Roster lists everyone.
}

// apply gives what the game has not heard yet, or nil.
func (r *roster) apply(update *wire.Roster) *wire.Roster {
	if r.slots == nil {
		r.slots = map[uint32]struct{}{}
	}
	if r.stale {
		r.stale = false
		if update = r.changesTo(update.Joined); len(update.Joined)+len(update.Left) == 0 {
			return nil
		}
	}
	for _, slot := range update.Left {
		delete(r.slots, slot)
	}
	for _, player := range update.Joined {
		if len(r.slots) < maxViewEntities {
			r.slots[player.Slot] = struct{}{}
		}
	}
	return update
}

// changesTo compares slots alone, since a running match never gives one to another user.
func (r *roster) changesTo(everyone []*wire.Player) *wire.Roster {
	changes, gone := new(wire.Roster), maps.Clone(r.slots)
	for _, player := range everyone {
		if _, known := r.slots[player.Slot]; !known {
			changes.Joined = append(changes.Joined, player)
		}
		delete(gone, player.Slot)
	}
	changes.Left = slices.Sorted(maps.Keys(gone))
	return changes
}
