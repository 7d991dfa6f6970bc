// Package room is one match as a state machine. Joins, messages and ticks go in, and Drain hands out addressed
// messages, records for storage and jobs. It does no I/O and has no clock, so Nakama and the simulator run the very same code.
//
// A Room keeps the phases and the order of a tick. Everything else belongs to one of its parts, none of which can reach it.
package room

import (
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// Identity is what makes a match the same match on any server.
type Identity struct {
	Key    string
	Config config.Match
	Seed   uint32
	Secret []byte
	// Matched is set when the matchmaker made the match, and ByServer when server code did. Otherwise a client did.
	Matched, ByServer bool
	// Found is set when douki_find made the match, and may send others to it.
	Found bool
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
	// Walls are those of the config's map, or nil.
	Walls *walls.Map
	// ResolveZone is for rules that keep characters.
	ResolveZone rules.ZoneFunc
}

// Room is one match. It is not safe for concurrent use.
type Room struct {
	Identity
	host Host
	now  time.Duration

	phase phase
	start *wire.Start
	// announced is set once clients may see Start.
	announced bool
	ending    *ending
	// stopBy is set while a shutdown waits for the rules' work.
	stopBy time.Duration

	table   *seats.Table
	door    *seats.Door
	lobby   *seats.Lobby
	clients *clients
	out     *delivery.Outbox
	feed    *feed.Feed
	turns   *turns // Nil without lockstep, and before the start.
	scene   *scene
	gate    gate
	draws   draws
	reports *reports
	referee *Referee // Nil in a match without one.
	journal *journal.Journal
	outcome *Outcome
}

type phase int

const (
	inLobby phase = iota
	// starting lasts until storage holds a durable match's Start, which nobody may see before that.
	starting
	running
	ended
)

// New opens a match in its lobby, at time 0.
func New(identity Identity, host Host) *Room {
	r := &Room{Identity: identity, host: host, out: delivery.NewOutbox(host.SocketQueue)}
	spectatorDelay := 0
	if r.Config.Lockstep != nil {
		spectatorDelay = r.Config.Lockstep.SpectatorDelayTurns
	}
	r.table = seats.NewTable(&r.Config)
	r.door = seats.NewDoor(r.table)
	r.lobby = seats.NewLobby(r.door, r.Matched)
	r.feed = feed.New(r.out, spectatorDelay)
	r.clients = newClients(r.out, r.feed, r.door)
	r.scene = newScene(identity, host, r.clients)
	r.gate = gate{identity: &r.Identity, rules: r.scene.rules, clients: r.clients}
	r.draws.secret = r.Secret
	r.journal = journal.New(&r.Config, host.MaxCallBytes > 0)
	r.reports, r.referee = newReports(&r.Config, r.clients, r.journal)
	return r
}

// SetTime says how long ago the room was made. It holds for every call that follows.
func (r *Room) SetTime(now time.Duration) {
	if r.now = now; r.referee != nil {
		r.referee.now = now
	}
}

// Tick moves the match on. The caller makes LoopRate calls a second.
func (r *Room) Tick() {
	for _, c := range r.clients.releaseBacklogs() {
		r.remove(c, 0, wire.Refuse(wire.Lagging, "more than %d messages wait for this socket; join again", delivery.MaxBacklog))
	}
	for _, c := range r.clients.takeDeferring() {
		r.handleDeferred(c)
	}
	r.clients.expire(r.now)
	if r.phase != ended {
		r.expireSeats()
		r.door.Expire(r.now)
		r.referee.watch()
	}
	switch r.phase {
	case inLobby:
		r.tickLobby()
	case running:
		r.play()
	case ended:
		r.scene.playOut()
	}
	r.usher()
	r.endIfOver()
	r.save()
	r.feed.CatchUp(r.now)
	r.sayGoodbyes()
	r.clients.endPass()
}

func (r *Room) tickLobby() {
	if s := r.lobby.Laggard(r.now); s != nil {
		r.remove(r.clients.bySlot[s.Slot()], 0, wire.Refuse(wire.Stalled, "everyone else has been ready for %v", seats.ReadyWait))
	}
	if r.lobby.CanStart(r.now) {
		r.begin()
	} else if why := r.lobby.Cancellation(r.now); why != "" {
		r.End(wire.EndCancelled, why)
	} else if news := r.lobby.News(r.now); news != nil {
		r.clients.broadcast(wire.OpLobby, everyone, news)
	}
}

// begin fixes who plays. Everyone hears of it at once, or as soon as a durable match has saved it.
func (r *Room) begin() {
	players := r.table.Players()
	r.table.Start(wire.Slot(players[len(players)-1].Slot))
	r.setStart(&wire.Start{Seed: r.Seed, Commitment: rng.Commitment(r.Secret), Players: players})
	if r.turns != nil {
		for _, who := range players {
			r.reports.ledger.Arrive(who, r.now)
		}
	}
	if !r.Config.Durable {
		r.announce()
	}
}

func (r *Room) setStart(start *wire.Start) {
	r.phase, r.start = starting, start
	var log *lockstep.Log
	if r.Config.Lockstep != nil {
		r.turns = newTurns(r.Config, r.host.MaxLogBytes, r.scene.rules.CheckOp, start.Players)
		log = r.turns.Log()
	}
	r.journal.Begin(start, log)
}

func (r *Room) announce() {
	r.announced = true
	if r.turns != nil {
		r.feed.Begin(r.turns.Log())
		r.referee.begin(r.start)
	}
	r.clients.broadcast(wire.OpStart, everyone, r.start)
	if r.phase == ended {
		return
	}
	r.phase = running
	for _, s := range r.table.All() {
		r.scene.rules.Seat(s.Who, false)
	}
	for _, s := range r.table.All() {
		if s.Connected() {
			r.scene.enter(s.Who, r.now)
		}
	}
}

func (r *Room) play() {
	r.scene.step(r.now)
	if r.turns != nil {
		r.advanceTurn()
		r.reports.step(r.now)
	}
}

// advanceTurn seals the next turn if it is due, and has all that it waits for.
func (r *Room) advanceTurn() {
	t := r.turns
	t.resuming = t.resuming && r.table.AwaitsAnyone()
	if t.pace.step(); !r.isTurnDue() {
		return
	}
	// Players cannot be blamed for not answering a turn that they have yet to see.
	if !t.Complete() && r.feed.Visible() == t.Log().Last() {
		for _, slot := range t.Wait(r.now) {
			r.remove(r.clients.bySlot[slot], wire.OpInput,
				wire.Refuse(wire.Stalled, "no input for turn %d within %d ms", t.Next(), r.Config.Lockstep.StallTimeoutMS))
		}
	}
	if t.Complete() {
		r.seal()
	}
}

// SealOverdue may be called between ticks. It lets a strict turn go that was only waiting for inputs, if they have come.
func (r *Room) SealOverdue() {
	if r.isTurnDue() && r.turns.Complete() {
		r.seal()
		r.save()
	}
}

func (r *Room) isTurnDue() bool {
	t := r.turns
	return r.phase == running && t != nil && t.pace.isDue() && !t.resuming && !r.journal.IsBehind(r.feed.Visible())
}

func (r *Room) seal() {
	t := r.turns
	t.pace.spend()
	t.Seal()
	if !r.Config.Durable {
		r.feed.Publish(t.Log().Last())
	}
}

// Output is what the caller has to do, in this order.
type Output struct {
	Messages []delivery.Message
	// Removed are clients to disconnect. The room has already forgotten them.
	Removed []*Client
	// Records go to storage, which answers each with Saved.
	Records []journal.Record
	// Desyncs are for the server's log. Only a match's first few come here.
	Desyncs []*wire.Desync
	// RefereeFault, also for the log, says why a referee was replaced.
	RefereeFault string
	// Faults, also for the log, are failures to admit a player or to save the match.
	Faults []string
	Jobs   []Job
	// Outcome is set once, when the match has ended `finished`.
	Outcome *Outcome
}

// Drain returns what the calls since the last Drain have produced. Its lists are reused by the next
// call on the room; the payloads and records in them are not.
func (r *Room) Drain() Output {
	out := Output{
		Messages: r.out.Drain(), Removed: r.clients.drainRemoved(), Records: r.journal.Drain(),
		Desyncs: r.reports.unlogged, RefereeFault: r.referee.drainFault(), Outcome: r.outcome,
	}
	r.reports.unlogged, r.outcome = nil, nil
	out.Jobs, out.Faults = r.gate.drain()
	return out
}

func milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }
func seconds(count int) time.Duration      { return time.Duration(count) * time.Second }
