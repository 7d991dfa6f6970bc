package erasure_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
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

func TestJSONIsErasedInsideStringsAndBytes(t *testing.T) {
	marshal := func(v any) []byte { data, _ := json.Marshal(v); return data }
	payload := func(id, name string) []byte {
		who := marshal([]any{map[string]string{"user_id": id, "username": name}})
		return marshal(map[string]any{"a": string(who), "b": who, "c": marshal(map[string]any{"d": []byte("to" + id)})})
	}
	if got, err := ofAnn.JSON(payload(ann, "ann")); err != nil || !bytes.Equal(got, payload(standIn, "")) {
		t.Errorf("got %s, %v", got, err)
	}
	for _, before := range []string{"", "a", "to"} {
		data := marshal(map[string]string{"link": "open:" + string(marshal([]byte(before+ann)))})
		if got, _ := ofAnn.JSON(data); !ofAnn.IsInJSON(data) || ofAnn.IsInJSON(got) {
			t.Errorf("%s became %s", data, got)
		}
	}
}

func TestANameIsBlottedAtAnyDepth(t *testing.T) {
	sized := func(head string, parts ...string) string {
		return head + string(protowire.AppendString(nil, strings.Join(parts, "")))
	}
	for what, form := range map[string]func(name string) string{
		"text": func(name string) string { return name + " hit joanna" },
		"JSON": func(name string) string { return `{"ann": ["` + name + `", {"by": "` + name + ` won"}], "anna": 1}` },
		"a list": func(name string) string {
			return "\x08\x01" + sized("\x12", sized("\x0a", "anna"), sized("\x0a", name))
		},
		"a sentence": func(name string) string { return sized("\x12", sized("\x1a", sized("\x0a", "slain by ", name))) },
		"a patch":    func(name string) string { return "\x0b" + sized("\x14\x02", sized("\x0c\x00", sized("\x0a", name))) },
		"a splice":   func(name string) string { return sized("\x16\x01\x00", sized("\x12", sized("\x0a", name))) },
		"an edit":    func(name string) string { return sized("\x0f", sized("\x09\x03", name)) },
		"a number":   func(name string) string { return "\x0dann\x00" + sized("\x12", name) },
	} {
		frames := func(name string) []byte {
			state := []byte(form(name))
			world := &wire.World{MatchState: state, Packed: []byte(sized("\x03\x01", form(name)))}
			notices := []*wire.Notice{{Event: &wire.Event{Data: state}}, {Verdict: &wire.Verdict{Reason: name + " is safe"}}}
			return wire.Protobuf.Marshal(&wire.Frames{Frames: []*wire.Frame{{World: world, Sights: []*wire.Sight{{PrivateState: state}}, Notices: notices}}})
		}
		e := ofAnn.Among(players(ann, "ann"))
		if got := e.Frames(frames("ann")); !bytes.Equal(got, frames("***")) {
			t.Errorf("in %s: got %q", what, got)
		}
		if got := e.End(&wire.End{Result: []byte(form("ann"))}); string(got.Result) != form("***") {
			t.Errorf("in %s: the result is %q", what, got.Result)
		}
	}
	if got := (erasure.Erasure{UserID: ann, Name: "P"}).Value([]byte("P!")); string(got) != "P!" {
		t.Errorf("a message that sets field 10 to 33 became %q", got)
	}
}

func FuzzWhatIsStored(f *testing.F) {
	f.Add([]byte(`{"start": "AA==", "seats": [{"user_id": "` + ann + `", "username": []}]}`))
	f.Add(wire.Protobuf.Marshal(&wire.Start{Players: players(ann, "ann")}))
	f.Fuzz(func(t *testing.T, data []byte) {
		given := bytes.Clone(data)
		_, _ = ofAnn.Turns(data)
		if blotted := ofAnn.Among(players(ann, "ann")).Value(data); len(blotted) != len(data) {
			t.Errorf("%q became %q", given, blotted)
		}
		for _, erase := range []func([]byte) ([]byte, error){ofAnn.Start, ofAnn.JSON} {
			if erased, _ := erase(data); ofAnn.IsIn(erased) || !bytes.Equal(data, given) {
				t.Errorf("%q became %q", given, erased)
			}
		}
	})
}
