package lockstep_test

import (
	"testing"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

func TestAStrictInputInARestoredTurnIsStillARepeat(t *testing.T) {
	turns := lockstep.New(lockstep.Config{Strict: true, MaxLogBytes: 1 << 20}, []*wire.Player{{Slot: 1, UserId: "a"}, {Slot: 2, UserId: "b"}})
	ops := [][]byte{[]byte("move")}
	var past lockstep.Past
	if err := past.Add(wire.Protobuf.Marshal(&wire.Turn{Turn: 1, Inputs: []*wire.SlotInput{{Slot: 1, Ops: ops}}})); err != nil {
		t.Fatal(err)
	}
	turns.Restore(&past)
	if refusal := turns.Input(1, 1, ops, 0); refusal != nil {
		t.Errorf("an input that was applied gets %v", refusal)
	}
	if refusal := turns.Input(2, 1, ops, 0); refusal.GetCode() != wire.TooLate {
		t.Errorf("an input that was not applied gets %v", refusal)
	}
}
