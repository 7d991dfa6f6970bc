package main

import (
	"testing"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestTheGameIsDeterministic(t *testing.T) {
	var turns []*wire.Turn
	for n := range uint32(100) {
		pull := &wire.SlotInput{Slot: 1 + n%3, Ops: [][]byte{[]byte("pull")}}
		turns = append(turns, &wire.Turn{Turn: n + 1, Inputs: []*wire.SlotInput{pull}})
	}
	game := &tug{Seed: 6260}
	if err := smooth.SyncTest(game, turns); err != nil {
		t.Fatal(err)
	}
	if game.winner() != "left" {
		t.Errorf("two pulled against one, and the rope is at %d", game.Rope)
	}
}
