package commands_test

import (
	"context"
	"errors"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/internal/dev/stall"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/wire"
)

// hoarder keeps the states that it is lent.
type hoarder struct {
	stall.Rules
	shoppers map[wire.Slot]*generated.Shopper
	worked   bool
}

func (h *hoarder) Joined(m *game.Match, p game.Player) {
	h.shoppers[p.Slot] = game.PlayerState[generated.Shopper](m, p.Slot)
}

// Buy pays everyone, and asks for the buyer's state only afterwards.
func (h *hoarder) Buy(m *game.Match, p game.Player, order *generated.Order) (*generated.Receipt, error) {
	for _, shopper := range h.shoppers {
		shopper.Apples += order.Apples
	}
	if game.PlayerState[generated.Shopper](m, p.Slot).Apples > 10 {
		return nil, game.Refusal("too many")
	}
	return nil, nil
}

func (h *hoarder) Haggle(m *game.Match, _ game.Player, _ *generated.Order) (*generated.Empty, error) {
	h.shoppers[2].Apples = m.Rand.Between(90, 99)
	err := m.Go(func(context.Context, runtime.NakamaModule) func() {
		h.worked = true
		return nil
	})
	err = errors.Join(err, m.Remove(2, "for haggling"))
	m.End(nil)
	panic(err)
}

func TestAFailedCommandUndoesKeptPointersItsEndAndItsWork(t *testing.T) {
	h := &hoarder{shoppers: map[wire.Slot]*generated.Shopper{}}
	m := gametest.New(h, `{"preset": "mmo", "world": {"spawns": [[0, 0]]}}`)
	ann, bob := m.Join("ann"), m.Join("bob")
	undrawn := *m.Game.Rand
	for _, apples := range []int32{2, 20, 3} {
		if _, err := gametest.Call(ann, generated.Commands.Buy, &generated.Order{Apples: apples}); (err != nil) != (apples == 20) {
			t.Errorf("buying %d: %v", apples, err)
		}
		_, _ = gametest.Call(ann, generated.Commands.Haggle, new(generated.Order))
	}
	m.Tick(2)
	if own, his := gametest.StateOf[generated.Shopper](ann, ann.Entity), gametest.StateOf[generated.Shopper](ann, bob.Entity); own.Apples != 5 || his.Apples != 5 || h.worked {
		t.Errorf("they have %d and %d apples; the work ran: %v", own.Apples, his.Apples, h.worked)
	}
	if *m.Game.Rand != undrawn {
		t.Error("a failed command has drawn a number")
	}
}
