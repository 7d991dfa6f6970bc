// Package rules runs a game's rules inside a match: it finds and checks their hooks, and calls those between the match's start
// and its end. Rules in Go answer each [Call] at once. Rules in another process answer a tick's calls together, in one exchange: see [Remote].
package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/douki/douki/game"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// randStream keeps Match.Rand apart from the streams that games number from 0 on their clients.
const randStream = 1 << 31

var errEnded = errors.New("they have ended the match")

// Setup is what the rules are told about their match.
type Setup struct {
	Key      string
	Seed     uint32
	TickRate int
	Tags     map[string]string
	Zone     string
	// Characters says that a player's declared state is their character.
	Characters bool
	// The rest are for a [Program].
	Preset  string
	Resolve func(game.Destination) (game.Destination, error)
}

// Runner calls one match's rules.
type Runner struct {
	Work Work

	stopped bool
	hooks   Hooks
	schema  *declared.Schema
	// declaredCharacters is Setup.Characters, for rules that have a schema.
	declaredCharacters bool
	rules              game.Rules
	commands           map[string]commandMethod
	keepsStates        bool
	undoers            []Undoer
	remote             *Remote
	links              *world.Links
	match              game.Match
	started            bool
	running            bool
	ended              bool
	result             []byte
	places             []uint32
	// seatings rises with each change to the match's Seats or Players.
	seatings uint64
	// CheckPlaces is the room's.
	CheckPlaces func([]uint32) error
	trace       Trace
}

// New makes a Runner. With nil rules, all its methods do nothing.
func New(rules game.Rules, setup Setup) *Runner {
	r := &Runner{rules: rules}
	if program, ok := rules.(Program); ok {
		r.remote = newRemote(r, program, setup)
	}
	if rules != nil {
		k := kindOf(r.rules)
		r.hooks, r.commands, r.keepsStates = k.hooks, k.commands, k.keepsStates
	}
	if declarer, ok := r.rules.(game.Declarer); ok {
		r.schema = declarer.Schema()
	}
	r.declaredCharacters = setup.Characters && r.schema != nil && !r.Has(NewCharacter)
	r.match = game.Match{
		Zone:     setup.Zone,
		Key:      setup.Key,
		Tags:     maps.Clone(setup.Tags),
		TickRate: setup.TickRate,
		Seats:    map[wire.Slot]game.Seat{},
		Rand:     rng.NewStream(setup.Seed, randStream),
		End: func(result []byte) {
			if r.running {
				r.running, r.ended, r.result = false, true, bytes.Clone(result)
			}
		},
		Finish: func(result []byte, places []uint32) error {
			err := r.CheckPlaces(places)
			if err == nil && r.running {
				r.places = slices.Clone(places)
				r.match.End(result)
			}
			return err
		},
		Go: r.Work.add,
	}
	return r
}

// Has reports whether the rules have a hook.
func (r *Runner) Has(hook Hook) bool { return r.hooks.Has(hook) }

// Schema is nil unless the rules declare their state.
func (r *Runner) Schema() *declared.Schema { return r.schema }

// Trace may be read from any goroutine.
func (r *Runner) Trace() *Trace { return &r.trace }

// Match is what the rules are given.
func (r *Runner) Match() *game.Match { return &r.match }

// ForPlayer makes the rules' own words fit a message.
func ForPlayer(text string) string {
	return cmp.Or(strings.ToValidUTF8(fmt.Sprintf("%.300s", text), "?"), "refused")
}

// PlayerOf gives a player as the rules know them.
func PlayerOf(who *wire.Player) game.Player {
	return game.Player{Slot: wire.Slot(who.Slot), UserID: who.UserId, Username: who.Username}
}

// Result is what the rules have ended the match with, if they have. The caller ends it after the tick,
// so that the tick still reaches the players.
func (r *Runner) Result() (result []byte, ended bool) { return r.result, r.ended }

// Places are those that came with the result.
func (r *Runner) Places() []uint32 { return r.places }

// Start begins the game, before any Joined or Tick; a second call does nothing. The world is nil in a match without one.
func (r *Runner) Start(w *world.World) {
	if !r.Exist() || r.started {
		return
	}
	r.begin(w)
	if r.remote != nil {
		r.remote.start()
	} else {
		r.tell(&Call{Hook: Start})
	}
}

func (r *Runner) begin(w *world.World) {
	if w != nil {
		r.match.World, r.links = w.Stage(), w.Links()
	}
	r.started, r.running = true, true
}

// Seat adds a player to Match.Seats, or updates them there.
func (r *Runner) Seat(who *wire.Player, quit bool) {
	if !r.Exist() {
		return
	}
	slot, seat := wire.Slot(who.Slot), game.Seat{UserID: who.UserId, Team: who.Team, Data: who.Data, Pick: bytes.Clone(who.Pick), Quit: quit}
	seat.Admitted = r.match.Seats[slot].Admitted
	r.setSeat(slot, seat)
}

func (r *Runner) setSeat(slot wire.Slot, seat game.Seat) {
	r.match.Seats[slot] = seat
	r.seatings++
}

// Admitted seats a player with the value that Admit gave.
func (r *Runner) Admitted(who *wire.Player, value any) {
	r.match.Seats[wire.Slot(who.Slot)] = game.Seat{Admitted: value}
	r.Seat(who, false)
}

// Unseat removes them.
func (r *Runner) Unseat(slot wire.Slot) {
	delete(r.match.Seats, slot)
	r.seatings++
}

// Joined follows World.Join. It ignores a player who is there already, as in a takeover.
func (r *Runner) Joined(joiner *wire.Player) {
	player := PlayerOf(joiner)
	i, found := r.find(player.Slot)
	if found || !r.running {
		return
	}
	r.match.Players = slices.Insert(r.match.Players, i, player)
	r.seatings++
	r.tell(&Call{Hook: Joined, Player: player})
}

// Left comes before World.Leave, so that the rules can still see the entity.
func (r *Runner) Left(slot wire.Slot) {
	i, found := r.find(slot)
	// Rules that send their players away and then end the match still have the last word on the characters.
	sentAway := r.KeepCharacters() && r.match.Seats[slot].Quit && !r.stopped
	if !found || !r.running && !sentAway {
		return
	}
	player := r.match.Players[i]
	r.match.Players = slices.Delete(r.match.Players, i, i+1)
	r.seatings++
	r.tell(&Call{Hook: Left, Player: player})
}

// Tick comes before each World.Tick. If the rules are then awaited, that must wait for Hear.
func (r *Runner) Tick() {
	if !r.running {
		return
	}
	r.match.Tick++
	r.takeAnswers()
	if r.remote != nil {
		r.remote.tick()
	} else if r.running {
		r.tell(&Call{Hook: Tick})
	}
}

// CheckOp gives the rules' objection to a lockstep op, if they have one.
func (r *Runner) CheckOp(slot wire.Slot, op []byte) error {
	judge, ok := r.rules.(game.OpJudge)
	switch {
	case !ok:
		return nil
	case !r.running:
		return errEnded
	}
	defer r.trace.leave(r.trace.enter(CheckOp))
	return judge.CheckOp(&r.match, slot, op)
}

func (r *Runner) find(slot wire.Slot) (int, bool) {
	return slices.BinarySearchFunc(r.match.Players, slot, func(p game.Player, slot wire.Slot) int {
		return cmp.Compare(p.Slot, slot)
	})
}
