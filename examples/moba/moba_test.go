package moba

import (
	"testing"

	"github.com/douki/douki/examples/moba/generated"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestItRollsBack(t *testing.T) {
	var turns []*wire.Turn
	for n := range uint32(600) {
		slot := 1 + n%heroes
		turns = append(turns, &wire.Turn{Turn: n + 1, Inputs: []*wire.SlotInput{{Slot: slot, Ops: [][]byte{BotOp(slot, int32(n/8))}}}})
	}
	if err := smooth.SyncTest(New(), turns); err != nil {
		t.Fatal(err)
	}
}

func TestMinionsWalkRoundTheWallAndMeet(t *testing.T) {
	g, struck := New(), false
	for turn := uint32(1); turn < gateTurn && !struck; turn++ {
		g.Step(&wire.Turn{Turn: turn})
		for _, f := range g.Fighters {
			if at := g.Space.Body(f.ID).At; f.Health < roles[f.Role].health {
				if struck = true; at.Y > 200 && at.Y < 600 && at.X > 700 && at.X < 900 {
					t.Errorf("%+v was struck through the wall, at %v", f, at)
				}
			}
		}
	}
	if !struck {
		t.Error("nobody was struck before the gate opened")
	}
}

func TestATeamThatAttacksBeatsOneThatWalksAway(t *testing.T) {
	g := New()
	for turn := uint32(1); turn < 120*turnsPerSecond && g.Winner == 0; turn++ {
		var inputs []*wire.SlotInput
		for slot := uint32(1); slot <= heroes; slot++ {
			ops := [][]byte{generated.Walk{X: 1600, Y: 0}.Op(), generated.Hunt{Target: heroes + 2}.Op()}
			inputs = append(inputs, &wire.SlotInput{Slot: slot, Ops: ops[slot%2:][:1]})
		}
		g.Step(&wire.Turn{Turn: turn, Inputs: inputs})
	}
	if g.Winner != 1 {
		t.Errorf("the winner is %d", g.Winner)
	}
}
