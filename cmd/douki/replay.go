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
	Dump   replayDump   `cmd:"" help:"Print a replay as JSON lines: the label and Start, each turn, and End."`
	Diff   replayDiff   `cmd:"" help:"Find the first turn at which two replays differ."`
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
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = fmt.Errorf("%s: %w", f.name, err)
	}
	return turn
}

func (f *replayFile) turns() iter.Seq[*wire.Turn] {
	return func(yield func(*wire.Turn) bool) {
		for turn := f.next(); turn != nil && yield(turn); {
			turn = f.next()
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
	if f.End() != nil {
		c.print(`{"end":%s}`, jsonOf(f.End()))
	}
	return f.forgiveCut(c)
}
