package game

import (
	"github.com/douki/douki/aoi"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Match is the rules' hold on a running match. Douki fills in the fields; rules only read them.
type Match struct {
	Key      string
	Tags     map[string]string
	TickRate int
	// Tick counts the ticks from 1; it is 0 during Start. With a world, it is the world's tick.
	Tick uint32
	// Players are those in the match now, in slot order.
	Players []Player
	// Rand draws from the match's seed, so the same seed and play give the same numbers. The
	// players know that seed: take what must stay secret from crypto/rand.
	Rand *rng.Stream
	// World is nil in a match that has only lockstep.
	World *World
	// End finishes the match with a result, which reaches the players and match.OnResult. The first
	// call stands, and the rules are not called again: whatever they would have judged is vetoed.
	End func(result []byte)
}

// Player is the user who holds a slot.
type Player struct {
	Slot             wire.Slot
	UserID, Username string
}

// World spawns, moves, removes and finds entities, and sends to the players near them.
type World = world.Stage

// Entity is a copy of what is known about a player, a monster or a thing.
type Entity = world.Entity

// Point is a position.
type Point = aoi.Point
