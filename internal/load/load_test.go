package load

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

func enveloped(turns *wire.Turns) []byte {
	data := &rtapi.MatchData{MatchId: "a.b", OpCode: int64(wire.OpTurns), Data: wire.Protobuf.Marshal(turns), Reliable: true}
	return wire.Protobuf.Marshal(&rtapi.Envelope{Message: &rtapi.Envelope_MatchData{MatchData: data}})
}

var twoTurns = &wire.Turns{Behind: 3, Turns: []*wire.Turn{
	{Turn: 1, Left: []uint32{4}, Inputs: []*wire.SlotInput{{Slot: 1, Ops: [][]byte{[]byte("a"), []byte("b")}}}},
	{Turn: 2, Inputs: []*wire.SlotInput{{Slot: 200, Ops: [][]byte{[]byte("c")}}}},
}}

func TestScanReadsWhatTheGeneratedCodeWrote(t *testing.T) {
	op, payload, ok := scanMatchData(enveloped(twoTurns))
	var found []string
	turns := turncodec.ReadOps(payload, func(slot uint32, op []byte) { found = append(found, fmt.Sprintf("%d%s", slot, op)) })
	if !ok || op != wire.OpTurns || turns != 2 || !slices.Equal(found, []string{"1a", "1b", "200c"}) {
		t.Errorf("got %v, op code %d, %d turns with %v", ok, op, turns, found)
	}
	if _, _, ok := scanMatchData(wire.Protobuf.Marshal(&rtapi.Envelope{Cid: "1"})); ok {
		t.Error("a reply was taken for match data")
	}
}

func FuzzScan(f *testing.F) {
	f.Add(enveloped(twoTurns))
	f.Fuzz(func(t *testing.T, envelope []byte) {
		_, payload, _ := scanMatchData(envelope)
		size := 0
		turncodec.ReadOps(payload, func(_ uint32, op []byte) { size += len(op) })
		if size > len(envelope) {
			t.Errorf("%d bytes of ops came out of %d", size, len(envelope))
		}
	})
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var h histogram
	for ms := range 1000 {
		h.add(time.Duration(ms+1) * time.Millisecond)
	}
	s := h.summary()
	for want, got := range map[float64]float64{500.5: s.Mean, 500: s.P50, 900: s.P90, 990: s.P99, 1000: s.Max} {
		if math.Abs(got/want-1) > 0.01 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAMissedTickIsLateUntilItIsForgotten(t *testing.T) {
	const period = 100 * time.Millisecond
	var s schedule
	lateness := map[int]time.Duration{}
	for turn := 1; turn <= 60; turn++ {
		gameTime := time.Duration(turn) * period
		now := time.Minute + gameTime
		if turn >= 10 {
			now += period
		}
		lateness[turn] = s.lateness(now, gameTime)
	}
	if lateness[9] != 0 || lateness[10] != period || lateness[29] != period || lateness[60] != 0 {
		t.Errorf("lateness by turn: %v", lateness)
	}
}

func TestAWalkerKeepsToBoundsAndSpeed(t *testing.T) {
	c := config.Match{TickRate: 10, World: &config.World{MaxSpeed: 500, Bounds: [4]int32{-300, 0, 300, 200}}}
	rapid.Check(t, func(t *rapid.T) {
		w := NewWalker(c, aoi.Point{}, rapid.Uint64().Draw(t, "seed"))
		for range 200 {
			from := w.At()
			if to := w.Step(); to == from || !from.Within(to, 50) || to.X < -300 || to.X > 300 || to.Y < 0 || to.Y > 200 {
				t.Fatalf("a step from %v to %v", from, to)
			}
		}
	})
}

func TestABotDoesARunnersChores(t *testing.T) {
	for label, want := range map[string][]uint32{
		`{"douki": 1, "tick_rate": 15, "lockstep": {}}`:                     {3, 6, 9, 12, 15, 18, 21, 24, 27, 30},
		`{"douki": 1, "tick_rate": 15, "lockstep": {}, "referee": "chess"}`: nil,
	} {
		c, err := config.ParseLabel(label)
		if err != nil {
			t.Fatal(err)
		}
		chores, err := newChores(label, c)
		if err != nil {
			t.Fatal(err)
		}
		var pings int
		var checked []uint32
		for turn := range uint32(30) {
			chores.tick(turn+1, func(op wire.Op, message proto.Message) {
				if op == wire.OpPing {
					pings++
				} else {
					checked = append(checked, message.(*wire.Checksum).Turn)
				}
			})
		}
		if pings != 2 || !slices.Equal(checked, want) {
			t.Errorf("in 2 s of %s it sent %d pings, and the checksums of %v", label, pings, checked)
		}
	}
}
