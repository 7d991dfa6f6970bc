// Package horde is the workload G: monsters that chase the nearest player and wound them.
package horde

import (
	"errors"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/bench/horde/generated"
	"github.com/douki/douki/sync/declared"
)

const (
	monsters, monsterHealth, monsterSpeed = 50, 30, 150
	fullHealth, biteReach, swordDamage    = 100, 60, 10
	edge                                  = 2000
	kindHero, kindMonster                 = 0, 1
)

// Rules are G's in Go.
type Rules struct{}

// Schema gives that of game.proto.
func (Rules) Schema() *declared.Schema { return generated.Schema }

// Start scatters the monsters.
func (Rules) Start(m *game.Match) {
	for range monsters {
		if err := spawn(m); err != nil {
			panic(err)
		}
	}
}

// Joined heals the player.
func (Rules) Joined(m *game.Match, p game.Player) {
	game.PlayerState[generated.Hero](m, p.Slot).Health = fullHealth
}

// Tick has each monster choose its prey again, and bite once a second if it is near.
func (Rules) Tick(m *game.Match) {
	for e, monster := range game.All[generated.Monster](m) {
		prey, found := m.World.Nearest(e.ID, kindHero)
		if !found {
			return
		}
		_ = m.World.Chase(e.ID, prey.ID, 0) // Both are in the world.
		if e.At.Within(prey.At, biteReach) && m.Tick >= monster.HungryAt {
			monster.HungryAt = m.Tick + uint32(m.TickRate)
			hero := game.StateOf[generated.Hero](m, prey.ID)
			if hero.Health--; hero.Health <= 0 {
				hero.Health = fullHealth
			}
		}
	}
}

// Attack wounds the nearest monster. Another takes the place of one that dies.
func (Rules) Attack(m *game.Match, p game.Player, _ *generated.Swing) (wound *generated.Wound, err error) {
	hero, _ := m.World.Player(p.Slot)
	target, _ := m.World.Nearest(hero.ID, kindMonster)
	monster := game.StateOf[generated.Monster](m, target.ID)
	monster.Health -= swordDamage
	if wound = (&generated.Wound{Left: monster.Health}); wound.Left <= 0 {
		game.PlayerState[generated.Hero](m, p.Slot).Kills++
		err = errors.Join(m.World.Remove(target.ID), spawn(m))
	}
	return wound, err
}

func spawn(m *game.Match) error {
	id, err := m.World.Add(game.Point{X: m.Rand.Between(0, edge-1), Y: m.Rand.Between(0, edge-1)}, &generated.Monster{Health: monsterHealth})
	return errors.Join(err, m.World.SetSpeed(id, monsterSpeed))
}
