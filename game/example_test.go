package game_test

import (
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

// race is won by the first player to reach the flag, on a track with a wall at y = 100.
type race struct{}

const kindFlag = 1

var finish = game.Point{X: 1000}

func (race) Start(m *game.Match) {
	if _, err := m.World.Spawn(kindFlag, finish, nil); err != nil {
		panic(err)
	}
}

func (race) AllowMove(_ *game.Match, _ game.Entity, to game.Point) bool {
	return to.Y < 100
}

func (race) Tick(m *game.Match) {
	for _, e := range m.World.Within(finish, 50) {
		if e.Slot != 0 {
			m.End(fmt.Appendf(nil, "slot %d wins on tick %d", e.Slot, m.Tick))
		}
	}
}

func Example() {
	m := gametest.New(race{}, `{"preset": "mmo", "world": {"spawns": [[0, 0]]}}`)
	ann, bob := m.Join("ann"), m.Join("bob")
	ann.Steer(1000, 1000)
	bob.Steer(1000, 0)
	m.Tick(30)
	fmt.Printf("%s\n", gametest.Received[*wire.End](ann)[0].Result)
	// Output: slot 2 wins on tick 20
}
