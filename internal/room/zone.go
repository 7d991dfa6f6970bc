package room

import (
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

// A zone that expires takes its mail for at most mailWait, and stays awake for its rules' last call for at most expiryWait.
const (
	mailWait   = 10 * time.Second
	expiryWait = 30 * time.Second
)

// Zone is what the node asks of a durable zone, apart from its players.
type Zone struct {
	room *Room
	// slept is how long it had been asleep when it woke.
	slept time.Duration
	// These come in order. A visitor calls the first off.
	expiring, called, expired bool
	visited                   bool
}

// Move is that of package passage.
func (z *Zone) Move(move journal.Character, forced bool) bool {
	r := z.room
	moves := r.passage.Move(move, forced)
	if moves {
		r.journal.Touch()
		r.save()
	}
	return moves
}

// Expire ends a zone that has slept for its expire_sec, unless someone comes first.
func (z *Zone) Expire() {
	limit := seconds(z.room.Config.ExpireSec)
	z.expiring = limit > 0 && z.slept >= limit
}

// isExpiring keeps it from going back to sleep meanwhile.
func (z *Zone) isExpiring() bool { return z.expiring && !z.visited && z.room.now < expiryWait }

func (z *Zone) step() {
	r := z.room
	switch {
	case !z.expired && !z.isExpiring(), z.called:
	case r.start == nil:
		z.expired = true
	case r.effects.IsEmpty() || r.now >= mailWait:
		if z.called, z.expired = true, !r.rules.Has(rules.Expired); !z.expired {
			r.rules.Commands().Deliver(&rules.Call{Hook: rules.Expired}, z.hear)
		}
	}
	if z.expired {
		r.End(wire.EndEmpty, "the zone has expired")
	}
}

// hear leaves a zone whose last call has failed as it is, so that what lay there is not lost unheard.
func (z *Zone) hear(err error) {
	if z.expiring, z.expired = false, err == nil; err != nil {
		z.room.faults = append(z.room.faults, nameOf(z.room.Config)+" does not expire, since Expired failed: "+err.Error())
	}
}
