// Package room is one match as a state machine: its seats, its phases and what each client is told.
// Joins, messages and ticks go in, and Drain hands out addressed messages and records for storage.
// It does no I/O and has no clock, so Nakama and the simulator run the very same code.
package room

import (
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Identity is what makes a match the same match on any server.
type Identity struct {
	Key    string       `json:"key"`
	Config config.Match `json:"config"`
	Seed   uint32       `json:"seed"`
	Secret []byte       `json:"secret"`
	// Matched is set when the matchmaker made the match for the users in Config.Invited.
	Matched bool `json:"matched,omitempty"`
	// Found is set when douki_find made the match, and may send others to it.
	Found bool `json:"found,omitempty"`
}

// Host is what the server that runs a match brings to it.
type Host struct {
	MaxLogBytes int
	// SocketQueue is how many messages may wait for one socket; Nakama's default if 0.
	SocketQueue int
	// Game is nil for a match without rules of its own.
	Game game.Rules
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

	seats   seats
	clients []*Client // Everyone who has been welcomed and is still here, in order of arrival.
	door    door
	lobby   lobby
	ending  *ending
	ruled   *wire.End // How the game's rules have ended the match, until that takes effect.
	// emptySince matters only while no player is connected.
	emptySince time.Duration

	tickPace pace
	turns    *turns       // Nil without lockstep, and before the start.
	world    *world.World // Nil without a world.
	rules    *rules.Runner
	roster   roster
	ledger   *judge.Ledger // Empty without lockstep.
	draws    uint32

	storage storage
	inbox   inbox
	out     outbox
	// congested is set while some client has a long backlog.
	congested bool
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
	r := &Room{Identity: identity, host: host, tickPace: newPace(identity.Config)}
	r.ledger = judge.NewLedger(judge.NewMajority(judge.Quorum{Seats: r.Config.MaxPlayers, Absence: judge.DefaultAbsence}))
	r.rules = rules.New(host.Game, rules.Setup{
		Key: r.Key, Seed: r.Seed, TickRate: r.Config.TickRate, Tags: r.Config.Tags, End: r.endByRules,
	})
	if r.Config.World != nil {
		r.world = world.New(r.worldConfig(), worldOutbox{r}, r.rules.WorldRules())
	}
	r.storage.stateChanged = true
	return r
}

// SetTime says how long ago the room was made. It holds for every call that follows.
func (r *Room) SetTime(now time.Duration) { r.now = now }

// Tick moves the match on. The caller makes LoopRate calls a second.
func (r *Room) Tick() {
	r.releaseBacklogs()
	if r.phase != ended {
		r.expireSeats()
		r.expireSpectators()
		r.door.expire(r.now)
	}
	switch r.phase {
	case inLobby:
		r.removeUnready()
		r.startIfReady()
	case running:
		r.play()
	}
	r.endIfOver()
	r.save()
	r.catchUp()
	r.sayGoodbyes()
	r.endPass()
}

// startRules is left to the first player or tick. So Resume runs none of a game's code, and rules
// that panic in Start end their match, as in any other call.
func (r *Room) startRules() { r.rules.Start(r.world) }

func (r *Room) play() {
	r.startRules()
	if r.tickPace.step() {
		r.tickPace.spend()
		r.sendRoster()
		r.rules.Tick()
		if r.world != nil {
			r.world.Tick(r.now)
		}
	}
	if r.turns != nil {
		r.advanceTurn()
		r.judgeReports()
	}
}

// Status is the changing part of the match's label.
func (r *Room) Status() config.Status {
	status := config.Status{Phase: config.Running, Players: r.seats.connected}
	switch r.phase {
	case inLobby:
		status.Phase = config.Lobby
	case ended:
		status.Phase = config.Ended
	}
	if r.TakesNewcomers() && len(r.Config.Invited) == 0 {
		status.FreeSeats = r.freeSeats()
	}
	return status
}

// Label is the match's public label as it stands.
func (r *Room) Label() string { return r.Config.Label(r.Key, r.Status()) }

func milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }
func seconds(count int) time.Duration      { return time.Duration(count) * time.Second }
