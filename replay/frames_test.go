package replay

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/douki/douki/wire"
)

// worldSample is the match in testdata/v2.douki. It has three turns, and then ann walks east on every second tick from 1 to 79.
func worldSample() match {
	m := sample()
	m.label = `{"douki":1,"key":"0123456789abcdef0123456789abcdef","preset":"hybrid","tick_rate":10,"lockstep":{},"world":{"record":true}}`
	m.turns = m.turns[:3]
	m.frames = []*wire.Frame{{
		Tick: 1, Keyframe: true, World: &wire.World{Tick: 1, Packed: []byte{1, 4, 1, 0, 1, 0, 2, 'h', 'i'}}, Cells: []int32{1, 0, 0},
		Sights: []*wire.Sight{{Slot: 1, Nearby: new(true), PrivateState: []byte("mine")}}, Players: m.start.Players[:1],
	}}
	for tick := uint32(3); tick < 80; tick += 2 {
		m.frames = append(m.frames, &wire.Frame{Tick: tick, World: &wire.World{Tick: tick, Packed: []byte{4, 4}}})
	}
	m.frames[9].Notices = []*wire.Notice{{Event: &wire.Event{Entity: 1, Data: []byte("hello")}, Slots: []uint32{1}}}
	return m
}

func TestVersion2StaysReadable(t *testing.T) {
	file, err := os.ReadFile("testdata/v2.douki")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range [][]byte{file, worldSample().file(t)} {
		if got, err := read(file); err != nil || !got.equal(worldSample()) || file[headerBytes-1] != 2 {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestACutAmongTheFramesGivesThoseBeforeIt(t *testing.T) {
	file, most := worldSample().file(t), 0
	for size := range len(file) - 3 { // What follows End is only the end of the stream.
		got, err := read(file[:size+1])
		if err == nil || !errors.Is(err, ErrTruncated) && !errors.Is(err, ErrDamaged) || len(got.frames) < most {
			t.Fatalf("%d bytes give %d frames and %v", size+1, len(got.frames), err)
		}
		if most = len(got.frames); most == 16 && !strings.Contains(err.Error(), "cut off after tick 31") {
			t.Fatalf("got %v", err)
		}
	}
	if most != 40 {
		t.Errorf("the longest cut gives %d frames", most)
	}
}

func packFrames(records ...string) []byte {
	return zstd.EncodeTo([]byte(magic+"\x00\x00\x00\x02"), forge(append([]string{"L" + worldSample().label, "S"}, records...)...))
}

func TestFramesOutOfPlaceAreDamage(t *testing.T) {
	const first = "F\x08\x05\x10\x01"
	for want, file := range map[string][]byte{
		"the first frame is no keyframe":      packFrames("F\x08\x05", "E"),
		"a frame of tick 5 follows tick 5":    packFrames(first, first, "E"),
		"kind 'T' does not belong there":      packFrames(first, "T\x08\x01", "E"),
		"kind 'F' does not belong there":      pack(forge("L", "S", first, "E")),
		"a record holds more than 262144 val": packFrames(first+strings.Repeat("\x3a\x02\x0a\x00", 1<<17+1), "E"),
	} {
		if _, err := read(file); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	m := sample()
	if m.frames = worldSample().frames; m.write(io.Discard) == nil {
		t.Error("a match without world.record took frames")
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(wire.Protobuf.Marshal(worldSample().frames[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := read(packFrames("F"+string(data), "E")); err == nil {
			if again, err := read(got.file(t)); err != nil || !again.equal(got) {
				t.Fatalf("written again, it reads as %v, %v", again, err)
			}
		} else if !errors.Is(err, ErrDamaged) {
			t.Fatalf("an error of no known kind: %v", err)
		}
	})
}
