package lockstep_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

func TestTheFullestTurnFitsInAReplayFile(t *testing.T) {
	const seats, late = 128, 600
	for name, ops := range map[string][][]byte{
		"bytes": {make([]byte, wire.MaxInputBytes)},
		"ops":   slices.Repeat([][]byte{{}}, wire.MaxInputOps),
		"draws": nil,
	} {
		var players []*wire.Player
		for slot := range uint32(seats) {
			players = append(players, &wire.Player{Slot: slot + 1, UserId: fmt.Sprint(slot)})
		}
		turns := lockstep.New(lockstep.Config{LateTurns: late, KickTurns: late, MaxLogBytes: 1 << 30}, players)
		for range late {
			turns.Seal()
		}
		for _, p := range players {
			var refusal *wire.Refusal
			for turn := lockstep.Turn(1); refusal == nil && turn <= late; turn++ {
				if refusal = turns.Input(wire.Slot(p.Slot), turn, ops, 0); ops == nil {
					refusal = turns.Draw(&wire.Drawn{Index: 1, Slot: p.Slot, Id: 1, Bound: 2, Value: 1})
				}
			}
			if refusal.GetCode() != wire.TooLarge || turns.Input(wire.Slot(p.Slot), late+1, ops, 0) != nil {
				t.Fatalf("%s: the late ones got %v, and a timely one must still pass", name, refusal)
			}
		}
		turns.Seal()

		var turn wire.Turn
		if err := wire.Protobuf.Unmarshal(turns.Log().At(late+1), &turn); err != nil {
			t.Fatal(err)
		}
		file, err := replay.NewWriter(io.Discard, "{}", &wire.Start{})
		if turn.Turn = 1; err == nil {
			err = file.WriteTurn(&turn)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestUnderARefereeOneTeamCannotEndAMatchByFillingItsShares(t *testing.T) {
	players := []*wire.Player{{Slot: 1, UserId: "a"}, {Slot: 2, UserId: "b"}, {Slot: 3, UserId: "c"}, {Slot: 4, UserId: "d"}}
	s := lockstep.New(lockstep.Config{LeadTurns: 8, MaxLogBytes: 400, Refereed: true}, players)
	s.Leave(4)
	for slot := range wire.Slot(3) {
		if refusal := s.Input(slot+1, 1, [][]byte{make([]byte, 101)}, 0); refusal == nil || s.Full() {
			t.Fatalf("slot %d got %v, and the log is full: %v", slot+1, refusal, s.Full())
		}
	}
}
