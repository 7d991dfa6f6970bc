package passage

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

const maxEntryBytes = 256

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
	found.character.Zone, found.character.Preset, found.character.Entry = to.Zone, to.Preset, to.Entry
	p.removals = append(p.removals, removal{slot: slot, travels: true})
	return nil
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
