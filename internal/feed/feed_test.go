package feed

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// rig is a feed of a match with one player, and what its clients have been sent.
type rig struct {
	*Feed
	t     *testing.T
	turns *lockstep.Sequencer
	now   time.Duration
}

type viewer struct {
	*Cursor
	turns   []*wire.Turn
	state   []byte
	batches []int // The size of each message.
	behind  uint32
}

func newRig(t *testing.T, delayTurns int) *rig {
	turns := lockstep.New(lockstep.Config{LeadTurns: 1, MaxLogBytes: 1 << 30}, []*wire.Player{{Slot: 1}})
	r := &rig{Feed: New(delivery.NewOutbox(0), delayTurns), t: t, turns: turns}
	r.Begin(turns.Log())
	return r
}

func (r *rig) join(encoding wire.Encoding, terms Terms) *viewer {
	return r.joinWithFrames(encoding, 0, terms)
}

func (r *rig) joinWithFrames(encoding wire.Encoding, frameKB int, terms Terms) *viewer {
	to := new(delivery.NewRecipient(encoding, frameKB))
	terms.From = max(terms.From, 1)
	v := &viewer{Cursor: NewCursor(to, terms)}
	to.Socket = v
	r.Add(v.Cursor)
	return v
}

// seal adds turns that each hold one op.
func (r *rig) seal(count, opBytes int) {
	for range count {
		next := r.turns.Next()
		if refusal := r.turns.Input(1, next, [][]byte{bytes.Repeat([]byte{byte(next)}, opBytes)}, 0); refusal != nil {
			r.t.Fatal(refusal)
		}
		r.turns.Seal()
	}
}

func (r *rig) play(count, opBytes int) (messages int) {
	r.seal(count, opBytes)
	r.Publish(r.Log().Last())
	return r.deliver()
}

func (r *rig) pass(after time.Duration) (messages int) {
	r.now += after
	r.CatchUp(r.now)
	return r.deliver()
}

func (r *rig) deliver() int {
	messages := r.out.Drain()
	for _, m := range messages {
		decoded, err := m.Decode()
		if err != nil {
			r.t.Fatal(err)
		}
		for _, to := range m.To {
			v := to.Socket.(*viewer)
			v.batches = append(v.batches, len(m.Data))
			if part, ok := decoded.(*wire.Snapshot); ok {
				v.state = append(v.state[:part.Offset], part.Data...)
			} else {
				v.turns, v.behind = append(v.turns, decoded.(*wire.Turns).Turns...), decoded.(*wire.Turns).Behind
			}
		}
	}
	return len(messages)
}

// expect checks that a viewer has exactly these turns of the log.
func (r *rig) expect(v *viewer, first, last lockstep.Turn) {
	r.t.Helper()
	if len(v.turns) != int(last+1-first) {
		r.t.Fatalf("it has %d turns, want %d to %d", len(v.turns), first, last)
	}
	for i, got := range v.turns {
		want := new(wire.Turn)
		if proto.Unmarshal(r.Log().At(first+lockstep.Turn(i)), want) != nil || !proto.Equal(got, want) {
			r.t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestALiveTurnIsEncodedOnceForEachForm(t *testing.T) {
	r := newRig(t, 0)
	var viewers []*viewer
	for range 3 {
		viewers = append(viewers, r.join(wire.Protobuf, Terms{}), r.join(wire.Protobuf, Terms{Packed: true}), r.join(wire.JSON, Terms{Packed: true}))
	}
	r.Remove(r.join(wire.JSON, Terms{From: 2}).Cursor)
	if first, second := r.play(1, 8), r.play(2, 8); first != 3 || second != 3 {
		t.Errorf("%d and %d messages, want 3", first, second)
	}
	for _, v := range viewers {
		r.expect(v, 1, 3)
	}
}

func TestALatecomerGetsEachTurnOnceWithinItsFrame(t *testing.T) {
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		r := newRig(t, 0)
		r.play(300, 500)
		v := r.joinWithFrames(encoding, 16, Terms{From: 7})
		for r.IsBehind(v.Cursor) {
			if r.pass(batchInterval); int(v.behind) != int(r.Visible())-6-len(v.turns) {
				t.Fatalf("it is told of %d more turns, with %d of %d", v.behind, len(v.turns), r.Visible())
			}
			r.play(1, 500)
		}
		r.expect(v, 7, r.Visible())
		if largest := slices.Max(v.batches) * 4 / 3; largest > 16<<10 || largest < 12<<10 {
			t.Errorf("its largest batch is %d bytes in base64", largest)
		}
	}
}

func TestBatchesKeepTheirPaceAtAnyLoopRate(t *testing.T) {
	for _, loopRate := range []time.Duration{20, 60, 1000} {
		r := newRig(t, 0)
		r.play(100, 1000)
		v := r.joinWithFrames(wire.Protobuf, 4, Terms{})
		for range 2 * loopRate {
			r.pass(time.Second / loopRate)
		}
		if got := len(v.batches); got < 25 || got > 26 {
			t.Errorf("%d batches in 2 s at %d passes a second", got, loopRate)
		}
	}
}

func TestAClientThatAcksIsWaitedFor(t *testing.T) {
	r := newRig(t, 0)
	r.play(100, 1000)
	v := r.joinWithFrames(wire.Protobuf, 4, Terms{Acks: true})
	for _, want := range []int{maxUnackedBatches, 2 * maxUnackedBatches} {
		for range 20 {
			r.pass(batchInterval)
		}
		if len(v.batches) != want {
			t.Fatalf("%d batches, want %d", len(v.batches), want)
		}
		v.Ack(lockstep.Turn(len(v.turns)))
	}
}

func TestACrowdThatIsBehindTakesTurns(t *testing.T) {
	r := newRig(t, 0)
	r.play(1000, 1000)
	var crowd []*viewer
	for range 10 {
		crowd = append(crowd, r.joinWithFrames(wire.Protobuf, 256, Terms{}))
	}
	for range 4 {
		if sent := r.pass(time.Second); sent != 5 {
			t.Fatalf("%d full batches in one pass", sent)
		}
	}
	if slices.ContainsFunc(crowd, func(v *viewer) bool { return len(v.batches) != 2 }) {
		t.Error("some were served more often than others")
	}
}

func TestNobodySeesPastTheirHorizon(t *testing.T) {
	r := newRig(t, 5)
	player, spectator := r.join(wire.Protobuf, Terms{}), r.join(wire.Protobuf, Terms{Delayed: true})
	r.play(3, 8)
	r.play(5, 8)
	r.seal(2, 8) // As in a durable match, before they are saved.
	late := r.join(wire.Protobuf, Terms{Delayed: true})
	r.pass(time.Second)
	r.expect(player, 1, 8)
	r.expect(spectator, 1, 3)
	r.expect(late, 1, 3)
	r.LiftDelay()
	r.pass(time.Second)
	r.expect(spectator, 1, 8)
}

func TestASnapshotComesWholeAndThenTheTurnsAfterIt(t *testing.T) {
	r := newRig(t, 0)
	r.play(20, 8)
	snapshot := judge.NewSnapshot(10, bytes.Repeat([]byte("state"), 20_000))
	asks, doesNot, isPast := r.join(wire.JSON, Terms{Snapshot: true}), r.join(wire.JSON, Terms{}), r.join(wire.JSON, Terms{Snapshot: true, From: 11})
	for _, v := range []*viewer{asks, doesNot, isPast} {
		v.Offer(snapshot)
	}
	for r.pass(batchInterval) > 0 {
		r.play(1, 8)
	}
	if !bytes.Equal(asks.state, snapshot.Data) || doesNot.state != nil || isPast.state != nil {
		t.Errorf("they have %d, %d and %d bytes of state", len(asks.state), len(doesNot.state), len(isPast.state))
	}
	r.expect(asks, 11, r.Visible())
	r.expect(doesNot, 1, r.Visible())
}

// budget is the bytes that each user has left.
type budget struct {
	limit.Unlimited
	left map[string]int
}

func (b budget) MayCatchUp(userID string) bool     { return b.left[userID] > 0 }
func (b budget) CaughtUp(userID string, bytes int) { b.left[userID] -= bytes }

func TestAUsersBudgetHoldsUpTheirCatchUpsAlone(t *testing.T) {
	r, b := newRig(t, 0), budget{left: map[string]int{"ann": 1, "bob": 1 << 20}}
	r.play(100, 1000)
	first, second, level := r.join(wire.Protobuf, Terms{}), r.join(wire.Protobuf, Terms{}), r.join(wire.Protobuf, Terms{From: 101})
	other := r.join(wire.Protobuf, Terms{})
	other.Charge(b, "bob")
	for _, v := range []*viewer{first, second, level} {
		v.Charge(b, "ann")
	}
	for r.pass(batchInterval) > 0 {
		r.play(1, 8)
	}
	r.expect(other, 1, r.Visible())
	r.expect(level, 101, r.Visible())
	if len(first.batches) != 1 || len(second.batches) != 0 || b.left["ann"] != 1-first.batches[0] {
		t.Fatalf("ann got %v and %v, and has %d left", first.batches, second.batches, b.left["ann"])
	}
	b.left["ann"] = 1 << 20
	for r.pass(batchInterval) > 0 {
		continue
	}
	r.expect(second, 1, r.Visible())
}
