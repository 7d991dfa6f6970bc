package world

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"testing"

	"github.com/douki/douki/wire"
)

const vectorsPath = "../../wire/testdata/world.json"

var update = flag.Bool("update", false, "rewrite the stream in "+vectorsPath)

type vector struct {
	Name     string          `json:"name"`
	Protobuf []byte          `json:"protobuf"`
	JSON     json.RawMessage `json:"json"`
}

// TestEncoderWritesTheVectors ties the encoder to the file against which decoders are tested.
func TestEncoderWritesTheVectors(t *testing.T) {
	r := newRig(t, steered(10, 500), nil)
	var stream []vector
	note := func(name string) {
		last := r.screens[1].payloads[len(stream)]
		stream = append(stream, vector{name, last[wire.Protobuf], last[wire.JSON]})
	}
	scene := func(name string, errs ...error) {
		for _, err := range errs {
			r.must(err)
		}
		r.ticks(1)
		note(name)
	}
	s := r.Stage()
	spawn := func(kind uint32, x, y int32, state string) error {
		_, err := s.Spawn(kind, point(x, y), []byte(state))
		return err
	}
	note("the player enters")
	scene("others enter", spawn(300, -1, 1999, "\x00\xff"), spawn(math.MaxUint32, 5, 5, ""))
	scene("steps of one, two and three bytes", s.Move(1, point(1, 0)), s.Move(2, point(-51, 1996)), s.Move(4, point(500, 300)))
	scene("state is set and cleared", s.SetState(1, []byte("hp=9")), s.SetState(2, nil))
	scene("two swap cells and handles", s.Move(2, point(7, 7)), s.Move(4, point(-7, 1007)), s.SetState(4, []byte("!")))
	scene("a newcomer takes a leaver's handle", s.Remove(2), spawn(1, 8, 8, ""))
	scene("a jump to a corner", s.Move(1, point(math.MinInt32, math.MaxInt32)), spawn(1, math.MinInt32, math.MaxInt32, ""))
	scene("a step that wraps around", s.Move(1, point(math.MaxInt32, math.MinInt32)))
	r.accepted(r.Steer(1, &wire.Steer{Seq: 200, Dx: -600, Dy: 800}))
	scene("a Steer is answered")
	scene("a short teleport", s.Steer(1, 0, 0), s.Teleport(1, point(math.MaxInt32, math.MinInt32)))

	stored, err := os.ReadFile(vectorsPath)
	r.must(err)
	var file struct {
		Version   int             `json:"version"`
		Stream    []vector        `json:"stream"`
		Malformed json.RawMessage `json:"malformed"`
	}
	r.must(json.Unmarshal(stored, &file))
	file.Stream = stream
	text, err := json.MarshalIndent(file, "", "  ")
	r.must(err)
	if text = append(text, '\n'); *update {
		r.must(os.WriteFile(vectorsPath, text, 0o644))
	} else if !bytes.Equal(text, stored) {
		t.Errorf("the encoder no longer writes %s; if old clients can read the change, run with -update", vectorsPath)
	}
}
