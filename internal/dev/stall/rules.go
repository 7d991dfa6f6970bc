// Package stall is a small game with declared commands and events, for tests and the manual.
package stall

import (
	"errors"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/sync/declared"
)

// Rules sell apples.
type Rules struct{}

// Schema implements game.Declarer.
func (Rules) Schema() *declared.Schema { return generated.Schema }

// Start implements game.Rules.
func (Rules) Start(*game.Match) {}

// Buy changes the state before it checks the order, which a failure undoes.
func (Rules) Buy(m *game.Match, player game.Player, order *generated.Order) (*generated.Receipt, error) {
	shopper := game.PlayerState[generated.Shopper](m, player.Slot)
	shopper.Apples += order.Apples
	game.MatchState[generated.Stall](m).Sold += order.Apples
	if err := m.World.EmitAll(&generated.Sale{Buyer: player.Username, Price: 3}); err != nil {
		return nil, err
	}
	if order.Apples < 1 {
		return nil, game.Refusal("the stall buys nothing back")
	}
	return &generated.Receipt{Apples: shopper.Apples, Margin: 2}, nil
}

// Haggle fails for a large order, in words that are not for players, and panics for a negative one.
func (Rules) Haggle(_ *game.Match, _ game.Player, order *generated.Order) (*generated.Empty, error) {
	if order.Apples > 100 {
		return nil, errors.New("the secret price list ends at 100")
	}
	if order.Apples < 0 {
		panic("nobody thought of that")
	}
	return nil, nil
}

// Command answers plain bytes with themselves, or panics.
func (Rules) Command(_ *game.Match, _ game.Player, data []byte) ([]byte, error) {
	if string(data) == "panic" {
		panic("as asked")
	}
	return data, nil
}
