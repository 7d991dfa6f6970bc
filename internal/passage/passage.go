// Package passage is a player's way into a match and out of it: admission, their character, and travel to another zone.
// It is a state machine with no I/O. It hands out [Question]s for package jobs, and [Order]s for the room.
//
//	Arrive ─▶ asking ─▶ resident ─▶ leaving ─▶ asking ─▶ sent on
//	            │        (Order)    (until     (which
//	            ▼                    saved)     zone?)
//	     refused, or sent on
//
// Each step needs the one before it. In particular, nothing is asked about a user while storage has yet to get their character.
package passage

import (
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/wire"
)

// Passage is one match's.
type Passage struct {
	// LastCommand tells a traveller which of their commands this match has taken.
	LastCommand func(*clients.Client) *uint32

	key     string
	config  *config.Match
	rules   *rules.Runner
	clients *clients.Set
	table   *seats.Table
	resolve ZoneFunc
	states  States

	waiting []*waiter
	// returning are the slots whose places came back with a resume.
	returning map[wire.Slot]bool
	residents map[wire.Slot]*resident
	removals  []removal
	leavers   []journal.Character
	unsaved   map[string]bool // The users whose last word here is not committed.
	// untold are those of whose return the rules have yet to hear.
	untold []wire.Slot
	saves  int
	closed bool
	now    time.Duration
	// marked is how many removals there were before the rules' current call.
	marked int

	questions []*Question
	faults    []string
}

// ZoneFunc checks a destination, and gives it with its zone named.
type ZoneFunc func(game.Destination) (game.Destination, error)

// New makes one, and gives the rules their hold on it.
func New(key string, c *config.Match, runner *rules.Runner, set *clients.Set, table *seats.Table, resolve ZoneFunc, states States) *Passage {
	p := &Passage{key: key, config: c, rules: runner, clients: set, table: table, resolve: resolve, states: states}
	if runner.Admits() {
		p.returning, p.residents, p.unsaved = map[wire.Slot]bool{}, map[wire.Slot]*resident{}, map[string]bool{}
	}
	m := runner.Match()
	m.Remove, m.Travel, m.Character, m.SetCharacter = p.remove, p.travel, p.character, p.setCharacter
	if runner.Exist() {
		runner.Commands().Enlist(p)
	}
	return p
}

// Order is what the room must do next: let a client in, or give a seat up.
type Order struct {
	Enter *clients.Client
	// At is where the rules want them to appear, or nil.
	At *game.Point

	GiveUp *seats.Seat
	// Last is the socket that has just gone from that seat, if there was one.
	Last *clients.Client
}

// Next moves everyone on as far as it can without the room. The caller carries the Order out, and asks again.
func (p *Passage) Next(now time.Duration) (Order, bool) {
	p.now = now
	p.tellReturns()
	for len(p.removals) > 0 {
		next := p.removals[0]
		p.removals = p.removals[1:]
		if seat := p.table.At(next.slot); seat != nil {
			return p.expel(seat, next, now), true
		}
	}
	for w := p.nextDecided(now); w != nil; w = p.nextDecided(now) {
		if order, needed := p.carryOut(w.client, w.decision); needed {
			return order, true
		}
	}
	return Order{}, false
}

// Drain gives the questions to ask, each of which Decide must answer, and the failures for the log.
func (p *Passage) Drain() (questions []*Question, faults []string) {
	questions, faults, p.questions, p.faults = p.questions, p.faults, nil, nil
	return questions, faults
}
