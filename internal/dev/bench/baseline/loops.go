package main

import (
	"math/rand/v2"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// opBytes is the size of a bot's op.
const opBytes = 8

// newFloor is the least that a handler can do: it ignores its inputs, and broadcasts the same bytes
// each tick. They are a turn with an op from every player, so they are the size of Douki's.
func newFloor(t *table, _ runtime.MatchDispatcher) loop {
	turn := &wire.Turn{Turn: 1}
	for range t.players {
		turn.PackedInputs = turncodec.AppendPackedOp(turn.PackedInputs, 1, make([]byte, opBytes))
	}
	constant := wire.Protobuf.Marshal(&wire.Turns{Turns: []*wire.Turn{turn}})
	return func(dispatcher runtime.MatchDispatcher, _ []runtime.MatchData) {
		_ = dispatcher.BroadcastMessage(int64(wire.OpTurns), constant, nil, nil, true) // As in send.
	}
}

// newPlainStrict sends a turn in the first pass of the loop that has everyone's input for it.
func newPlainStrict(t *table, _ runtime.MatchDispatcher) loop {
	next, inputs := uint32(1), map[uint32][]*wire.SlotInput{}
	return func(dispatcher runtime.MatchDispatcher, messages []runtime.MatchData) {
		for _, message := range messages {
			var input wire.Input
			if wire.Protobuf.Unmarshal(message.GetData(), &input) == nil && input.Turn >= next {
				inputs[input.Turn] = append(inputs[input.Turn], &wire.SlotInput{Slot: t.slots[message.GetSessionId()], Ops: input.Ops})
			}
		}
		if len(inputs[next]) >= t.present {
			send(dispatcher, wire.OpTurns, &wire.Turns{Turns: []*wire.Turn{{Turn: next, Inputs: inputs[next]}}}, nil)
			delete(inputs, next)
			next++
		}
	}
}

// newNaiveWorld broadcasts each move to the nine cells around it. It checks no move and announces
// nobody's coming or going, which a real game would have to pay for as well.
func newNaiveWorld(t *table, dispatcher runtime.MatchDispatcher) loop {
	grid, bounds := aoi.New[runtime.Presence](t.config.World.CellSize, 0), t.config.World.Bounds
	entities := make([]*aoi.Entity[runtime.Presence], len(t.players)+1)
	for i, p := range t.players {
		at := aoi.Point{X: bounds[0] + rand.N(bounds[2]-bounds[0]+1), Y: bounds[1] + rand.N(bounds[3]-bounds[1]+1)}
		entities[i+1] = grid.Add(p, at)
		send(dispatcher, wire.OpWorld, &wire.World{Entered: []*wire.Entity{{Id: uint32(i + 1), X: at.X, Y: at.Y}}}, []runtime.Presence{p})
	}
	var move wire.Move
	var audience []runtime.Presence
	moved := new(wire.Moved)
	update := &wire.World{Moved: []*wire.Moved{moved}}
	return func(dispatcher runtime.MatchDispatcher, messages []runtime.MatchData) {
		update.Tick++
		for _, message := range messages {
			slot := t.slots[message.GetSessionId()]
			if slot == 0 || wire.Protobuf.Unmarshal(message.GetData(), &move) != nil {
				continue
			}
			grid.Move(entities[slot], aoi.Point{X: move.X, Y: move.Y})
			audience = audience[:0]
			for viewer := range grid.Around(entities[slot].Cell()) {
				audience = append(audience, viewer.Value)
			}
			moved.Id, moved.X, moved.Y = slot, move.X, move.Y
			send(dispatcher, wire.OpWorld, update, audience)
		}
	}
}
