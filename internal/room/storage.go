package room

import (
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

func (r *Room) save() {
	switch {
	case r.journal.HasTimedOut(r.now):
		r.Abandon("the database does not answer")
	case r.phase != ended:
		r.journal.Save(r.View(), r.now)
	}
}

// Saved says that storage holds a record. Records are answered in the order in which they were drained.
func (r *Room) Saved(record journal.Record) {
	r.journal.Saved(r.now)
	if r.Config.Durable && record.End != nil {
		r.conclude(record.End) // Even after Abandon: no other server will, now that it has ended.
	}
	if r.ending.isCleared() {
		return
	}
	if r.Config.Durable && record.Start != nil {
		r.announce()
	}
	if r.Config.Durable && len(record.Turns) > 0 {
		r.feed.Publish(lockstep.Turn(record.Turns[len(record.Turns)-1].Last))
	}
	r.save()
	r.sayGoodbyes()
}

// Abandon says that storage will answer no more. A durable match stops here, without its unsaved turns,
// and its players are told to resume it.
func (r *Room) Abandon(why string) {
	if r.ending.isCleared() {
		return
	}
	if r.Config.Durable {
		handover := &ending{end: &wire.End{Reason: wire.EndShutdown, Message: why + "; resume the match"}}
		if r.ending != nil {
			handover.decidedBy = r.ending.decidedBy // Its last record may be saved yet.
		}
		r.stop(handover)
	}
	r.journal.Abandon()
	r.sayGoodbyes()
}
