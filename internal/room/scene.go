package room

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// scene is the half of a match that runs on ticks: the game's rules, the world and the roster.
type scene struct {
	clients *clients
	pace    pace
	rules   *rules.Runner
	world   *world.World // Nil without a world.
	roster  *roster      // Nil with lockstep, whose turns say who is in the game.
	inGame  map[wire.Slot]bool

	// These are reused, since every player sends one every tick.
	decodedMove  wire.Move
	decodedSteer wire.Steer
}

func newScene(identity Identity, host Host, clients *clients) *scene {
	match := identity.Config
	s := &scene{
		clients: clients, pace: newPace(match), inGame: map[wire.Slot]bool{},
		rules: rules.New(host.Game, rules.Setup{
			Key: identity.Key, Seed: identity.Seed, TickRate: match.TickRate, Tags: match.Tags, Zone: match.Zone, ResolveZone: host.ResolveZone,
		}),
	}
	if match.Lockstep == nil {
		s.roster = newRoster()
	}
	if c := match.World; c != nil {
		s.world = world.New(world.Config{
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
			Rewind:          milliseconds(c.RewindMS),
			// Not from the seed, which would show every player where the others appear.
			SpawnKey: sha256.Sum256(append([]byte("spawns"), identity.Secret...)),

			Walls:        host.Walls,
			ThreeD:       c.Dimensions == 3,
			EyeHeight:    c.EyeHeight,
			MovesPerTick: c.MovesPerTick,
			Spectators:   match.ShowsWorld() && match.MaxSpectators > 0,
			FollowDelay:  milliseconds(*cmp.Or(c.FollowDelayMS, new(0))),
			HasRules:     host.Game != nil,
		}, clients, s.rules.WorldRules())
	}
	return s
}

// reserve gives a slot's entity, or 0 without a world.
func (s *scene) reserve(slot wire.Slot) wire.EntityID {
	if s.world == nil {
		return 0
	}
	return s.world.Reserve(slot)
}

func (s *scene) release(slot wire.Slot) {
	s.rules.Unseat(slot)
	if s.world != nil {
		s.world.Release(slot)
	}
}

// admit does nothing if another socket of the player has been admitted meanwhile.
func (s *scene) admit(who *wire.Player, d *Answer) {
	if slot := wire.Slot(who.Slot); s.rules.Residents.MustAdmit(slot) {
		s.rules.Residents.Add(rules.PlayerOf(who), d.Value, d.Character)
		if s.world != nil && d.At != nil {
			s.world.SetPlace(slot, d.At.X, d.At.Y)
		}
	}
}

// enter shows a connected player to the world and the rules. After a takeover, only the view starts afresh.
//
// The rules start with the first player or tick. So rules
// that panic in Start end their match, as in any other call.
func (s *scene) enter(who *wire.Player, now time.Duration) {
	slot := wire.Slot(who.Slot)
	s.rules.Seat(who, false)
	s.rules.Start(s.world)
	if s.world != nil {
		if s.world.Join(slot, now); s.clients.bySlot[slot].batches {
			s.world.Batch(slot)
		}
	}
	s.roster.note(slot, who)
	if !s.inGame[slot] {
		s.inGame[slot] = true
		s.rules.Joined(who)
	}
}

// noteQuit comes before the leave of a player who will not be back.
func (s *scene) noteQuit(who *wire.Player) {
	if slot := wire.Slot(who.Slot); s.inGame[slot] {
		s.rules.Seat(who, true)
		s.roster.noteQuit(slot)
	}
}

func (s *scene) leave(slot wire.Slot) {
	if !s.inGame[slot] {
		return
	}
	delete(s.inGame, slot)
	s.roster.note(slot, nil)
	s.rules.Left(slot)
	if s.world != nil {
		s.world.Leave(slot)
	}
}

// step takes one pass of the loop, and ticks if that is due.
func (s *scene) step(now time.Duration) {
	s.rules.Start(s.world)
	if !s.pace.step() {
		return
	}
	s.pace.spend()
	s.roster.send(s.clients)
	s.rules.Tick()
	if s.world != nil {
		s.world.Tick(now)
	}
}

// playOut lets spectators see the end of a world that has stopped.
func (s *scene) playOut() {
	if s.world != nil && s.pace.step() {
		s.pace.spend()
		s.world.PlayOut()
	}
}

// isWatching reports whether a client has yet to see the world's last tick.
func (s *scene) isWatching(c *Client) bool { return c.watcher != nil && s.world.IsPlayingOut() }

func (s *scene) follow(c *Client, slot wire.Slot) {
	if to := []*delivery.Recipient{&c.Recipient}; c.watcher == nil {
		c.watcher = s.world.Watch(c.batches, func(op wire.Op, payload wire.Payload) { s.clients.out.Broadcast(op, to, payload) })
	}
	c.watcher.Follow(slot)
}

func (s *scene) command(c *Client, m Message, _ time.Duration) *wire.Refusal {
	var command wire.Command
	if refusal := c.decode(m, &command); refusal != nil {
		return refusal
	}
	if len(command.Data) > wire.MaxCommandBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a command holds at most %d", len(command.Data), wire.MaxCommandBytes)
	}
	reply, refusal := s.rules.Command(c.slot, &command)
	if reply != nil {
		s.clients.out.Send(wire.OpReply, &c.Recipient, reply)
	}
	return refusal
}

func (s *scene) lastTick() uint32 {
	if s.world == nil {
		return 0
	}
	return s.world.LastTick()
}

func (s *scene) move(c *Client, m Message, now time.Duration) *wire.Refusal {
	if refusal := c.decode(m, &s.decodedMove); refusal != nil {
		return refusal
	}
	return s.world.Move(c.slot, &s.decodedMove, now)
}

func (s *scene) steer(c *Client, m Message, _ time.Duration) *wire.Refusal {
	if refusal := c.decode(m, &s.decodedSteer); refusal != nil {
		return refusal
	}
	return s.world.Steer(c.slot, &s.decodedSteer)
}

func (s *scene) setState(c *Client, m Message, _ time.Duration) *wire.Refusal {
	var state wire.SetState
	if refusal := c.decode(m, &state); refusal != nil {
		return refusal
	}
	return s.world.SetState(c.slot, &state)
}

func (s *scene) event(c *Client, m Message, _ time.Duration) *wire.Refusal {
	var event wire.ClientEvent
	if refusal := c.decode(m, &event); refusal != nil {
		return refusal
	}
	if s.reachesCongestion(c, 0) {
		return congestion()
	}
	return s.world.Event(c.slot, &event)
}

func (s *scene) hit(c *Client, m Message, now time.Duration) *wire.Refusal {
	var hit wire.Hit
	if refusal := c.decode(m, &hit); refusal != nil {
		return refusal
	}
	if s.reachesCongestion(c, wire.EntityID(hit.Other)) {
		return congestion()
	}
	return s.world.Hit(c.slot, &hit, now-m.Waited)
}

// reachesCongestion reports whether a congested player sees the sender, or another entity that the message is about.
func (s *scene) reachesCongestion(sender *Client, other wire.EntityID) bool {
	own := s.reserve(sender.slot)
	return slices.ContainsFunc(s.clients.congested, func(c *Client) bool {
		return s.world.Sees(c.slot, own) || s.world.Sees(c.slot, other)
	})
}

func congestion() *wire.Refusal {
	return wire.Refuse(wire.RateLimited, "over %d messages wait for a player who would get this one; it is dropped", delivery.CongestedBacklog)
}
