package skirmish

import (
	"errors"
	"slices"
	"testing"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// forgetful keeps a count outside its declared state.
type forgetful struct {
	*Game
	steps int
}

func (g *forgetful) Step(turn *wire.Turn) {
	g.Game.Step(turn)
	if g.steps++; g.steps == 2 {
		g.Units[0].At.X++
	}
}

func TestTheSyncTestPassesTheGameAndNamesAFlawsField(t *testing.T) {
	var turns []*wire.Turn
	for n := range 200 {
		turns = append(turns, &wire.Turn{Turn: uint32(n + 1), Inputs: []*wire.SlotInput{{Slot: 1, Ops: [][]byte{Order(n)}}}})
	}
	if err := smooth.SyncTest(New(&wire.Start{}), turns); err != nil {
		t.Fatal(err)
	}
	err := smooth.SyncTest(&forgetful{Game: New(&wire.Start{})}, turns)
	if found, ok := errors.AsType[*smooth.SyncError](err); !ok || !slices.Equal(found.Differences, []string{"units[0].at.x: 1, not 0"}) {
		t.Error(err)
	}
}
