package turncodec_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

func randomTurn(dice *rand.Rand) *wire.Turn {
	turn := &wire.Turn{Turn: 1 + dice.Uint32N(1<<dice.IntN(31))}
	var slot uint32
	for range dice.IntN(5) {
		slot += 1 + dice.Uint32N(1<<dice.IntN(10))
		input := &wire.SlotInput{Slot: slot}
		for range 1 + dice.IntN(3) {
			input.Ops = append(input.Ops, bytes.Repeat([]byte{byte(dice.Uint32())}, dice.IntN(1<<dice.IntN(9))))
		}
		turn.Inputs = append(turn.Inputs, input)
	}
	if dice.IntN(4) == 0 {
		turn.Left = []uint32{1, 300}
	}
	return turn
}

func write(turn *wire.Turn) []byte {
	data := turncodec.AppendNumber(nil, turn.Turn)
	for _, input := range turn.Inputs {
		ops := turncodec.AppendOps(nil, input.Ops)
		data = append(turncodec.AppendSlot(data, input.Slot, len(ops)), ops...)
	}
	return append(data, wire.Protobuf.Marshal(&wire.Turn{Left: turn.Left})...)
}

func opsOf(turn *wire.Turn) (ops []string) {
	for _, input := range turn.Inputs {
		for _, op := range input.Ops {
			ops = append(ops, fmt.Sprintf("%d:%x", input.Slot, op))
		}
	}
	return ops
}

func TestEveryFormAgreesWithTheGeneratedCode(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	var packer turncodec.Packer
	for range 500 {
		turn, behind := randomTurn(dice), dice.Uint32N(3)*200
		logged := write(turn)
		turns := turncodec.AppendBehind(turncodec.AppendTurn(nil, logged), behind)
		if want := wire.Protobuf.Marshal(&wire.Turns{Turns: []*wire.Turn{turn}, Behind: behind}); !bytes.Equal(turns, want) {
			t.Fatalf("%v was written as %x, not %x", turn, turns, want)
		}
		if size, ok := turncodec.FirstTurnSize(turns); !ok || size != len(turncodec.AppendTurn(nil, logged)) {
			t.Fatalf("the first turn of %x takes %d bytes, %v", turns, size, ok)
		}

		packed, unpacked := packer.Pack(logged), &wire.Turn{}
		if err := proto.Unmarshal(packed, unpacked); err != nil || unpacked.Inputs != nil || unpacked.Unpack() != nil || !proto.Equal(unpacked, turn) {
			t.Fatalf("%v was packed as %v: %v", turn, unpacked, err)
		}
		for _, form := range [][]byte{turns, turncodec.AppendTurn(nil, packed)} {
			var ops []string
			count := turncodec.ReadOps(form, func(slot uint32, op []byte) { ops = append(ops, fmt.Sprintf("%d:%x", slot, op)) })
			if count != 1 || !slices.Equal(ops, opsOf(turn)) {
				t.Fatalf("%v was read as %d turns with %v", turn, count, ops)
			}
		}

		text, ok := turncodec.AppendJSON([]byte("["), logged)
		want := "[" + string(bytes.ReplaceAll(wire.JSON.Marshal(turn), []byte(" "), nil))
		if turn.Left != nil {
			want = "["
		}
		if ok != (turn.Left == nil) || string(text) != want {
			t.Fatalf("got %s, %v; want %s", text, ok, want)
		}
	}
}

func TestNoFormAllocates(t *testing.T) {
	logged := write(&wire.Turn{Turn: 7, Inputs: []*wire.SlotInput{{Slot: 2, Ops: [][]byte{[]byte("move")}}}})
	var packer turncodec.Packer
	var data []byte
	size := 0
	allocations := testing.AllocsPerRun(10, func() {
		data = turncodec.AppendTurn(turncodec.AppendTurn(data[:0], logged), packer.Pack(logged))
		turncodec.ReadOps(data, func(_ uint32, op []byte) { size += len(op) })
		data, _ = turncodec.AppendJSON(data, logged)
	})
	if allocations != 0 || size == 0 {
		t.Errorf("%v allocations for %d bytes of ops", allocations, size)
	}
}

func FuzzRead(f *testing.F) {
	dice := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		logged := write(randomTurn(dice))
		f.Add(logged)
		f.Add(new(turncodec.Packer).Pack(logged))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		size := 0
		turncodec.ReadOps(turncodec.AppendTurn(nil, data), func(_ uint32, op []byte) { size += len(op) })
		turncodec.ReadOps(data, func(uint32, []byte) {})
		turncodec.AppendJSON(nil, data)
		if first, _ := turncodec.FirstTurnSize(data); max(size, first) > len(data) {
			t.Errorf("%d bytes of ops, and a turn of %d, came out of %d", size, first, len(data))
		}
		var turn wire.Turn
		if proto.Unmarshal(data, &turn) != nil {
			return
		}
		count, packed := turncodec.CountValues(data)
		if values := len(opsOf(&turn)) + len(turn.Inputs) + len(turn.Left) + len(turn.Joined) + len(turn.Draws); count < values {
			t.Errorf("counted %d of the %d values in %x", count, values, data)
		}
		if turn.PackedInputs != nil && !packed {
			t.Errorf("missed the packed inputs of %x", data)
		}
	})
}
