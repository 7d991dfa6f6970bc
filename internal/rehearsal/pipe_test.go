package rehearsal

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire/worker"
)

// The tests of the TypeScript and C# kits play whole matches in a room.
func TestAGameThatCannotRunIsToldWhy(t *testing.T) {
	var in, out bytes.Buffer
	hello, _ := proto.Marshal(&worker.FromWorker{Hello: &worker.Hello{Game: "cave"}})
	_ = (&pipe{out: &in}).Write(hello)
	err := Run(&in, &out)
	data, _ := (&pipe{in: &out}).Read()
	answer := new(worker.ToWorker)
	if proto.Unmarshal(data, answer) != nil || err == nil || !strings.Contains(answer.GetWelcome().GetError(), "schema") {
		t.Errorf("got %v and %v", answer, err)
	}
}

func FuzzPipe(f *testing.F) {
	f.Add([]byte{2, 0, 0, 0, 1, 2})
	f.Add([]byte{255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		p := &pipe{bytes.NewReader(data), &out}
		message, err := p.Read()
		if err == nil && (p.Write(message) != nil || !bytes.HasPrefix(data, out.Bytes())) || errors.Is(err, io.EOF) && len(data) > 4 {
			t.Errorf("%v was read as %v, with %v", data, message, err)
		}
	})
}
