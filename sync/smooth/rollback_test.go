package smooth_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestRollbackConfirmsWhatAPlainGamePlays(t *testing.T) {
	inputs := rapid.SampledFrom([][]*wire.SlotInput{nil, {{Slot: 1, Ops: [][]byte{{1}}}}})
	rapid.Check(t, func(t *rapid.T) {
		game, plain := toy.New(nil, 16), toy.New(nil, 16)
		r := smooth.NewRollback(game)
		t.Repeat(map[string]func(*rapid.T){
			"predict": func(t *rapid.T) { r.Predict(inputs.Draw(t, "guess")) },
			"confirm": func(t *rapid.T) {
				turn := &wire.Turn{Turn: r.Confirmed() + 1, Inputs: inputs.Draw(t, "truth")}
				plain.Step(turn)
				if err := r.Confirm(turn); err != nil {
					t.Fatal(err)
				}
			},
			"compare": func(t *rapid.T) {
				level := r.Predicted() == r.Confirmed()
				if !bytes.Equal(r.State(), plain.Save()) || level != bytes.Equal(game.Save(), plain.Save()) {
					t.Fatalf("the states differ at turn %d, showing %d", r.Confirmed(), r.Predicted())
				}
			},
		})
	})
}

func TestRollbackKeepsRightGuessesAndRefusesGaps(t *testing.T) {
	r := smooth.NewRollback(toy.New(nil, 0))
	r.Predict(nil)
	r.Predict(nil)
	if err := r.Confirm(&wire.Turn{Turn: 1}); err != nil || r.Predicted() != 2 || r.Rollbacks() != 0 {
		t.Errorf("a right guess gave %v, turn %d and %d rollbacks", err, r.Predicted(), r.Rollbacks())
	}
	if err := r.Confirm(&wire.Turn{Turn: 3}); err == nil {
		t.Error("turn 3 followed turn 1")
	}
}
