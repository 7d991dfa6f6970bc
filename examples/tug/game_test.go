package main

import (
	"testing"

	"github.com/douki/douki/examples/tug/generated"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestTheGameIsDeterministic(t *testing.T) {
	var turns []*wire.Turn
	for n := range uint32(100) {
		pull := &wire.SlotInput{Slot: 1 + n%3, Ops: [][]byte{generated.Pull{}.Op()}}
		turns = append(turns, &wire.Turn{Turn: n + 1, Inputs: []*wire.SlotInput{pull}})
	}
	game := new(tug)
	if err := smooth.SyncTest(game, turns); err != nil {
		t.Fatal(err)
	}
	if game.winner() != "left" {
		t.Errorf("two pulled against one, and the rope is at %d", game.Rope)
	}
}
