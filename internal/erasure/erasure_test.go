package erasure_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/erasure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

const ann, standIn, bob = "aaaaaaaa-0000-4000-8000-000000000001", "eeeeeeee-0000-4000-8000-000000000009", "bbbbbbbb-0000-4000-8000-000000000002"

var ofAnn = erasure.Erasure{UserID: ann, StandIn: standIn}

// players has a second user whose name and pick hold the first one's name.
func players(id, name string) []*wire.Player {
	return []*wire.Player{{Slot: 1, UserId: id, Username: name, Team: 2, Pick: []byte{7}}, {Slot: 2, UserId: bob, Username: "anna", Data: "foe " + id, Pick: []byte("ann")}}
}

func TestTurnsLoseTheJoinerAndKeepTheirOps(t *testing.T) {
	turns := func(id, name string) *wire.Turns {
		inputs := []*wire.SlotInput{{Slot: 2, Ops: [][]byte{[]byte("ann"), []byte(ann)}}}
		return &wire.Turns{Turns: []*wire.Turn{{Turn: 1}, {Turn: 2, Inputs: inputs, Joined: players(id, name), Left: []uint32{3}}, {Turn: 3, Inputs: inputs}}}
	}
	data, err := ofAnn.Turns(wire.Protobuf.Marshal(turns(ann, "ann")))
	got := new(wire.Turns)
	if err != nil || proto.Unmarshal(data, got) != nil || !proto.Equal(got, turns(standIn, "")) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestJSONChangesInNothingButTheUser(t *testing.T) {
	checkpoint := func(id, name string) any {
		return &journal.Checkpoint{
			Version: 2, Seed: 1<<32 - 1, Secret: []byte{1, 2}, Config: journal.Config{Invited: []string{id, bob}},
			Start:  wire.Protobuf.Marshal(&wire.Start{Seed: 5, Players: players(id, name)}),
			Seats:  []journal.Seat{{Slot: 1, UserID: id, Username: name}, {Slot: 2, UserID: bob, Username: "anna"}},
			Banned: []string{id}, Results: map[string][]byte{id: []byte("draw"), bob: []byte("x" + id)},
			Absences: map[string]journal.Absence{id: {TotalMS: 1<<60 + 1}},
		}
	}
	ending := func(id, name string) any {
		return &game.Ending{
			Result: []byte(id + " won"), Tags: map[string]string{"host": id},
			Players: []game.Participant{{Slot: 1, UserID: id, Username: name}, {Slot: 2, UserID: bob, Username: "anna"}},
		}
	}
	for _, form := range []func(id, name string) any{checkpoint, ending} {
		before, _ := json.Marshal(form(ann, "ann"))
		after, err := ofAnn.JSON(before)
		want := form(standIn, "")
		got := reflect.New(reflect.TypeOf(want).Elem()).Interface()
		if err != nil || json.Unmarshal(after, got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, %v", after, err)
		}
	}
}

func FuzzWhatIsStored(f *testing.F) {
	f.Add([]byte(`{"start": "AA==", "seats": [{"user_id": "` + ann + `", "username": []}]}`))
	f.Add(wire.Protobuf.Marshal(&wire.Start{Players: players(ann, "ann")}))
	f.Fuzz(func(t *testing.T, data []byte) {
		given := bytes.Clone(data)
		_, _ = ofAnn.Turns(data)
		for _, erase := range []func([]byte) ([]byte, error){ofAnn.Start, ofAnn.JSON} {
			if erased, _ := erase(data); ofAnn.IsIn(erased) || !bytes.Equal(data, given) {
				t.Errorf("%q became %q", given, erased)
			}
		}
	})
}
