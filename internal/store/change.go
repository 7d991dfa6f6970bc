package store

import (
	"cmp"
	keys "crypto/rand"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// Change is what some of a match's records do to the tables. An unset field changes nothing.
type Change struct {
	Key   string
	Epoch int64
	Turns []journal.Span
	// Stretches are added as Turns are, and so are no part of a merge.
	Stretches []journal.Stretch

	// Revision orders the changes to the match's row. It is 0 in a change that only adds turns.
	Revision int64
	// New makes the row, as Durable and CreatedAt describe it, unless there is one.
	New, Durable bool
	CreatedAt    time.Time
	// Zone is for Take and AddZone.
	Zone string
	// ExpireSec is for AddZone. It is nil unless the zone has its own.
	ExpireSec *int

	MatchID, Label string
	// MadeBy comes with an Ending.
	MadeBy string
	// Players are added to the earlier ones. With Start they replace them.
	Players                       []string
	State, World, Snapshot, Start []byte
	// Patch is to the latest World, which clears it.
	Patch []byte
	// Call is queued if there is an Ending, and else kept in case the match is lost.
	Ending, Call []byte
	// Settlement is queued with the Ending, as a call to SettlementTarget.
	Settlement []byte
	// LastTurn comes with the Ending.
	LastTurn uint32
	Released bool

	// A character that is not in the zone with that Stay is left out. If the change is Strict, it holds the whole change back.
	// With an Ending, those that do not travel are left with no zone.
	Characters []Move
	// Letters go into the outbox. Taken ones are deleted from it, and one that is not there holds a Strict change back.
	Letters, Taken []journal.Letter
	Strict         bool
}

// hasDealings reports whether a change hands something to other zones, or has had something from them.
func (c *Change) hasDealings() bool { return len(c.Characters)+len(c.Letters)+len(c.Taken) > 0 }

// Move is a character as its zone last had it.
type Move struct {
	journal.Character
	// NextStay is set if it goes to another Zone.
	NextStay int64
	// From is for Settle: the zone that it is taken out of, if any.
	From string
}

// moveOf draws a traveller's next stay at random. A counter would give the same number again after the database has gone back.
func moveOf(c journal.Character) Move {
	if c.Zone == "" {
		return Move{Character: c}
	}
	return Move{Character: c, NextStay: drawStay()}
}

func drawStay() int64 { return 1 + rand.Int64N(1<<62) }

func changeOf(r journal.Record) Change {
	c := Change{Turns: r.Turns, Label: r.Label, Players: r.Players, State: r.State, World: r.World, Snapshot: r.Snapshot, Call: r.Call}
	c.Patch, c.Taken, c.MadeBy = r.Patch, r.Taken, r.MadeBy
	c.Stretches = r.Stretches
	for _, letter := range r.Letters {
		letter.Key = keys.Text()
		c.Letters = append(c.Letters, letter)
	}
	if r.Start != nil {
		c.Start = append([]byte{}, wire.Protobuf.Marshal(r.Start)...) // Not nil, even if empty.
	}
	if r.End != nil {
		c.Ending, c.Settlement, c.Released = append([]byte{}, wire.Protobuf.Marshal(r.End)...), r.Settlement, true
	}
	for _, character := range r.Characters {
		c.Characters = append(c.Characters, moveOf(character))
	}
	return c
}

func (c *Change) touchesRow() bool {
	return c.Released || c.Start != nil || c.Call != nil || c.hasDealings() ||
		len(c.MatchID)+len(c.Label)+len(c.Players)+len(c.State)+len(c.World)+len(c.Snapshot)+len(c.Patch)+len(c.Stretches) > 0
}

// merge takes in what a later change does to the row.
func (c *Change) merge(later *Change) {
	if later.Revision == 0 {
		return
	}
	c.Revision, c.Released, c.Ending, c.LastTurn, c.MadeBy = later.Revision, later.Released, later.Ending, later.LastTurn, later.MadeBy
	c.MatchID, c.Label = cmp.Or(later.MatchID, c.MatchID), cmp.Or(later.Label, c.Label)
	if later.Start != nil {
		c.Start, c.Players = later.Start, nil
	}
	c.Players = append(slices.Clip(c.Players), later.Players...)
	if later.Ending != nil {
		c.State, c.World, c.Patch, c.Snapshot, c.Call, c.Settlement = nil, nil, nil, nil, later.Call, later.Settlement
	} else {
		if c.Patch = newer(c.Patch, later.Patch); len(later.World) > 0 {
			c.Patch = later.Patch
		}
		c.State, c.World = newer(c.State, later.State), newer(c.World, later.World)
		c.Snapshot, c.Call = newer(c.Snapshot, later.Snapshot), newer(c.Call, later.Call)
	}
	c.Letters, c.Taken = append(slices.Clip(c.Letters), later.Letters...), append(slices.Clip(c.Taken), later.Taken...)
	if len(later.Characters) > 0 {
		c.Characters = latest(c.Characters, later.Characters)
	}
}

// latest keeps each character once, since a statement changes a row once.
func latest(old, later []Move) []Move {
	if len(old) == 0 {
		return later
	}
	moved := make(map[string]bool, len(later))
	for _, m := range later {
		moved[m.UserID] = true
	}
	return append(slices.DeleteFunc(slices.Clone(old), func(m Move) bool { return moved[m.UserID] }), later...)
}

func newer(old, later []byte) []byte {
	if len(later) > 0 {
		return later
	}
	return old
}

// size estimates the memory that a change holds.
func (c *Change) size() int {
	const overheadBytes, playerBytes = 512, 64
	size := overheadBytes + len(c.Label) + len(c.State) + len(c.Call) + playerBytes*len(c.Players)
	size += len(c.World) + len(c.Snapshot) + len(c.Start) + len(c.Ending) + len(c.Settlement) + len(c.Patch) + playerBytes*len(c.Taken)
	for _, letter := range c.Letters {
		size += 2*playerBytes + len(letter.Payload)
	}
	for _, m := range c.Characters {
		size += playerBytes + len(m.Data) + len(m.Trail)
	}
	for _, s := range c.Stretches {
		size += 2*playerBytes + len(s.Frames) + len(s.Players) + len(s.Note)
	}
	for _, span := range c.Turns {
		size += len(span.Data)
	}
	return size
}
