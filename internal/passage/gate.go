package passage

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// gateWait is how long a client waits at the gate. It is told before its place lapses.
const gateWait = seats.HoldTime - time.Second

// A character whose zone is full is asked about every fullPause, and turned back after fullWait.
const (
	fullPause = 500 * time.Millisecond
	fullWait  = 4 * time.Second
)

// Question is whether a client may pass the gate. It shares nothing that the loop changes.
type Question struct {
	Admitter              game.Admitter // Nil if the rules admit anyone.
	Arrival               game.Arrival
	Preset                string
	HasCharacter, Travels bool
	// GivesUp is set once they have waited long enough for a seat in their character's zone.
	GivesUp bool

	asker *waiter
}

// Decision answers a Question. The first of these that is set counts.
type Decision struct {
	// Later has the question asked again.
	Later   bool
	Refusal *wire.Refusal
	Travel  *wire.Travel
	// Unreadable is why the rules could not be asked about the Character.
	Unreadable error
	game.Admission
	Character journal.Character
}

// waiter is a client that waits for work off the loop: a newcomer for their admission, or a traveller for the way on.
type waiter struct {
	client       *clients.Client
	since, askAt time.Duration
	asked        bool
	// stale is set if their character has been moved since they were asked about.
	stale    bool
	decision *Decision
}

func tryAgain(why string) *wire.Refusal { return wire.Refuse(wire.TryAgain, "%s; join again", why) }

// Arrive reports whether a client may enter at once. If not, it waits for an Order, or to be turned away.
func (p *Passage) Arrive(c *clients.Client, now time.Duration) (enters bool) {
	if !c.IsPlayer() || !p.mustAdmit(c.Slot) {
		return true
	}
	p.hold(c, now)
	return false
}

func (p *Passage) mustAdmit(slot wire.Slot) bool { return p.rules.Admits() && p.residents[slot] == nil }

// NoteReturning says that a resume has brought back where a slot's player stood.
func (p *Passage) NoteReturning(slot wire.Slot) {
	if p.rules.Admits() {
		p.returning[slot] = true
	}
}

// Waiting counts the clients at the gate.
func (p *Passage) Waiting() int { return len(p.waiting) }

func (p *Passage) hold(c *clients.Client, now time.Duration) {
	if !slices.ContainsFunc(p.waiting, func(w *waiter) bool { return w.client == c }) {
		p.waiting = append(p.waiting, &waiter{client: c, since: now})
	}
}

// nextDecided asks what it can, and takes out the first who waits no longer.
func (p *Passage) nextDecided(now time.Duration) (decided *waiter) {
	p.waiting = slices.DeleteFunc(p.waiting, func(w *waiter) bool {
		if d := w.decision; d != nil && d.Later {
			w.decision, w.asked, w.askAt = nil, false, now+fullPause
		} else if d != nil && w.stale && d.Refusal == nil && d.Travel == nil {
			w.decision, w.asked = nil, false
		}
		switch {
		case w.client.State() == clients.Gone:
			return true
		case w.decision != nil:
		case now >= w.since+gateWait:
			w.decision = &Decision{Refusal: tryAgain("the server took too long to let this player through")}
		case !w.asked && !p.unsaved[w.client.UserID] && now >= w.askAt:
			p.ask(w, now)
		}
		if decided == nil && w.decision != nil {
			decided = w
		}
		return decided == w
	})
	return decided
}

func (p *Passage) ask(w *waiter, now time.Duration) {
	c := w.client
	w.asked, w.stale, p.questions = true, false, append(p.questions, &Question{
		GivesUp:  now-w.since >= fullWait,
		Admitter: p.rules.Admitter(), Preset: p.config.Preset, HasCharacter: p.rules.KeepCharacters(), Travels: c.State() == clients.Travelling, asker: w,
		Arrival: game.Arrival{Player: rules.PlayerOf(c.Seat.Who), Key: p.key, Zone: p.config.Zone, Tags: maps.Clone(p.config.Tags), Returning: p.returning[c.Slot]},
	})
}

// Decide takes the answer to a Question, or why there is none.
func (p *Passage) Decide(q *Question, decision Decision, err error) {
	if err != nil {
		decision = Decision{Refusal: tryAgain("the server could not let this player through")}
		p.faults = append(p.faults, fmt.Sprintf("admitting user %s: %v", q.Arrival.UserID, err))
	}
	q.asker.decision = &decision
}

func (p *Passage) carryOut(c *clients.Client, d *Decision) (_ Order, needed bool) {
	hasSeat := p.table.Of(c.UserID) == c.Seat
	switch {
	case d.Refusal != nil:
		p.clients.Dismiss(c, 0, d.Refusal)
	case d.Travel != nil:
		d.Travel.LastCommand = p.LastCommand(c)
		p.clients.Tell(c, wire.OpTravel, d.Travel)
		p.clients.TurnAway(c)
	case !hasSeat:
		p.clients.Dismiss(c, 0, tryAgain("the seat was lost meanwhile"))
	case !p.mustAdmit(c.Slot): // Another socket of theirs was quicker.
		return Order{Enter: c}, true
	default:
		err := d.Unreadable
		if err == nil {
			err = p.settle(c.Seat.Who, d)
		}
		if err == nil {
			return Order{Enter: c, At: p.placeOf(c.Slot, d)}, true
		}
		p.faults = append(p.faults, fmt.Sprintf("admitting user %s: %v", c.UserID, err))
		// The zone that has just sent it could read it.
		if trail := d.Character.ReadTrail(); trail.From != nil && trail.Place == nil && p.Move(d.Character.TurnedBack(game.ReturnBroken, ""), false) {
			p.hold(c, p.now)
			return Order{}, false
		}
		d.Refusal = tryAgain("this server cannot read the player's character")
		p.clients.Dismiss(c, 0, d.Refusal)
	}
	return Order{GiveUp: c.Seat}, hasSeat && d.Refusal.GetCode() != wire.TryAgain && !c.Seat.Connected()
}

// placeOf is where Admit wants a player, or else where their character stood. A seat that came back with a resume knows better.
func (p *Passage) placeOf(slot wire.Slot, d *Decision) *game.Point {
	if trail := p.residents[slot].trail; d.At == nil && trail.Place != nil && (!p.returning[slot] || trail.Return != nil) {
		return &game.Point{X: trail.Place[0], Y: trail.Place[1]}
	}
	return d.At
}

// Close turns away the newcomers, and the travellers too if storage will never say that they have left.
func (p *Passage) Close(travellersToo bool) {
	p.closed = true
	for _, w := range p.waiting {
		if state := w.client.State(); state == clients.Admitted || state == clients.Travelling && travellersToo {
			p.clients.Dismiss(w.client, 0, tryAgain("the match has stopped on this server"))
		}
	}
}
