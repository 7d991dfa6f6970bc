package lockstep_test

import (
	"fmt"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

func Example() {
	players := []*wire.Player{{Slot: 1, UserId: "ann"}, {Slot: 2, UserId: "bo"}}
	turns := lockstep.New(lockstep.Config{Strict: true, LeadTurns: 8, MaxLogBytes: 1 << 20}, players)

	send := func(slot wire.Slot, turn lockstep.Turn, ops ...[]byte) {
		if refusal := turns.Input(slot, turn, ops, 0); refusal != nil {
			fmt.Println(refusal)
		}
	}
	send(1, 1, []byte("move"))
	send(1, 50)
	fmt.Println("complete:", turns.Complete())
	send(2, 1)
	fmt.Println("complete:", turns.Complete())
	turns.Seal()

	var turn wire.Turn
	if err := wire.Protobuf.Unmarshal(turns.Log().At(1), &turn); err == nil {
		fmt.Printf("turn %d: slot %d %s\n", turn.Turn, turn.Inputs[0].Slot, turn.Inputs[0].Ops)
	}
	// Output:
	// too_early: turn 50 is more than 8 ahead of turn 1
	// complete: false
	// complete: true
	// turn 1: slot 1 [move]
}

func ExampleChecksums() {
	var checksums lockstep.Checksums
	checksums.Report(1, 100, 0xCAFE, 0)
	checksums.Report(2, 100, 0xBAD, 0)
	checksums.Report(3, 100, 0xCAFE, 0)
	for _, desync := range checksums.Count([]wire.Slot{1, 2, 3}, 0) {
		fmt.Println("turn", desync.Turn, "slots", desync.Slots)
	}
	// Output: turn 100 slots [2]
}
