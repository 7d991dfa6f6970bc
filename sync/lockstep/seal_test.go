package lockstep_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// The log is held against the plain way: a map of every accepted input, and the generated encoder.
func TestTheLogEqualsTheGeneratedEncodingOfWhatWasAccepted(t *testing.T) {
	const lead, late = 8, 5
	random := rand.New(rand.NewPCG(1, 2))
	players := []*wire.Player{{Slot: 1, UserId: "a"}, {Slot: 7, UserId: "b"}, {Slot: 300, UserId: "c"}}
	turns := lockstep.New(lockstep.Config{LeadTurns: lead, LateTurns: late, KickTurns: 100, MaxLogBytes: 1 << 30}, players)
	seen, waiting := map[[2]int]bool{}, map[uint32]map[int][][]byte{1: {}, 7: {}, 300: {}}

	var want [][]byte
	for next := 1; next <= 1000; next++ {
		for range random.IntN(6) {
			slot, turn, ops := players[random.IntN(3)].Slot, max(1, next+random.IntN(21)-10), randomOps(random)
			refusal := turns.Input(wire.Slot(slot), lockstep.Turn(turn), ops, 0)
			repeat, timely := seen[[2]int{int(slot), turn}], turn >= next-late && turn <= next+lead
			if (refusal == nil) != (repeat || timely) {
				t.Fatalf("input for turn %d at turn %d: %v", turn, next, refusal)
			}
			if timely && !repeat {
				seen[[2]int{int(slot), turn}], waiting[slot][turn] = true, ops
			}
		}
		turns.Seal()
		want = append(want, plainTurn(next, players, waiting))
	}
	for i, data := range want {
		if got := turns.Log().At(lockstep.Turn(i + 1)); !bytes.Equal(got, data) {
			t.Fatalf("turn %d is %x, want %x", i+1, got, data)
		}
	}
}

func plainTurn(number int, players []*wire.Player, waiting map[uint32]map[int][][]byte) []byte {
	turn := &wire.Turn{Turn: uint32(number)}
	for _, p := range players {
		input := &wire.SlotInput{Slot: p.Slot}
		for _, named := range slices.Sorted(maps.Keys(waiting[p.Slot])) {
			if named <= number {
				input.Ops = append(input.Ops, waiting[p.Slot][named]...)
				delete(waiting[p.Slot], named)
			}
		}
		if len(input.Ops) > 0 {
			turn.Inputs = append(turn.Inputs, input)
		}
	}
	return wire.Protobuf.Marshal(turn)
}

func randomOps(random *rand.Rand) (ops [][]byte) {
	for range random.IntN(4) {
		ops = append(ops, bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(300)))
	}
	return ops
}
