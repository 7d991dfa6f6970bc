package sim

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/room"
)

const roomyLogBytes = 64 << 20

// scenario is what a seed decides before the match begins.
type scenario struct {
	config     config.Match
	secret     []byte
	host       room.Host
	stormTicks int
	// stateBytes is the size of the game's saved state.
	stateBytes int
	// bulky players fill their inputs, so that catching up takes several batches.
	bulky bool
}

func (s *sim) invent() {
	s.config, s.secret = s.inventConfig(), s.bytes(32)
	s.host.MaxLogBytes = pick(s.dice, roomyLogBytes, roomyLogBytes, roomyLogBytes, s.between(200, 2000))
	s.stateBytes, s.stormTicks = pick(s.dice, 40, 40, 2500), s.between(30, 100)
	if s.bulky = s.config.Lockstep != nil && !s.isStrict() && s.oneIn(8); s.bulky {
		s.host.MaxLogBytes, s.stormTicks = roomyLogBytes, 120
		c := s.config.Lockstep
		c.LateTurns, c.KickTurns, c.SnapshotTurns = 20, 40, 0
	}
	s.inventUsers()
	s.history, s.ledger, s.ballots = newHistory(), newLedger(), newBallots()
	s.database.latency = pick(s.dice, 0, 5*time.Millisecond, 60*time.Millisecond, 400*time.Millisecond)

	identity := room.Identity{Key: "key", Config: s.config, Seed: s.Uint32(), Secret: s.secret}
	identity.Matched = len(s.config.Invited) > 0 && s.oneIn(3)
	if s.trace != nil {
		text, _ := json.Marshal(identity) // Plain data.
		s.log("%s with a log of %d bytes", text, s.host.MaxLogBytes)
	}
	s.boot(room.New(identity, s.host))
}

func (s *sim) inventConfig() config.Match {
	c := config.Match{
		Preset:          "hybrid",
		TickRate:        pick(s.dice, 1, 4, 10, 10, 15, 20, 30, 60),
		MinPlayers:      s.between(1, 3),
		FillWaitMS:      pick(s.dice, 0, 0, 300),
		WaitReady:       s.oneIn(4),
		LateJoin:        s.oneIn(2),
		RejoinSec:       pick(s.dice, 0, 0, 1, 120),
		EmptyTimeoutSec: pick(s.dice, 5, 40, 40),
	}
	c.MaxPlayers = max(2, c.MinPlayers+s.IntN(4))
	kind := pick(s.dice, "lockstep", "lockstep", "hybrid", "world")
	s.reach("config " + kind)
	if kind != "world" {
		c.Lockstep, c.Durable, c.MaxSpectators = s.inventLockstep(), s.oneIn(2), s.IntN(3)
	}
	if kind != "lockstep" {
		c.World = s.inventWorld()
	}
	return c
}

func (s *sim) inventLockstep() *config.Lockstep {
	c := &config.Lockstep{
		Mode:                pick(s.dice, config.Strict, config.Optimistic),
		LeadTurns:           pick(s.dice, 1, 3, 8),
		LateTurns:           pick(s.dice, 0, 2, 5),
		KickAfterMS:         pick(s.dice, 0, 200, 3000),
		StallTimeoutMS:      pick(s.dice, 700, 2000, 10000),
		SpectatorDelayTurns: pick(s.dice, 0, 3, 12),
		SnapshotTurns:       pick(s.dice, 0, 5, 10),
	}
	c.KickTurns = c.LateTurns + pick(s.dice, 1, 15)
	s.reach("config " + c.Mode)
	return c
}

func (s *sim) inventWorld() *config.World {
	c := &config.World{
		Authority:  pick(s.dice, "client", "server"),
		CellSize:   100,
		CellMargin: pick[int32](s.dice, 0, 0, 20),
		Bounds:     [4]int32{-250, -150, 250, 150},
		MaxSpeed:   pick[int32](s.dice, 300, 2000),
		Hits:       pick(s.dice, "off", "server", "attacker", "victim"),
		HitRange:   200,
		HitRadius:  50,
		RewindMS:   250,
	}
	if c.Authority == "client" && s.oneIn(2) {
		c.MaxSpeed = 0
	}
	if s.oneIn(2) {
		c.Spawns = [][2]int32{{0, 0}, {-1, 99}, {100, -100}}
	}
	s.reach("config authority " + c.Authority)
	return c
}

// inventUsers makes enough players to start, at most one of them a liar, and often more than fit.
func (s *sim) inventUsers() {
	c := &s.config
	players, invitation := s.between(max(2, c.MinPlayers), c.MaxPlayers+1), s.oneIn(4)
	for i := range players + s.IntN(c.MaxSpectators+2) {
		u := &user{id: fmt.Sprint("u", i+1), spectator: i >= players, next: 1, returnAt: s.upTo(5 * s.tick())}
		if invitation && i < players && (i < c.MinPlayers || !s.oneIn(3)) {
			c.Invited = append(c.Invited, u.id)
		}
		s.users = append(s.users, u)
	}
	s.users[s.IntN(players)].liar = s.oneIn(2)
}

func (c *scenario) tick() time.Duration { return time.Second / time.Duration(c.config.TickRate) }

func (c *scenario) isStrict() bool {
	return c.config.Lockstep != nil && c.config.Lockstep.Mode == config.Strict
}
