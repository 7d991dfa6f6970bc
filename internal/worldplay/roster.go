package worldplay

import (
	"maps"
	"slices"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/wire"
)

// roster tells the players of a match without lockstep who holds each slot. A nil one does nothing.
type roster struct {
	listed map[wire.Slot]*wire.Player // As clients know it.
	// changes holds each slot that someone entered or left during the tick. It is nil for one that is now empty.
	changes map[wire.Slot]*wire.Player
	quit    []uint32
	// told are the clients that know everyone, and need only the changes.
	told map[*clients.Client]bool
}

func newRoster() *roster {
	return &roster{listed: map[wire.Slot]*wire.Player{}, changes: map[wire.Slot]*wire.Player{}, told: map[*clients.Client]bool{}}
}

func (r *roster) note(slot wire.Slot, who *wire.Player) {
	if r != nil {
		r.changes[slot] = who
	}
}

func (r *roster) forget(c *clients.Client) {
	if r != nil {
		delete(r.told, c)
	}
}

func (r *roster) noteQuit(slot wire.Slot) {
	if r != nil && r.listed[slot] != nil {
		r.quit = append(r.quit, uint32(slot))
	}
}

func (r *roster) send(to *clients.Set) {
	if r == nil || len(r.changes) == 0 {
		return
	}
	news := &wire.Roster{Quit: slices.Sorted(slices.Values(r.quit))}
	for _, slot := range slices.Sorted(maps.Keys(r.changes)) {
		switch who, wasListed := r.changes[slot], r.listed[slot] != nil; {
		case who != nil && !wasListed:
			news.Joined, r.listed[slot] = append(news.Joined, who), who
		case who == nil && wasListed:
			news.Left = append(news.Left, uint32(slot))
			delete(r.listed, slot)
		}
	}
	clear(r.changes)
	r.quit = nil
	if len(news.Joined)+len(news.Left) > 0 {
		to.Broadcast(wire.OpRoster, func(c *clients.Client) bool { return r.told[c] }, news)
	}
	r.sendWhole(to)
}

func (r *roster) sendWhole(to *clients.Set) {
	lacksIt := func(c *clients.Client) bool { return !r.told[c] }
	if !slices.ContainsFunc(to.Present(), lacksIt) {
		return
	}
	whole := &wire.Roster{}
	for _, slot := range slices.Sorted(maps.Keys(r.listed)) {
		whole.Joined = append(whole.Joined, r.listed[slot])
	}
	to.Broadcast(wire.OpRoster, lacksIt, whole)
	for _, c := range to.Present() {
		r.told[c] = true
	}
}
