package commands

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// maxHeld is how many replies may wait for one user before their commands are refused.
const maxHeld = 2 * wire.MaxOpenCommands

// Holds are the replies that wait for a save, since the rules have called SaveFirst. A user's later replies wait behind theirs.
type Holds struct {
	// Journal is nil unless the match is durable.
	Journal *journal.Journal

	desk *Desk
	// wanted is set from SaveFirst until the command is answered.
	wanted bool
	// count is how many have asked for a save, and recorded how many of those some record has.
	count, recorded int
	replies         []heldReply
	byUser          map[string]int
}

type heldReply struct {
	to    *clients.Client
	reply *wire.Reply
	// count is that of the Holds when it came.
	count int
}

// Mark is for the rules' Undoer. It also keeps a SaveFirst outside a command from counting for the next.
func (h *Holds) Mark() { h.wanted = false }

// Undo lets the reply of a failed command go at once.
func (h *Holds) Undo() { h.wanted = false }

// send passes a reply on, unless it must wait.
func (h *Holds) send(to *clients.Client, reply *wire.Reply, asksForSave bool) {
	if asksForSave && h.Journal != nil {
		h.count++
		h.Journal.Touch()
	} else if h.byUser[to.UserID] == 0 {
		h.desk.send(to, reply)
		return
	}
	if h.byUser == nil {
		h.byUser = map[string]int{}
	}
	h.byUser[to.UserID]++
	h.replies = append(h.replies, heldReply{to, proto.CloneOf(reply), h.count})
}

// Any reports whether a reply waits.
func (h *Holds) Any() bool { return len(h.replies) > 0 }

// AddTo has a record stand for the replies so far.
func (h *Holds) AddTo(r *journal.Record) {
	if h.count > h.recorded {
		r.Confirms, h.recorded = h.count, h.count
	}
}

// Saved sends those that waited for a record.
func (h *Holds) Saved(r journal.Record) {
	h.replies = slices.DeleteFunc(h.replies, func(held heldReply) bool {
		if held.count > r.Confirms {
			return false
		}
		h.desk.send(held.to, held.reply)
		if h.byUser[held.to.UserID]--; h.byUser[held.to.UserID] == 0 {
			delete(h.byUser, held.to.UserID)
		}
		return true
	})
}
