package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

// The kinds of entity. Each one's state is its radius, as two big-endian bytes.
const (
	kindBall = iota // A player.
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
	Mass     int    `json:"mass"` // The greatest that the player reached.
}

// arena is the rules of one round: eat food and smaller balls, and keep away from the monsters.
type arena struct {
	lastTick uint32
	monsters []wire.EntityID
	masses   map[wire.Slot]int
	scores   map[wire.Slot]*score
}

// A misspelt optional method would never be called; this makes it a compile error.
var _ interface {
	game.Ticker
	game.JoinListener
} = (*arena)(nil)

func newArena() game.Rules {
	return &arena{masses: map[wire.Slot]int{}, scores: map[wire.Slot]*score{}}
}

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
		spawn(m, kindFood, foodMass)
	}
	for range monsterCount {
		monster := spawn(m, kindMonster, monsterMass)
		a.monsters = append(a.monsters, monster)
		wander(m, monster)
	}
}

// Joined starts a newcomer small. One who comes back is as they left.
func (a *arena) Joined(m *game.Match, player game.Player) {
	if a.scores[player.Slot] == nil {
		a.scores[player.Slot] = &score{UserID: player.UserID, Username: player.Username}
		ball, _ := m.World.Player(player.Slot)
		a.weigh(m, ball, startMass)
	}
}

func (a *arena) Tick(m *game.Match) {
	for _, monster := range a.monsters {
		if m.Rand.Chance(1, uint32(wanderSeconds*m.TickRate)) {
			wander(m, monster)
		}
	}
	// The pairs are a copy, so one may name an entity that an earlier pair has done away with.
	eaten := map[wire.EntityID]bool{}
	for _, pair := range m.World.Overlaps(radiusOf) {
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
	if 4*a.massOf(larger) < 5*a.massOf(smaller) || larger.Kind != kindBall && smaller.Kind != kindBall {
		return false
	}
	if larger.Kind == kindBall {
		a.weigh(m, larger, a.massOf(larger)+a.massOf(smaller))
	}
	switch smaller.Kind {
	case kindFood:
		must(m.World.Remove(smaller.ID))
		spawn(m, kindFood, foodMass)
	case kindBall:
		must(m.World.SendAt(smaller.At, []byte("pop")))
		a.weigh(m, smaller, startMass)
		fallthrough
	case kindMonster:
		must(m.World.Teleport(smaller.ID, anywhere(m)))
	}
	return true
}

func (a *arena) massOf(e game.Entity) int {
	switch e.Kind {
	case kindFood:
		return foodMass
	case kindMonster:
		return monsterMass
	}
	return a.masses[e.Slot]
}

func (a *arena) weigh(m *game.Match, ball game.Entity, mass int) {
	mass = min(mass, maxMass)
	a.masses[ball.Slot] = mass
	a.scores[ball.Slot].Mass = max(a.scores[ball.Slot].Mass, mass)
	must(m.World.SetState(ball.ID, stateOf(mass)))
}

// result lists the scores, best first.
func (a *arena) result() []byte {
	scores := slices.SortedFunc(maps.Values(a.scores), func(x, y *score) int {
		return cmp.Or(y.Mass-x.Mass, cmp.Compare(x.UserID, y.UserID))
	})
	result, err := json.Marshal(scores)
	must(err)
	return result
}

func spawn(m *game.Match, kind uint32, mass int) wire.EntityID {
	id, err := m.World.Spawn(kind, anywhere(m), stateOf(mass))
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

// stateOf makes a ball's area follow its mass.
func stateOf(mass int) []byte {
	return binary.BigEndian.AppendUint16(nil, uint16(12*math.Sqrt(float64(mass))))
}

func radiusOf(e game.Entity) int32 { return int32(binary.BigEndian.Uint16(e.State)) }

// must is for errors that only a bug in these rules can cause. A panic ends this match alone.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
