package main

import (
	"context"
	"strconv"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
)

const firstCoins, firstPurse, reach = 50, 10, 300

var gate = game.Point{X: 900, Y: 1000}

type zone struct{}

func newZone() game.Rules { return zone{} }

func (zone) Schema() *declared.Schema { return generated.Schema }

// Start runs once in the zone's life. After that, the zone goes on from its save.
func (zone) Start(m *game.Match) { scatter(m, firstCoins) }

func scatter(m *game.Match, coins int) {
	for range coins {
		_, _ = m.World.Add(game.Point{X: m.Rand.Between(600, 1400), Y: m.Rand.Between(600, 1400)}, &generated.Coin{})
	}
}

func (zone) Admit(_ context.Context, _ runtime.NakamaModule, arrival game.Arrival) (game.Admission, error) {
	switch {
	case arrival.Character == nil && arrival.Zone != "town":
		return game.Admission{}, game.Refusal("newcomers start in the town")
	case arrival.Entry == "road":
		return game.Admission{At: &gate}, nil
	}
	return game.Admission{}, nil
}

func (zone) Joined(m *game.Match, p game.Player) {
	game.MatchState[generated.Zone](m).Visits++
	if hero := game.PlayerState[generated.Hero](m, p.Slot); !hero.Welcomed {
		hero.Welcomed, hero.Gold = true, firstPurse
	}
}

// Take changes a purse and the ground in one call, so no save can come between the two.
func (zone) Take(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	self, _ := m.World.Player(p.Slot)
	for _, e := range m.World.Within(self.At, reach) {
		if game.StateOf[generated.Coin](m, e.ID) != nil {
			game.PlayerState[generated.Hero](m, p.Slot).Gold++
			return nil, m.World.Remove(e.ID)
		}
	}
	return nil, game.Refusal("no coin is in reach")
}

func (zone) Drop(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	self, _ := m.World.Player(p.Slot)
	hero := game.StateOf[generated.Hero](m, self.ID)
	if hero.Gold == 0 {
		return nil, game.Refusal("your purse is empty")
	}
	hero.Gold--
	_, err := m.World.Add(self.At, &generated.Coin{})
	return nil, err
}

func (zone) Travel(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	return nil, m.Travel(p.Slot, game.Destination{Preset: m.Tags["road"], Entry: "road"})
}

// Posted tells server code how many coins lie here.
func (zone) Posted(m *game.Match, _ []byte) ([]byte, error) {
	return []byte(strconv.Itoa(len(m.World.Entities()) - len(m.Players))), nil
}
