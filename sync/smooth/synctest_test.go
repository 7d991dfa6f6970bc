package smooth_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// flawed is a sound game until turn 40, when it starts to feed flaw's bytes into its state.
type flawed struct {
	*toy.Game
	flaw func() []byte
}

func (g flawed) Step(turn *wire.Turn) {
	if g.Game.Step(turn); turn.Turn >= 40 {
		g.Game.Step(&wire.Turn{Inputs: []*wire.SlotInput{{Ops: [][]byte{g.flaw()}}}})
	}
}

func emptyTurns(count uint32) (turns []*wire.Turn) {
	for turn := range count {
		turns = append(turns, &wire.Turn{Turn: turn + 1})
	}
	return turns
}

func TestSyncTestNamesTheFirstBadTurn(t *testing.T) {
	units := map[byte]bool{}
	for id := range byte(200) {
		units[id] = true
	}
	private := rand.NewChaCha8([32]byte{})
	var unsaved byte
	for name, flaw := range map[string]func() []byte{
		"private randomness": func() []byte { return []byte{byte(private.Uint64()), byte(private.Uint64())} },
		"state that is not saved": func() []byte {
			unsaved++
			return []byte{unsaved}
		},
		"map order": func() (order []byte) {
			for range 4 { // One pass repeats its order now and then.
				for id := range units {
					order = append(order, id)
				}
			}
			return order
		},
	} {
		err := smooth.SyncTest(flawed{toy.New(nil, 0), flaw}, emptyTurns(100))
		if found, ok := errors.AsType[*smooth.SyncError](err); !ok || found.Turn != 40 {
			t.Errorf("%s: got %v, want turn 40", name, err)
		}
	}
}

func TestSyncTestPassesASoundGameAndLeavesItPlayed(t *testing.T) {
	tested, plain := toy.New(nil, 100), toy.New(nil, 100)
	for _, turn := range emptyTurns(100) {
		plain.Step(turn)
	}
	if err := smooth.SyncTest(tested, emptyTurns(100)); err != nil || string(tested.Save()) != string(plain.Save()) {
		t.Errorf("got %v, with checksum %x", err, toy.Checksum(tested.Save()))
	}
}
