// Package room is one match as a state machine. Joins, messages and ticks go in, and Drain hands out addressed
// messages, records for storage and jobs. It does no I/O and has no clock, so Nakama and the simulator run the very same code.
//
// A Room keeps the phases, the seats and the routes. Turns belong to package turnplay, entities to worldplay, and the way
// in and out to passage. None of those can reach it.
package room

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/commands"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/pace"
	"github.com/douki/douki/internal/passage"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/internal/turnplay"
	"github.com/douki/douki/internal/worldplay"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// Identity is what makes a match the same match on any server.
type Identity struct {
	Key    string
	Config config.Match
	Seed   uint32
	Secret []byte
	// Matched is set when the matchmaker made the match, and ByServer when server code did. Otherwise a client did.
	Matched, ByServer bool
	// Creator is the user who asked for the match, if one did.
	Creator string
	// Queued is set, with Matched, when that matchmaker was Douki's own queue.
	Queued bool
	// Found is set when douki_find made the match, and may send others to it.
	Found bool
	// Rematch is set when a player of an ended match offered this one. The others need not take it.
	Rematch bool
	// Own is where a zone's config differs from its preset.
	Own json.RawMessage
}

// Host is what the server that runs a match brings to it.
type Host struct {
	MaxLogBytes int
	// SocketQueue is how many messages may wait for one socket; Nakama's default if 0.
	SocketQueue int
	// MaxCallBytes is the largest payload of an end call, or 0 if server code wants none.
	MaxCallBytes int
	// Game is nil for a match without rules of its own.
	Game game.Rules
	// Map is the config's, or nil.
	Map *worldplay.Map
	// ResolveZone is for rules that keep characters.
	ResolveZone passage.ZoneFunc
}

// What the shell hands to a room, and gets from it.
type (
	// Client is one socket in a match.
	Client = clients.Client
	// Message is one payload from a client.
	Message = clients.Message
	// Findings is what a referee in the plugin has worked out.
	Findings = turnplay.Findings
	// Assignment is its next work.
	Assignment = turnplay.Assignment
	// Counts are a match's totals since it began on this server.
	Counts = turnplay.Counts
)

// Room is one match. It is not safe for concurrent use.
type Room struct {
	Identity
	progress
	Zone Zone
	host Host

	presence *presence
	clients  *clients.Set
	passage  *passage.Passage
	turns    *turnplay.Play
	world    *worldplay.Play
	rules    *rules.Runner
	commands *commands.Desk
	effects  *effects.Book
	draws    draws
	journal  *journal.Journal

	forfeits forfeits
	resumed  bool
	faults   []string
}

// progress is how far a match has come. Only the Room changes it.
type progress struct {
	now   time.Duration
	phase phase
	start *wire.Start
	// announced is set once clients may see Start.
	announced bool
	ending    *ending
	// stopBy is set while a shutdown waits for the rules' work.
	stopBy time.Duration
}

type phase int

const (
	inLobby phase = iota
	// starting lasts until storage holds a durable match's Start, which nobody may see before that.
	starting
	running
	ended
)

// LoopRate is how many times a second a match with this config needs Tick.
func LoopRate(c config.Match) int { return pace.LoopRate(c) }

// New opens a match in its lobby, at time 0.
func New(identity Identity, host Host) *Room {
	r := &Room{Identity: identity, host: host, draws: draws{secret: identity.Secret}, forfeits: forfeits{leftAt: map[uint32]time.Duration{}}}
	c := &r.Config
	table := seats.NewTable(c)
	door := seats.NewDoor(table)
	r.clients = clients.NewSet(delivery.NewOutbox(host.SocketQueue), door)
	r.journal = journal.New(c, host.MaxCallBytes > 0 || r.Queued || r.isRated())
	r.rules = rules.New(host.Game, rules.Setup{Key: r.Key, Seed: r.Seed, TickRate: c.TickRate, Tags: c.Tags, Zone: c.Zone, Characters: c.Characters, Preset: c.Preset, Resolve: host.ResolveZone})
	r.turns = turnplay.New(c, r.clients, r.journal)
	r.rules.CheckPlaces = r.View().CheckPlaces
	r.turns.Reports().CheckPlaces = r.View().CheckPlaces
	r.world = worldplay.New(c, r.Secret, host.Map, r.rules, r.clients)
	r.journal.Recorder = r.world.Recording().Begin(c, host.MaxLogBytes, r.View().Label)
	r.commands = commands.New(r.clients, r.rules, r.world.Charge)
	r.passage = passage.New(r.Key, c, r.rules, r.clients, table, host.ResolveZone, r.world)
	r.effects, r.Zone.room = effects.New(r.rules, r.journal), r
	if c.Durable {
		r.commands.Holds.Journal = r.journal
	}
	r.passage.LastCommand = r.commands.Last
	r.presence = &presence{
		progress: &r.progress, table: table, door: door, lobby: seats.NewLobby(door, r.Matched, r.Rematch),
		clients: r.clients, passage: r.passage, turns: r.turns, world: r.world, draws: &r.draws, journal: r.journal,
	}
	return r
}

// SetTime says how long ago the room was made. It holds for every call that follows.
func (r *Room) SetTime(now time.Duration) {
	r.now = now
	r.turns.Referee().SetTime(now)
}

// Referee is nil unless the config names one.
func (r *Room) Referee() *turnplay.Referee { return r.turns.Referee() }

// Tick moves the match on. The caller makes LoopRate calls a second.
func (r *Room) Tick() {
	for _, c := range r.clients.BeginPass() {
		r.Remove(c, wire.Refuse(wire.Lagging, "more than %d messages wait for this socket; join again", delivery.MaxBacklog))
	}
	for _, c := range r.clients.TakeDeferring() {
		r.handleDeferred(c)
	}
	r.clients.Expire(r.now)
	r.commands.Expire(r.now)
	if r.phase != ended {
		r.presence.expire()
		r.forfeits.watch(r)
		r.Referee().Watch()
	}
	switch r.phase {
	case inLobby:
		r.tickLobby()
	case running:
		r.world.Step(r.now)
		r.tickTurns()
	case ended:
		r.world.PlayOut()
	}
	r.followPassage()
	r.effects.Step(r.now)
	r.Zone.step()
	r.endIfOver()
	r.save()
	r.turns.CatchUp(r.now)
	r.sayGoodbyes()
	r.clients.EndPass()
}

func (r *Room) tickLobby() {
	lobby := r.presence.lobby
	if s := lobby.Laggard(r.now); s != nil {
		r.Remove(r.clients.At(s.Slot()), wire.Refuse(wire.Stalled, "everyone else has been ready for %v", seats.ReadyWait))
	}
	if lobby.CanStart(r.now) {
		r.begin()
	} else if why := lobby.Cancellation(r.now); why != "" {
		r.End(wire.EndCancelled, why)
	} else if news := lobby.News(r.now); news != nil {
		r.clients.Broadcast(wire.OpLobby, clients.Everyone, news)
	}
}

// begin fixes who plays. Everyone hears of it at once, or as soon as a durable match has saved it.
func (r *Room) begin() {
	players := r.presence.table.Players()
	r.presence.table.Start(wire.Slot(players[len(players)-1].Slot))
	r.phase, r.start = starting, &wire.Start{Seed: r.Seed, Commitment: rng.Commitment(r.Secret), Players: players}
	r.turns.Begin(r.start, turnplay.Limits{MaxLogBytes: r.host.MaxLogBytes, CheckOp: r.rules.CheckOp}, r.now)
	if !r.Config.Durable {
		r.announce()
	}
}

func (r *Room) announce() {
	r.announced = true
	r.turns.Announce(r.start, r.phase == ended)
	r.clients.Broadcast(wire.OpStart, clients.Everyone, r.start)
	if r.phase == ended {
		return
	}
	r.phase = running
	for _, s := range r.presence.table.All() {
		r.rules.Seat(s.Who, false)
	}
	for _, s := range r.presence.table.All() {
		if s.Connected() {
			r.world.Enter(r.clients.At(s.Slot()), r.now)
		}
	}
}

func (r *Room) tickTurns() {
	if !r.turns.HasTurns() {
		return
	}
	stalled, why := r.turns.Step(r.now, r.presence.table.AwaitsAnyone)
	for _, slot := range stalled {
		r.presence.remove(r.clients.At(slot), wire.OpInput, why)
	}
	r.turns.Seal()
	r.turns.Reports().Step(r.now)
}

// SealOverdue may be called between ticks. It lets a strict turn go that was only waiting for inputs, if they have come.
func (r *Room) SealOverdue() {
	if r.turns.Seal() {
		r.save()
	}
}

// Hear takes the answers of remote rules to their last exchange.
func (r *Room) Hear(result *worker.Result) {
	if r.phase != running {
		return
	}
	r.world.Hear(result, r.now)
	if r.rules.Remote().HasFailed() {
		r.Fail("the game's rules keep failing; the server's log has the cause")
	}
	r.save()
}

// Rules runs the game's.
func (r *Room) Rules() *rules.Runner { return r.rules }

// Post puts server code's message to the game's rules.
func (r *Room) Post(data []byte) ([]byte, error) { return r.rules.Post(data) }

// Output is what the caller has to do, in this order.
type Output struct {
	Messages []delivery.Message
	// Removed are clients to disconnect. The room has already forgotten them.
	Removed []*Client
	// Records go to storage, which answers each with Saved.
	Records []journal.Record
	// Desyncs are for the server's log. Only a match's first few come here.
	Desyncs []*wire.Desync
	// Evidence is the states behind a few of those, to be kept for the studio.
	Evidence []journal.Evidence
	// RefereeFault, also for the log, says why a referee was replaced.
	RefereeFault string
	// Faults, also for the log, are failures to admit a player, to run a command or to save the match.
	Faults []string
	Jobs   []Job
}

// Drain returns what the calls since the last Drain have produced. Its lists are reused by the next
// call on the room; the payloads and records in them are not.
func (r *Room) Drain() Output {
	questions, faults := r.passage.Drain()
	fetch, mailFaults := r.effects.Drain()
	out := Output{
		Messages: r.clients.Out.Drain(), Removed: r.clients.DrainRemoved(), Records: r.journal.Drain(),
		Desyncs: r.turns.Reports().DrainDesyncs(), Evidence: r.turns.Reports().DrainEvidence(),
		RefereeFault: r.Referee().DrainFault(), Faults: slices.Concat(faults, mailFaults, r.commands.DrainFaults(), r.rules.Remote().DrainFaults(), r.faults),
		Jobs: jobsOf(questions, fetch, r.rules.Work.Take()),
	}
	r.faults = nil
	return out
}

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }
