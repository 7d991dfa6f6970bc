package wire

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

type worldVectors struct {
	Stream []struct {
		Name     string
		Protobuf []byte
		JSON     json.RawMessage
	}
	Malformed []struct{ Name, Packed string }
}

func loadWorldVectors(t testing.TB) (vectors worldVectors) {
	text, err := os.ReadFile("testdata/world.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil || len(vectors.Stream) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return vectors
}

func decodeWorld(t testing.TB, encoding Encoding, data []byte, u *Unpacker) *World {
	w := &World{}
	if err := encoding.Unmarshal(data, w); err != nil {
		t.Fatal(err)
	}
	if err := w.Unpack(u); err != nil {
		t.Fatal(err)
	}
	return w
}

func packedWorld(t testing.TB, digits string) *World {
	packed, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return &World{Packed: packed}
}

func TestWorldVectors(t *testing.T) {
	vectors := loadWorldVectors(t)
	for _, bad := range vectors.Malformed {
		var u Unpacker
		for _, v := range vectors.Stream {
			if got, want := decodeWorld(t, Protobuf, v.Protobuf, &u), decodeWorld(t, JSON, v.JSON, &u); !proto.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", v.Name, got, want)
			}
		}
		if err := packedWorld(t, bad.Packed).Unpack(&u); err == nil {
			t.Errorf("%s was accepted", bad.Name)
		}
	}
}

func TestWorldFormatExample(t *testing.T) {
	var u Unpacker
	for _, step := range []struct {
		packed string
		want   *World
	}{
		{"01 04 01 00 01 04 00", &World{Entered: []*Entity{{Id: 1, Slot: 1, X: 1}}}},
		{"04 b2 28", &World{Moved: []*Moved{{Id: 1, X: 51, Y: -3}}}},
	} {
		w := packedWorld(t, step.packed)
		if err := w.Unpack(&u); err != nil || !proto.Equal(w, step.want) {
			t.Errorf("%s gave %v, %v; want %v", step.packed, w, err, step.want)
		}
	}
	if err := packedWorld(t, "00 04 00 04").Unpack(&u); err == nil || !strings.Contains(err.Error(), "handle 4 is given up twice") {
		t.Errorf("leaving twice gave %v", err)
	}
}

func FuzzUnpack(f *testing.F) {
	vectors := loadWorldVectors(f)
	for _, v := range vectors.Stream {
		var w World
		if err := proto.Unmarshal(v.Protobuf, &w); err != nil {
			f.Fatal(err)
		}
		f.Add(w.Packed)
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var u Unpacker
		var known []uint32
		for _, v := range vectors.Stream[:2] {
			for _, e := range decodeWorld(t, Protobuf, v.Protobuf, &u).Entered {
				known = append(known, e.Id)
			}
		}
		w := &World{Packed: packed}
		if w.Unpack(&u) != nil {
			return
		}
		if want := len(known) + len(w.Entered) - len(w.Left); len(u.byHandle) != want {
			t.Errorf("%d handles for %d entities", len(u.byHandle), want)
		}
		for _, moved := range w.Moved {
			if !slices.Contains(known, moved.Id) {
				t.Errorf("entity %d moved unseen", moved.Id)
			}
		}
	})
}

func BenchmarkUnpack(b *testing.B) {
	var u Unpacker
	var entering, moving []byte
	for handle := byte(firstHandle); handle < firstHandle+100; handle++ {
		entering = append(entering, recordEntered, handle, handle, 1, 0, 0, 0)
		moving = append(moving, handle, 0xb2, 0x28)
	}
	b.ReportAllocs()
	for packed := entering; b.Loop(); packed = moving {
		if err := (&World{Packed: packed}).Unpack(&u); err != nil {
			b.Fatal(err)
		}
	}
}
