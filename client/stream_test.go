package client

import (
	"bytes"
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

var (
	testSecret = bytes.Repeat([]byte{7}, 32)
	testStart  = &wire.Start{Seed: 6260, Commitment: rng.Commitment(testSecret)}
)

func turns(first, last uint32) *wire.Turns {
	batch := new(wire.Turns)
	for turn := first; turn <= last; turn++ {
		batch.Turns = append(batch.Turns, &wire.Turn{Turn: turn})
	}
	return batch
}

func newStream(events *[]Event) *stream {
	s := &stream{nextTurn: 1, emit: func(e Event) { *events = append(*events, e) }, ack: func(uint32) {}}
	s.welcomed(&wire.Welcome{Slot: 1})
	return s
}

func TestAReconnectGivesTheViewAndRosterAsChanges(t *testing.T) {
	var events []Event
	s := newStream(&events)
	_ = s.accept(&wire.Roster{Joined: []*wire.Player{{Slot: 1}, {Slot: 2}}})
	_ = s.accept(&wire.World{Entered: []*wire.Entity{{Id: 1}, {Id: 2}, {Id: 3}, {Id: 4}}})
	events = nil
	s.welcomed(&wire.Welcome{Slot: 1})
	_ = s.accept(&wire.Roster{Joined: []*wire.Player{{Slot: 1}, {Slot: 3}}})
	_ = s.accept(&wire.World{Entered: []*wire.Entity{{Id: 1}, {Id: 2, X: 5, State: []byte{1}}, {Id: 4, Kind: 9}, {Id: 5}}})

	want := []proto.Message{
		&wire.Roster{Joined: []*wire.Player{{Slot: 3}}, Left: []uint32{2}},
		&wire.World{
			Left: []uint32{3, 4}, Entered: []*wire.Entity{{Id: 4, Kind: 9}, {Id: 5}},
			Moved: []*wire.Moved{{Id: 2, X: 5}}, Jumped: []uint32{2}, Changed: []*wire.Changed{{Id: 2, State: []byte{1}}},
		},
	}
	for i, message := range eventsOf[proto.Message](events) {
		if len(events) != len(want) || !proto.Equal(message, want[i]) {
			t.Fatalf("got %v, want %v", events, want)
		}
	}
	if view := s.view.list(); len(view) != 4 || view[1].X != 5 || len(events) == 0 {
		t.Errorf("the view is %v", view)
	}
}

func TestSnapshotsAreAssembledAndChecked(t *testing.T) {
	state := bytes.Repeat([]byte("state"), 1000)
	for name, spoil := range map[string]func(*wire.Snapshot){
		"sound":        nil,
		"altered":      func(part *wire.Snapshot) { part.Data = bytes.ToUpper(part.Data) },
		"out of order": func(part *wire.Snapshot) { part.Offset++ },
		"too long":     func(part *wire.Snapshot) { part.Size = 10 },
		"too large":    func(part *wire.Snapshot) { part.Size = wire.MaxSnapshotBytes + 1 },
	} {
		var events []Event
		s := newStream(&events)
		for u, _ := newUpload(Snapshot{Turn: 300, State: state}); !u.done(); {
			part := u.nextPart()
			if spoil != nil {
				spoil(part)
			}
			_ = s.accept(part)
		}
		got, faults := eventsOf[*Snapshot](events), eventsOf[*Fault](events)
		if spoil == nil && (len(got) != 1 || !bytes.Equal(got[0].State, state) || s.nextTurn != 301) ||
			spoil != nil && (len(got) != 0 || len(faults) == 0 || s.nextTurn != 1) {
			t.Errorf("%s: %d snapshots, faults %v, next turn %d", name, len(got), faults, s.nextTurn)
		}
	}
}

func TestDrawsAreVerifiedAtEnd(t *testing.T) {
	fair := rng.Drawn(testSecret, 1, 1000)
	for name, test := range map[string]struct {
		value  uint32
		secret []byte
		want   error
	}{
		"fair":           {fair, testSecret, errOver},
		"rigged":         {fair + 1, testSecret, ErrUnfairDraw},
		"another secret": {fair, make([]byte, 32), ErrUnfairDraw},
		"withheld":       {fair, nil, ErrUnfairDraw},
	} {
		s := newStream(new([]Event))
		_ = s.accept(testStart)
		_ = s.accept(&wire.Turns{Turns: []*wire.Turn{{Turn: 1, Draws: []*wire.Drawn{{Index: 1, Bound: 1000, Value: test.value}}}}})
		if err := s.accept(&wire.End{Reason: wire.EndFinished, Secret: test.secret}); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPlayGivesTheGoodTurnsOfACutFile(t *testing.T) {
	var file bytes.Buffer
	w, err := replay.NewWriter(&file, `{"key": "abc"}`, testStart)
	for _, turn := range turns(1, 100).Turns {
		err = errors.Join(err, w.WriteTurn(turn))
	}
	if err = errors.Join(err, w.Finish(&wire.End{Reason: wire.EndFinished, Secret: testSecret})); err != nil {
		t.Fatal(err)
	}
	m, err := Play(bytes.NewReader(file.Bytes()[:file.Len()-1]))
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	if key := next[*wire.Welcome](t, m).Key; key != "abc" {
		t.Errorf("the key is %q", key)
	}
	next[*wire.Start](t, m)
	nextTurns(t, m, 1, 100)
	if err := nextStatus(t, m, Closed); !errors.Is(err, replay.ErrTruncated) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkReceiveATurnOfTenPlayers(b *testing.B) {
	batch := turns(1, 1)
	for slot := range uint32(10) {
		batch.Turns[0].Inputs = append(batch.Turns[0].Inputs, &wire.SlotInput{Slot: slot + 1, Ops: [][]byte{make([]byte, 8)}})
	}
	data, s := wire.Protobuf.Marshal(batch), &stream{emit: func(Event) {}}
	b.ReportAllocs()
	for b.Loop() {
		s.nextTurn = 1
		if err := s.receive(wire.OpTurns, data); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzStream takes a run of messages, each an op code, a length and a payload.
func FuzzStream(f *testing.F) {
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		var script []byte
		add := func(op wire.Op, message proto.Message) {
			data := encoding.Marshal(message)
			script = append(append(script, byte(op), byte(len(data))), data...)
		}
		add(wire.OpStart, testStart)
		add(wire.OpTurns, turns(1, 2))
		add(wire.OpServerSnapshot, &wire.Snapshot{Turn: 1, Size: 2, Data: []byte{1}})
		add(wire.OpWorld, &wire.World{Entered: []*wire.Entity{{Id: 1}}, Packed: []byte{0}})
		add(wire.OpDrawn, &wire.Drawn{Index: 1})
		add(wire.OpEnd, &wire.End{Secret: testSecret})
		f.Add(encoding == wire.JSON, script)
	}
	f.Fuzz(func(t *testing.T, json bool, script []byte) {
		var events []Event
		s := newStream(&events)
		if json {
			s.encoding = wire.JSON
		}
		for len(script) >= 2 {
			end := min(2+int(script[1]), len(script))
			if s.receive(wire.Op(script[0]), script[2:end]) != nil {
				s.welcomed(s.welcome)
			}
			script = script[end:]
		}
		var last uint32
		for _, event := range events {
			switch e := event.(type) {
			case *Snapshot:
				last = e.Turn
			case *wire.Turn:
				if last++; e.Turn != last {
					t.Fatalf("turn %d came where %d was due", e.Turn, last)
				}
			}
		}
		if starts := len(eventsOf[*wire.Start](events)); starts > 1 {
			t.Fatalf("%d Starts", starts)
		}
	})
}
