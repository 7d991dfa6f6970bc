package room

import (
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

func (r *Room) save() {
	r.followPassage()
	switch {
	case r.journal.HasTimedOut(r.now):
		r.Abandon("the database does not answer")
	case r.phase != ended:
		checkSave(r, r.journal.Save(r.View(), r.now))
	}
}

// checkSave sends a match that cannot be saved back to what is stored. To play on would only put more at stake.
func checkSave(r *Room, err error) {
	if err != nil {
		r.faults = append(r.faults, fmt.Sprintf("%s goes back to its last save: %v", nameOf(r.Config), err))
		r.abandon(wire.EndError, nameOf(r.Config)+" cannot be saved")
	}
}

func nameOf(c config.Match) string {
	if c.Zone == "" {
		return "the match"
	}
	return fmt.Sprintf("zone %q", c.Zone)
}

// Saved says that storage holds a record. Records are answered in the order in which they were drained.
func (r *Room) Saved(record journal.Record) {
	r.journal.Saved(r.now)
	r.passage.Saved(record.Characters)
	r.effects.Saved(record, r.now)
	r.commands.Holds.Saved(record)
	if r.ending.isCleared() {
		return
	}
	if r.Config.Durable && record.Start != nil {
		r.announce()
	}
	if r.Config.Durable {
		r.turns.Saved(record.Turns)
	}
	r.save()
	r.sayGoodbyes()
}

// Abandon says that storage will answer no more. A durable match stops here, without its unsaved turns,
// and its players are told to resume it.
func (r *Room) Abandon(why string) { r.abandon(wire.EndShutdown, why) }

// abandon gives the reason to the rules alone.
func (r *Room) abandon(reason, why string) {
	if r.passage.Close(r.Config.Durable); r.ending.isCleared() {
		return
	}
	if r.Config.Durable {
		r.rules.Stop(game.Stop{Reason: reason, Resumable: true, RolledBack: true})
		r.stop(&ending{end: &wire.End{Reason: wire.EndShutdown, Message: why + "; resume the match"}})
	}
	r.journal.Abandon()
	r.sayGoodbyes()
}

// HoldsReplies reports whether the reply to some command waits for a save.
func (v View) HoldsReplies() bool { return v.room.commands.Holds.Any() }
