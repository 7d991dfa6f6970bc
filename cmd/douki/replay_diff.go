package main

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

type replayDiff struct {
	A string `arg:"" name:"file-a" help:"A replay file, or - for standard input."`
	B string `arg:"" name:"file-b" help:"Another."`
}

func (cmd replayDiff) Run(c *console) error {
	if cmd.A == "-" && cmd.B == "-" {
		return errors.New("only one of the replays can come from standard input")
	}
	a, err := c.openReplay(cmd.A)
	if err != nil {
		return err
	}
	defer a.close()
	b, err := c.openReplay(cmd.B)
	if err != nil {
		return err
	}
	defer b.close()

	d := comparison{console: c, a: a, b: b}
	if a.Label() != b.Label() {
		d.report("the labels differ", a.Label(), b.Label())
	}
	if !proto.Equal(a.Start(), b.Start()) {
		d.report("Start differs", jsonOf(a.Start()), jsonOf(b.Start()))
	}
	if err := d.compareTurns(); err != nil {
		return err
	}
	if d.differ {
		return verdict{errors.New("the replays differ")}
	}
	return nil
}

type comparison struct {
	*console
	a, b   *replayFile
	differ bool
}

func (d *comparison) report(what, inA, inB string) {
	d.differ = true
	d.print("%s", what)
	d.print("  %s: %s", d.a.name, inA)
	d.print("  %s: %s", d.b.name, inB)
}

// compareTurns stops at the first turn that differs. If none does, it compares the frames and the Ends.
func (d *comparison) compareTurns() error {
	var same uint32
	a, b := d.a.next(), d.b.next()
	for a != nil && proto.Equal(a, b) {
		same, a, b = same+1, d.a.next(), d.b.next()
	}
	var frameA, frameB *wire.Frame
	for more := a == nil && b == nil; more; more = frameA != nil && proto.Equal(frameA, frameB) {
		frameA, frameB = d.a.nextFrame(), d.b.nextFrame()
	}
	if err := cmp.Or(d.a.forgiveCut(d.console), d.b.forgiveCut(d.console)); err != nil {
		return err
	}
	if a != nil || b != nil {
		d.report(fmt.Sprintf("turn %d is the first that differs", same+1), jsonOrNone(a), jsonOrNone(b))
		return nil
	}
	d.print("no turn differs (%s)", count(same, "turn"))
	if frameA != nil || frameB != nil {
		d.report("this is the first frame that differs", jsonOrNone(frameA), jsonOrNone(frameB))
	} else if !proto.Equal(d.a.End(), d.b.End()) {
		d.report("End differs", jsonOrNone(d.a.End()), jsonOrNone(d.b.End()))
	}
	return nil
}

func jsonOrNone(message proto.Message) string {
	if !message.ProtoReflect().IsValid() {
		return "none"
	}
	return jsonOf(message)
}
