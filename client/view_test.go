package client

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// lastOfEach sorts a World's lists, and keeps the last change of each entity.
func lastOfEach(w *wire.World) *wire.World {
	slices.Sort(w.Left)
	slices.Sort(w.Jumped)
	slices.SortFunc(w.Entered, func(a, b *wire.Entity) int { return int(a.Id) - int(b.Id) })
	slices.SortFunc(w.Moved, func(a, b *wire.Moved) int { return int(a.Id) - int(b.Id) })
	slices.Reverse(w.Changed)
	slices.SortStableFunc(w.Changed, func(a, b *wire.Changed) int { return int(a.Id) - int(b.Id) })
	w.Changed = slices.CompactFunc(w.Changed, func(a, b *wire.Changed) bool { return a.Id == b.Id })
	return w
}

func TestDeltasAndPartsBecomeOneWorldOfWholeStates(t *testing.T) {
	var vectors struct {
		Own   uint32
		Ticks []struct {
			Protobuf [][]byte
			JSON     []json.RawMessage
			World    json.RawMessage
		}
	}
	text, err := os.ReadFile("../wire/testdata/declared.json")
	if err = errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors.Ticks) == 0 {
		t.Fatal("no vectors: ", err)
	}
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		var got []Event
		s := &stream{encoding: encoding, emit: func(e Event) { got = append(got, e) }}
		s.welcomed(&wire.Welcome{Entity: vectors.Own})
		for i, tick := range vectors.Ticks {
			parts, want := tick.Protobuf, new(wire.World)
			if got, err = nil, wire.JSON.Unmarshal(tick.World, want); encoding == wire.JSON {
				parts = nil
				for _, part := range tick.JSON {
					parts = append(parts, part)
				}
			}
			for _, part := range parts {
				err = errors.Join(err, s.receive(wire.OpWorld, part))
			}
			if err != nil || len(got) != 1 || !proto.Equal(lastOfEach(got[0].(*wire.World)), lastOfEach(want)) {
				t.Fatalf("%v, tick %d: got %v (%v), want %v", encoding, i, got, err, want)
			}
		}
	}
}
