package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

type replayCommands struct {
	Get    replayGet    `cmd:"" help:"Save an ended match's replay as a file."`
	Info   replayInfo   `cmd:"" help:"Summarise a replay."`
	Dump   replayDump   `cmd:"" help:"Print a replay as JSON lines: the label and Start, each turn, each frame, and End."`
	Diff   replayDiff   `cmd:"" help:"Find the first turn or frame at which two replays differ."`
	Verify replayVerify `cmd:"" help:"Check a replay's checksums, its commitment and every draw."`
}

type replayArgument struct {
	File string `arg:"" help:"A replay file, or - for standard input."`
}

// replayFile is an open replay, whose errors name it.
type replayFile struct {
	*replay.Reader
	name string
	file io.Closer
	err  error // What stopped the turns short of End.
}

func (c *console) openReplay(path string) (*replayFile, error) {
	file, err := c.open(path)
	if err != nil {
		return nil, err
	}
	f := &replayFile{name: path, file: file}
	if path == "-" {
		f.name = "standard input"
	}
	if f.Reader, err = replay.NewReader(file); err != nil {
		f.close()
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

func (f *replayFile) close() { _ = f.file.Close() }

// next returns nil when there is no further turn, for whatever reason.
func (f *replayFile) next() *wire.Turn {
	turn, err := f.Next()
	f.note(err)
	return turn
}

// nextFrame is next for the frames, which follow the turns.
func (f *replayFile) nextFrame() *wire.Frame {
	frame, err := f.NextFrame()
	f.note(err)
	return frame
}

func (f *replayFile) note(err error) {
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = fmt.Errorf("%s: %w", f.name, err)
	}
}

func (f *replayFile) turns() iter.Seq[*wire.Turn]   { return untilNil(f.next) }
func (f *replayFile) frames() iter.Seq[*wire.Frame] { return untilNil(f.nextFrame) }

func untilNil[M any](next func() *M) iter.Seq[*M] {
	return func(yield func(*M) bool) {
		for m := next(); m != nil && yield(m); {
			m = next()
		}
	}
}

// forgiveCut returns what stopped the turns, but only warns of a cut, since the turns before it are good.
func (f *replayFile) forgiveCut(c *console) error {
	if errors.Is(f.err, replay.ErrTruncated) {
		c.note("warning: %v", f.err)
		return nil
	}
	return f.err
}

// jsonOf is a message's JSON form, without the spaces that protobuf adds at random.
func jsonOf(message proto.Message) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, wire.JSON.Marshal(message)) // The input is always JSON.
	return compact.String()
}

type replayDump struct{ replayArgument }

func (cmd replayDump) Run(c *console) error {
	f, err := c.openReplay(cmd.File)
	if err != nil {
		return err
	}
	defer f.close()
	label, err := json.Marshal(f.Label())
	if err != nil {
		return err
	}
	c.print(`{"label":%s,"start":%s}`, label, jsonOf(f.Start()))
	for turn := range f.turns() {
		c.print("%s", jsonOf(turn))
	}
	for frame := range f.frames() {
		c.print(`{"frame":%s}`, jsonOf(frame))
	}
	if f.End() != nil {
		c.print(`{"end":%s}`, jsonOf(f.End()))
	}
	return f.forgiveCut(c)
}
