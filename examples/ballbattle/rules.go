package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/douki/douki/examples/ballbattle/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// The kinds of game.proto.
const (
	kindBall = iota
	kindFood
	kindMonster
)

const (
	foodCount    = 300
	monsterCount = 8
	roundSeconds = 60

	foodMass    = 1
	startMass   = 10
	monsterMass = 100
	maxMass     = 2500

	monsterPace   = 400 // In thousandths of a player's speed.
	wanderSeconds = 3   // How long a monster keeps its direction, on average.
)

// score is one line of a match's result.
type score struct {
	UserID   string `json:"user_id"`
	Username string `json:"username"`
	Mass     int32  `json:"mass"` // The greatest that the player reached.
}

// arena is the rules of one round: eat food and smaller balls, and keep away from the monsters.
type arena struct {
	lastTick uint32
	scores   map[wire.Slot]*score
}

func newArena() game.Rules { return &arena{scores: map[wire.Slot]*score{}} }

func (*arena) Schema() *declared.Schema { return generated.Schema }

func (a *arena) Start(m *game.Match) {
	if m.World == nil {
		m.End([]byte("[]"))
		return
	}
	// Players choose the tags, so a tag may shorten the round but not lengthen it.
	seconds, err := strconv.Atoi(m.Tags["seconds"])
	if err != nil || seconds < 1 || seconds > roundSeconds {
		seconds = roundSeconds
	}
	a.lastTick = uint32(seconds * m.TickRate)
	for range foodCount {
		spawn(m, &generated.Food{})
	}
	for range monsterCount {
		wander(m, spawn(m, &generated.Monster{}))
	}
}

// Joined starts a newcomer small. One who comes back is as they left.
func (a *arena) Joined(m *game.Match, player game.Player) {
	if a.scores[player.Slot] == nil {
		a.scores[player.Slot] = &score{UserID: player.UserID, Username: player.Username}
		a.weigh(m, player.Slot, startMass)
	}
}

func (a *arena) Tick(m *game.Match) {
	for monster := range game.All[generated.Monster](m) {
		if m.Rand.Chance(1, uint32(wanderSeconds*m.TickRate)) {
			wander(m, monster.ID)
		}
	}
	radius := func(e game.Entity) int32 { return int32(12 * math.Sqrt(float64(massOf(m, e)))) }
	// The pairs are a copy, so one may name an entity that an earlier pair has done away with.
	eaten := map[wire.EntityID]bool{}
	for _, pair := range m.World.Overlaps(radius) {
		if larger, smaller := pair[0], pair[1]; !eaten[larger.ID] && !eaten[smaller.ID] {
			eaten[smaller.ID] = a.collide(m, larger, smaller)
		}
	}
	if m.Tick == a.lastTick {
		m.End(a.result())
	}
}

// collide reports whether the larger ate the smaller.
func (a *arena) collide(m *game.Match, larger, smaller game.Entity) bool {
	// Eating takes a quarter more mass, and monsters leave all but players alone.
	if 4*massOf(m, larger) < 5*massOf(m, smaller) || larger.Kind != kindBall && smaller.Kind != kindBall {
		return false
	}
	if larger.Kind == kindBall {
		a.weigh(m, larger.Slot, massOf(m, larger)+massOf(m, smaller))
	}
	switch smaller.Kind {
	case kindFood:
		must(m.World.Remove(smaller.ID))
		spawn(m, &generated.Food{})
	case kindBall:
		must(m.World.EmitAt(smaller.At, &generated.Pop{}))
		a.weigh(m, smaller.Slot, startMass)
		fallthrough
	case kindMonster:
		must(m.World.Teleport(smaller.ID, anywhere(m)))
	}
	return true
}

func massOf(m *game.Match, e game.Entity) int32 {
	switch e.Kind {
	case kindFood:
		return foodMass
	case kindMonster:
		return monsterMass
	}
	return game.StateOf[generated.Ball](m, e.ID).Mass
}

func (a *arena) weigh(m *game.Match, slot wire.Slot, mass int32) {
	mass = min(mass, maxMass)
	game.PlayerState[generated.Ball](m, slot).Mass = mass
	a.scores[slot].Mass = max(a.scores[slot].Mass, mass)
}

// result lists the scores, best first.
func (a *arena) result() []byte {
	scores := slices.SortedFunc(maps.Values(a.scores), func(x, y *score) int {
		return cmp.Or(cmp.Compare(y.Mass, x.Mass), cmp.Compare(x.UserID, y.UserID))
	})
	result, err := json.Marshal(scores)
	must(err)
	return result
}

func spawn(m *game.Match, thing declared.Message) wire.EntityID {
	id, err := m.World.Add(anywhere(m), thing)
	must(err)
	return id
}

func wander(m *game.Match, monster wire.EntityID) {
	must(m.World.Steer(monster, m.Rand.Between(-monsterPace, monsterPace), m.Rand.Between(-monsterPace, monsterPace)))
}

func anywhere(m *game.Match) game.Point {
	least, greatest := m.World.Bounds()
	return game.Point{X: m.Rand.Between(least.X, greatest.X), Y: m.Rand.Between(least.Y, greatest.Y)}
}

// must is for errors that only a bug in these rules can cause. A panic ends this match alone.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
