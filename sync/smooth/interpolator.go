package smooth

import (
	"cmp"
	"slices"

	"github.com/douki/douki/wire"
)

// maxWaitingUpdates bounds an Interpolator that nobody draws from. Past it, the oldest is applied early.
const maxWaitingUpdates = 256

// Entity is an entity as it is to be drawn.
type Entity struct {
	ID    wire.EntityID
	Kind  uint32
	Slot  wire.Slot
	State []byte
	Point
}

// Interpolator shows a player's view at any moment between two ticks. Entities enter, leave, jump
// and change state when their tick is drawn, not when it arrives. The zero value is an empty view.
type Interpolator struct {
	waiting []*wire.World
	settled []Entity // The view after the updates that have been applied, by id.
	drawn   []Entity
	shown   uint32
}

// Receive takes the next World message, unpacked. It keeps the message, so do not change it afterwards.
func (in *Interpolator) Receive(update *wire.World) {
	for len(in.waiting) > 0 {
		// A resumed match may count its ticks afresh, and then the old ones would never come due.
		restarted := in.waiting[len(in.waiting)-1].Tick > update.Tick
		if !restarted && len(in.waiting) < maxWaitingUpdates {
			break
		}
		in.applyOldest()
	}
	in.waiting = append(in.waiting, update)
}

// At returns the view at a tick, in order of id. The slice is valid until the next call.
// It never guesses ahead, and never undoes an update whose tick it has reached.
func (in *Interpolator) At(tick float64) []Entity {
	for len(in.waiting) > 0 && float64(in.waiting[0].Tick) <= tick {
		in.applyOldest()
	}
	in.drawn = append(in.drawn[:0], in.settled...)
	if len(in.waiting) == 0 {
		return in.drawn
	}
	// An update holds the changes of one tick, however long the silence before it.
	next := in.waiting[0]
	share := max(0, tick-float64(next.Tick)+1)
	for _, moved := range next.Moved {
		if i, seen := in.find(moved.Id); seen {
			from := in.drawn[i].Point
			in.drawn[i].Point = from.plus(pointAt(moved.X, moved.Y).minus(from).times(share))
		}
	}
	for _, id := range next.Jumped {
		if i, seen := in.find(id); seen {
			in.drawn[i].Point = in.settled[i].Point
		}
	}
	if share >= 0.5 {
		in.shown = next.Tick
	}
	return in.drawn
}

// Shown returns the tick whose positions are nearest to what At last gave: the one to put in a Hit.
func (in *Interpolator) Shown() uint32 {
	return in.shown
}

func (in *Interpolator) applyOldest() {
	update := in.waiting[0]
	in.waiting = slices.Delete(in.waiting, 0, 1)
	in.shown = update.Tick
	for _, id := range update.Left {
		if i, seen := in.find(id); seen {
			in.settled = slices.Delete(in.settled, i, i+1)
		}
	}
	for _, e := range update.Entered {
		i, seen := in.find(e.Id)
		if !seen {
			in.settled = slices.Insert(in.settled, i, Entity{})
		}
		in.settled[i] = Entity{wire.EntityID(e.Id), e.Kind, wire.Slot(e.Slot), e.State, pointAt(e.X, e.Y)}
	}
	for _, moved := range update.Moved {
		if i, seen := in.find(moved.Id); seen {
			in.settled[i].Point = pointAt(moved.X, moved.Y)
		}
	}
	for _, changed := range update.Changed {
		if i, seen := in.find(changed.Id); seen {
			in.settled[i].State = changed.State
		}
	}
}

func (in *Interpolator) find(id uint32) (int, bool) {
	return slices.BinarySearchFunc(in.settled, wire.EntityID(id), func(e Entity, id wire.EntityID) int {
		return cmp.Compare(e.ID, id)
	})
}
