package playground

import (
	"errors"
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
)

// Walls is the map of the page's worlds, which are 2,400 units high and at least as wide.
func Walls() *walls.Map {
	yard, _ := walls.New([]walls.Wall{ // They are within its limits.
		{Points: [][2]int32{{600, 500}, {660, 500}, {660, 1100}, {600, 1100}}},
		{Points: [][2]int32{{1400, 1900}, {1900, 1500}, {1940, 1550}, {1440, 1950}}},
		{Points: [][2]int32{{1500, 400}, {1800, 450}, {1700, 750}}},
		{Points: [][2]int32{{3000, 900}, {3700, 900}, {3700, 1500}, {3640, 1500}, {3640, 960}, {3000, 960}}},
	})
	return yard
}

// yardRules let a player hide, and tell a shooter where the server put the target.
type yardRules struct{}

// NewRules makes the rules of the page's worlds.
func NewRules() game.Rules { return yardRules{} }

func (yardRules) Start(*game.Match) {}

// Command takes "hide", or anything else to be seen again. The private state says which, so that a page knows after a reload.
func (yardRules) Command(m *game.Match, player game.Player, data []byte) ([]byte, error) {
	if m.World == nil {
		return nil, errors.New("there is no world to hide in")
	}
	own, _ := m.World.Player(player.Slot)
	visibility, private := world.Nearby, []byte(nil)
	if string(data) == "hide" {
		visibility, private = world.Never, []byte("hidden")
	}
	return data, errors.Join(m.World.SetVisibilityForAll(own.ID, visibility), m.World.SetPrivateState(player.Slot, private))
}

func (yardRules) AllowShot(m *game.Match, shot game.Shot) bool {
	rewound := fmt.Appendf(nil, `{"x": %d, "y": %d, "ticks": %d}`, shot.Victim.At.X, shot.Victim.At.Y, m.Tick-shot.Tick)
	return m.World.SendTo(shot.Attacker.Slot, rewound) == nil
}
