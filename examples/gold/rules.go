package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire"
)

const (
	kindCoin               = 1
	firstCoins, firstPurse = 50, 10
	reach                  = 300
)

var gate = game.Point{X: 900, Y: 1000}

// zone is the rules' own state. The coins are entities, which Douki saves.
type zone struct {
	Visits int `json:"visits"`
}

type character struct {
	Gold int `json:"gold"`
}

var _ interface {
	game.Admitter
	game.CharacterKeeper
	game.Saver
	game.JoinListener
	game.CommandHandler
	game.PostListener
} = (*zone)(nil)

func newZone() game.Rules { return new(zone) }

// must is for calls that fail only through a bug in these rules. The panic sends the zone back to its last save.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Start runs once in the zone's life. After that it is Load.
func (z *zone) Start(m *game.Match) {
	for range firstCoins {
		must(m.World.Spawn(kindCoin, game.Point{X: m.Rand.Between(600, 1400), Y: m.Rand.Between(600, 1400)}, nil))
	}
}

func (z *zone) Save(*game.Match) ([]byte, error)       { return json.Marshal(z) }
func (z *zone) Load(_ *game.Match, state []byte) error { return json.Unmarshal(state, z) }

func (z *zone) NewCharacter(game.Player) []byte {
	return must(json.Marshal(character{Gold: firstPurse}))
}

func (z *zone) Admit(_ context.Context, _ runtime.NakamaModule, arrival game.Arrival) (game.Admission, error) {
	switch {
	case arrival.Character == nil && arrival.Zone != "town":
		return game.Admission{}, game.Refusal("newcomers start in the town")
	case arrival.Entry == "road":
		return game.Admission{At: &gate}, nil
	}
	return game.Admission{}, nil
}

func (z *zone) Joined(m *game.Match, p game.Player) {
	z.Visits++
	must(0, earn(m, p.Slot, 0))
}

// earn changes a purse, and shows it to its owner.
func earn(m *game.Match, slot wire.Slot, gold int) error {
	var c character
	if err := json.Unmarshal(m.Character(slot), &c); err != nil {
		return err
	}
	if c.Gold += gold; c.Gold < 0 {
		return errors.New("your purse is empty")
	}
	saved := must(json.Marshal(c))
	return errors.Join(m.SetCharacter(slot, saved), m.World.SetPrivateState(slot, saved))
}

// Command changes a purse and the ground in one call, so no save can come between the two.
func (z *zone) Command(m *game.Match, p game.Player, data []byte) ([]byte, error) {
	self, _ := m.World.Player(p.Slot)
	switch string(data) {
	case "take":
		for _, e := range m.World.Within(self.At, reach) {
			if e.Kind == kindCoin {
				must(0, errors.Join(m.World.Remove(e.ID), earn(m, p.Slot, 1)))
				return nil, nil
			}
		}
		return nil, errors.New("no coin is in reach")
	case "drop":
		if err := earn(m, p.Slot, -1); err != nil {
			return nil, err
		}
		must(m.World.Spawn(kindCoin, self.At, nil))
		return nil, nil
	case "travel":
		return nil, m.Travel(p.Slot, game.Destination{Preset: m.Tags["road"], Entry: "road"})
	}
	return nil, errors.New("the commands are take, drop and travel")
}

// Posted tells server code how many coins lie here.
func (z *zone) Posted(m *game.Match, _ []byte) ([]byte, error) {
	return []byte(strconv.Itoa(len(m.World.Entities()) - len(m.Players))), nil
}
