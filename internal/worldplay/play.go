// Package worldplay is the half of a match that runs on ticks: the game's rules, the world and the roster.
// It takes the players' moves, events, hits and commands. It knows nothing of turns.
package worldplay

import (
	"cmp"
	"crypto/sha256"
	"time"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/pace"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// Play is one match's. In a match without a world it still ticks the rules.
type Play struct {
	clients *clients.Set
	pace    pace.Pace
	rules   *rules.Runner
	world   *world.World // Nil without a world.
	roster  *roster      // Nil with lockstep, whose turns say who is in the game.
	inGame  map[wire.Slot]bool
	senders senders
	// isBackstage is set if the world only holds the state of remote rules, and the match itself has none.
	isBackstage bool
	recording   Recording
	// watchers are the spectators' parts in the world, each from their first Follow.
	watchers map[*clients.Client]*world.Watcher

	// These are reused, since every player sends one every tick.
	decodedMove  wire.Move
	decodedSteer wire.Steer
}

// Map is a level as it was drawn.
type Map = world.Map

// New makes the world of a match in its lobby. The map may be nil.
func New(match *config.Match, secret []byte, level *Map, runner *rules.Runner, set *clients.Set) *Play {
	p := &Play{clients: set, pace: pace.New(*match), rules: runner, inGame: map[wire.Slot]bool{}, senders: newSenders(match.SenderBytesPerSecond())}
	if p.recording.play = p; match.Lockstep == nil {
		p.roster = newRoster()
	}
	if c := match.World; c != nil {
		p.watchers = map[*clients.Client]*world.Watcher{}
		p.world = world.New(world.Config{
			TickRate:        match.TickRate,
			ServerAuthority: c.Authority == "server",
			CellSize:        c.CellSize,
			CellMargin:      c.CellMargin,
			Bounds:          c.Bounds,
			Spawns:          c.Spawns,
			MaxSpeed:        c.MaxSpeed,
			Hits:            c.Hits,
			HitRange:        c.HitRange,
			HitRadius:       c.HitRadius,
			Rewind:          time.Duration(c.RewindMS) * time.Millisecond,
			// Not from the seed, which would show every player where the others appear.
			SpawnKey: sha256.Sum256(append([]byte("spawns"), secret...)),

			Map:          level,
			PlayerRadius: c.PlayerRadius,
			LineOfSight:  c.LineOfSight,
			FixedRewind:  c.FixesRewind(),
			ThreeD:       c.Dimensions == 3,
			EyeHeight:    c.EyeHeight,
			MovesPerTick: c.MovesPerTick,
			Spectators:   match.ShowsWorld() && match.MaxSpectators > 0,
			FollowDelay:  time.Duration(*cmp.Or(c.FollowDelayMS, new(0))) * time.Millisecond,
			HasRules:     runner.Exist(),
			Schema:       runner.Schema(),
			Characters:   runner.DeclareCharacters(),
		}, set, runner.WorldRules())
		runner.Remote().Mirror(p.world)
	} else if remote := runner.Remote(); remote != nil {
		p.world, p.isBackstage = remote.Backstage(), true
	}
	set.OnLeave(p.forget)
	return p
}

func (p *Play) forget(c *clients.Client) {
	if watcher := p.watchers[c]; watcher != nil {
		watcher.Close()
		delete(p.watchers, c)
	}
	p.roster.forget(c)
}

// Reserve gives a slot's entity, or 0 without a world.
func (p *Play) Reserve(slot wire.Slot) wire.EntityID {
	if p.world != nil {
		if id := p.world.Reserve(slot); !p.isBackstage {
			return id
		}
	}
	return 0
}

// Release forgets a slot whose seat has been freed.
func (p *Play) Release(slot wire.Slot) {
	p.rules.Unseat(slot)
	p.recording.release(slot)
	if p.world != nil {
		p.world.Release(slot)
	}
}

// Place says where a seat's entity stands, or gives nil.
func (p *Play) Place(slot wire.Slot) *[2]int32 {
	if p.world != nil && !p.isBackstage {
		if x, y, placed := p.world.Place(slot); placed {
			return &[2]int32{x, y}
		}
	}
	return nil
}

// SetPlace puts it there.
func (p *Play) SetPlace(slot wire.Slot, x, y int32) {
	if p.world != nil {
		p.world.SetPlace(slot, x, y)
	}
}

// Enter shows a connected player to the world and the rules. After a takeover, only the view starts afresh.
//
// The rules start with the first player or tick. So rules that panic in Start end their match, as in any other call.
func (p *Play) Enter(c *clients.Client, now time.Duration) {
	who := c.Seat.Who
	p.senders.forgetIdle(now)
	p.rules.Seat(who, false)
	p.rules.Start(p.world)
	if p.world != nil {
		p.world.Join(c.Slot, termsOf(c), now)
		p.NotePause(c)
	}
	p.roster.note(c.Slot, who)
	p.recording.enter(who)
	if !p.inGame[c.Slot] {
		p.inGame[c.Slot] = true
		p.rules.Joined(who)
	}
}

func termsOf(c *clients.Client) world.Terms {
	return world.Terms{Batch: c.Terms.Batch, Deltas: c.Terms.Deltas, Probes: c.Terms.Probes}
}

// NotePause holds a player's entity still for as long as they are paused.
func (p *Play) NotePause(c *clients.Client) {
	if p.world != nil {
		p.world.Links().SetPaused(c.Slot, c.Paused)
	}
}

// NoteQuit comes before the Leave of a player who will not be back.
func (p *Play) NoteQuit(who *wire.Player) {
	if slot := wire.Slot(who.Slot); p.inGame[slot] {
		p.rules.Seat(who, true)
		p.roster.noteQuit(slot)
	}
}

// Leave takes a player whose socket has gone out of the world.
func (p *Play) Leave(slot wire.Slot) {
	if !p.inGame[slot] {
		return
	}
	delete(p.inGame, slot)
	p.roster.note(slot, nil)
	p.rules.Left(slot)
	p.rules.Remote().AfterLeft(slot, func() {
		if p.world != nil && !p.inGame[slot] {
			p.world.Leave(slot)
		}
	})
}

// Lingers reports whether the rules still keep the entity of a player who has left in the world.
func (p *Play) Lingers(slot wire.Slot) bool {
	return p.rules.Remote().IsLeaving(slot) || p.world != nil && p.world.Links().Lingers(slot)
}

// Step takes one pass of the loop, and ticks if that is due.
func (p *Play) Step(now time.Duration) {
	p.rules.Start(p.world)
	if !p.pace.Step() || p.rules.Remote().IsAwaited() {
		return
	}
	p.pace.Spend()
	p.roster.send(p.clients)
	if p.rules.Tick(); p.world != nil && !p.rules.Remote().IsAwaited() {
		p.tickWorld(now)
	}
}

// Hear takes the answers of remote rules, and finishes the tick that waited for them.
func (p *Play) Hear(result *worker.Result, now time.Duration) {
	if p.rules.Remote().Hear(result) {
		p.tickWorld(now)
		p.rules.Remote().Stepped()
	}
}

func (p *Play) tickWorld(now time.Duration) {
	p.world.Tick(now)
	p.recording.work(false)
}

// LastTick is the world's, or 0 without one.
func (p *Play) LastTick() uint32 {
	if p.world == nil || p.isBackstage {
		return 0
	}
	return p.world.LastTick()
}

// PlayOut lets spectators see the end of a world that has stopped.
func (p *Play) PlayOut() {
	if p.world != nil && p.pace.Step() {
		p.pace.Spend()
		p.world.PlayOut()
	}
}

// IsWatching reports whether a client has yet to see the world's last tick.
func (p *Play) IsWatching(c *clients.Client) bool {
	return p.watchers[c] != nil && p.world.IsPlayingOut()
}

// Follow gives a spectator a player's view.
func (p *Play) Follow(c *clients.Client, slot wire.Slot) {
	if to := []*delivery.Recipient{&c.Recipient}; p.watchers[c] == nil {
		p.watchers[c] = p.world.Watch(termsOf(c), func(op wire.Op, payload wire.Payload) { p.clients.Out.Broadcast(op, to, payload) })
	}
	p.watchers[c].Follow(slot)
}
