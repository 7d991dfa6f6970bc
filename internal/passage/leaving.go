package passage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

const (
	maxEntryBytes = 256
	// shunTime keeps one who comes back into a doorway from being sent through it again at once, for ever.
	shunTime = time.Second
)

// removal is the rules' word that a player give up their seat.
type removal struct {
	slot    wire.Slot
	reason  string
	travels bool
}

// HasRemovals reports whether the rules have sent someone away who is still here.
func (p *Passage) HasRemovals() bool { return len(p.removals) > 0 }

func (p *Passage) remove(slot wire.Slot, reason string) error {
	if _, seated := p.rules.Match().Seats[slot]; !seated {
		return fmt.Errorf("nobody has a seat in slot %d", slot)
	}
	p.removals = append(p.removals, removal{slot: slot, reason: rules.ForPlayer(reason)})
	return nil
}

func (p *Passage) travel(slot wire.Slot, to game.Destination) error {
	found, err := p.find(slot)
	switch {
	case err != nil:
		return err
	case found.character.Zone != "":
		return fmt.Errorf("slot %d is already on the way to %s", slot, found.character.Zone)
	case len(to.Entry) > maxEntryBytes || !utf8.ValidString(to.Entry) || strings.ContainsRune(to.Entry, 0):
		return fmt.Errorf("an entry is text of at most %d bytes", maxEntryBytes)
	}
	if to, err = p.resolve(to); err != nil {
		return err
	}
	if to.Zone == found.shunned && p.now < found.shunUntil {
		return fmt.Errorf("slot %d has just come back from %s", slot, to.Zone)
	}
	p.send(slot, to)
	return nil
}

func (p *Passage) send(slot wire.Slot, to game.Destination) {
	c := &p.residents[slot].character
	c.Zone, c.Preset, c.Entry = to.Zone, to.Preset, to.Entry
	p.removals = append(p.removals, removal{slot: slot, travels: true})
}

// Mark is for the rules' Undoer.
func (p *Passage) Mark() { p.marked = len(p.removals) }

// Undo calls off the journeys and removals of a call whose declared state has been undone.
func (p *Passage) Undo() {
	if p.rules.Schema() == nil {
		return
	}
	for _, r := range p.removals[p.marked:] {
		if r.travels {
			c := &p.residents[r.slot].character
			c.Zone, c.Preset, c.Entry = "", "", ""
		}
	}
	p.removals = p.removals[:p.marked]
}

// Move has the next save make a move that was decided outside the zone, and reports whether it will. A character that has been
// admitted stays, unless the move is forced. One that has changed zones since the move's Stay is left where it is.
func (p *Passage) Move(move journal.Character, forced bool) bool {
	if !p.rules.KeepCharacters() || p.closed || p.unsaved[move.UserID] {
		return false
	}
	if seat := p.table.Of(move.UserID); seat != nil && p.residents[seat.Slot()] != nil {
		c := p.residents[seat.Slot()].character
		if forced = forced && c.Stay == move.Stay && c.Zone == ""; forced {
			p.send(seat.Slot(), game.Destination{Preset: move.Preset, Zone: move.Zone, Entry: move.Entry})
		}
		return forced
	}
	move.Data = nil
	p.letGo(move)
	for _, w := range p.waiting {
		w.stale = w.stale || w.client.UserID == move.UserID
	}
	return true
}

// tellReturns waits until each player has Joined. A return stays with the character until the rules have heard of it.
func (p *Passage) tellReturns() {
	p.untold = slices.DeleteFunc(p.untold, func(slot wire.Slot) bool {
		r := p.residents[slot]
		player, joined := p.rules.Commands().Player(slot)
		if r == nil || !joined {
			return r == nil
		}
		r.shunned, r.shunUntil = r.trail.Return.Zone, p.now+shunTime
		heard := func(err error) {
			if errors.Is(err, rules.ErrGone) {
				return
			}
			if r.trail.Return, r.changed = nil, true; err != nil {
				p.faults = append(p.faults, fmt.Sprintf("Returned failed for user %s: %v", player.UserID, err))
			}
		}
		if p.rules.Has(rules.Returned) {
			p.rules.Commands().Deliver(&rules.Call{Hook: rules.Returned, Player: player, Return: r.trail.Return.ForRules()}, heard)
		} else {
			heard(nil)
		}
		return true
	})
}

// expel takes a seat's socket out of the match. A traveller's then waits at the gate, for the key of their next zone.
func (p *Passage) expel(seat *seats.Seat, r removal, now time.Duration) Order {
	c := p.clients.At(r.slot)
	switch {
	case c == nil:
	case r.travels:
		p.clients.Depart(c)
		p.hold(c, now)
	default:
		p.clients.Dismiss(c, 0, wire.Refuse(wire.Removed, "%s", r.reason))
	}
	return Order{GiveUp: seat, Last: c}
}
