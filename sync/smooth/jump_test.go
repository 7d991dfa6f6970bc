package smooth_test

import (
	"testing"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

var (
	twoEnter = &wire.World{Tick: 1, Entered: []*wire.Entity{{Id: 1}, {Id: 2}}}
	oneJumps = &wire.World{Tick: 2, Moved: []*wire.Moved{{Id: 1, X: 100}, {Id: 2, X: 100}}, Jumped: []uint32{1}}
)

func TestAJumpIsNeverDrawnOnItsWay(t *testing.T) {
	var view smooth.Interpolator
	view.Receive(twoEnter)
	view.Receive(oneJumps)
	for _, want := range []struct{ tick, jumper, walker float64 }{{1.25, 0, 25}, {1.75, 0, 75}, {2, 100, 100}} {
		if drawn := view.At(want.tick); drawn[0].X != want.jumper || drawn[1].X != want.walker {
			t.Errorf("got %v, want %+v", drawn, want)
		}
	}
}

func TestThePlayersOwnJumpIsNotEased(t *testing.T) {
	for entity, want := range map[wire.EntityID]float64{1: 100, 2: 0} {
		steered := smooth.NewSteerPredictor(smooth.SteerConfig{
			Entity: entity, TickRate: 10, MaxSpeed: 500, Bounds: [4]int32{0, 0, 1000, 1000}, Easing: smooth.DefaultEasing(),
		})
		steered.Receive(twoEnter, 0)
		steered.Receive(oneJumps, 100*ms)

		moving := smooth.NewMovePredictor(entity, smooth.DefaultEasing())
		moving.Receive(twoEnter)
		moving.Correct(&wire.Correction{X: 100}, 100*ms)
		moving.Receive(oneJumps)

		bySteer, _ := steered.At(100 * ms)
		if byMove, _ := moving.At(100 * ms); bySteer.X != want || byMove.X != want {
			t.Errorf("entity %d is drawn at %v and %v, want x = %v", entity, bySteer, byMove, want)
		}
	}
}
