package game_test

import (
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
)

const wolf = 1

// kennel has wolves behind a gate, which a plate in the floor opens.
type kennel struct{}

func (kennel) Start(m *game.Match) {
	_ = m.World.SetKindBody(wolf, game.Body{Radius: 24})
	for _, object := range m.World.Map().Objects {
		if object.Class == "wolf" {
			_, _ = m.World.Spawn(wolf, object.At, nil)
		}
	}
}

func (kennel) Tick(m *game.Match) {
	for _, e := range m.World.Entities() {
		if prey, found := m.World.Nearest(e.ID, 0); found && e.Kind == wolf {
			_ = m.World.Chase(e.ID, prey.ID, 0)
		}
	}
}

func (kennel) EnteredArea(m *game.Match, _ game.Entity, area game.Object) {
	if area.Class == "plate" {
		_ = m.World.SetDoor(area.Properties["opens"], true)
	}
}

func (kennel) Touched(m *game.Match, player, other game.Entity) {
	if player.Kind == 0 && other.Kind == wolf {
		_ = m.World.Dash(player.ID, 3*(player.At.X-other.At.X), 3*(player.At.Y-other.At.Y), 3)
		_ = m.World.Remove(other.ID)
	}
}

func Example_bodies() {
	server := gametest.Server{Maps: "testdata/maps"}
	m := server.New(kennel{}, `{"preset": "mmo", "world": {"map": "kennel", "player_radius": 16, "line_of_sight": true}}`)
	ann := m.Join("ann")
	m.Tick(50)
	fmt.Println("sees a wolf:", ann.Sees(2))

	ann.Steer(1000, 0)
	m.Tick(5)
	ann.Steer(0, 0)
	m.Tick(5)
	fmt.Println("sees a wolf:", ann.Sees(2))

	m.Tick(20)
	body, _ := m.Game.World.Entity(ann.Entity)
	fmt.Println("knocked back from 450 to", body.At.X)
	// Output:
	// sees a wolf: false
	// sees a wolf: true
	// knocked back from 450 to 330
}
