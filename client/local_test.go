package client

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

func TestALocalMatchIsPlayedByTheSameRunner(t *testing.T) {
	for _, rollback := range []uint32{0, 6} {
		local := NewLocal(LocalOptions{
			TickRate: 60, Seed: 7, Players: []*wire.Player{{Username: "me"}, {Username: "bot", Team: 2}},
			Others: func(uint32) []*wire.SlotInput { return []*wire.SlotInput{{Slot: 2, Ops: [][]byte{{2}}}} },
		})
		var start *wire.Start
		var turns []*wire.Turn
		runner, err := NewRunner(local, func(s *wire.Start) smooth.Game { start = s; return toy.New(s, 0) }, RunnerOptions{
			Rollback: rollback, Input: numbered, Confirmed: func(turn *wire.Turn, _ []byte) { turns = append(turns, turn) },
		})
		if err != nil {
			t.Fatal(err)
		}
		var events []Event
		for frame := range 600 {
			switch frame {
			case 100:
				err = errors.Join(runner.Queue([]byte("once")), local.Send(&wire.Draw{Id: 1, Bound: 6}))
			case 590:
				err = local.Send(&wire.Result{Data: []byte("won")})
			}
			happened, failure := runner.Update(time.Duration(frame) * frameInterval)
			if events = append(events, happened...); err != nil || failure != nil {
				t.Fatal(err, failure)
			}
		}
		ends := eventsOf[*wire.End](events)
		if len(ends) != 1 || string(ends[0].Result) != "won" || len(turns) < 585 || start.Players[1].Slot != 2 || start.Seed != 7 {
			t.Fatalf("%d turns, %v and %v", len(turns), start, ends)
		}
		queued, draws := 0, 0
		for _, turn := range turns[10:] {
			if len(turn.Inputs) != 2 || !bytes.Equal(turn.Inputs[0].Ops[0], numbered(turn.Turn)) {
				t.Fatalf("got %v", turn)
			}
			queued += len(turn.Inputs[0].Ops) - 1
			for _, drawn := range turn.Draws {
				if draws++; drawn.Value != rng.Drawn(ends[0].Secret, 1, 6) {
					t.Errorf("got %v", drawn)
				}
			}
		}
		if queued != 1 || draws != 1 {
			t.Errorf("%d queued ops and %d draws", queued, draws)
		}
	}
}
