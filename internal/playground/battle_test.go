package playground

import (
	"bytes"
	"testing"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

var testStart = &wire.Start{Seed: 7, Players: []*wire.Player{{Slot: 1, Username: "さくら"}, {Slot: 2}}}

func TestTheBattleSavesAllOfItsState(t *testing.T) {
	var turns []*wire.Turn
	for turn := range uint32(200) {
		turns = append(turns, &wire.Turn{Turn: turn + 1, Inputs: []*wire.SlotInput{{Slot: 1, Ops: [][]byte{{rallyOp, byte(turn), 30}, {}}}}})
	}
	if err := smooth.SyncTest(NewReferee(testStart, ""), turns); err != nil {
		t.Error(err)
	}
}

func FuzzBattleLoad(f *testing.F) {
	f.Add(NewReferee(testStart, "").Save())
	f.Fuzz(func(t *testing.T, state []byte) {
		first, second := NewReferee(testStart, ""), NewReferee(testStart, "")
		if first.Load(state) == nil && (second.Load(first.Save()) != nil || !bytes.Equal(first.Save(), second.Save())) {
			t.Error("a state changes when it is saved and loaded")
		}
	})
}
