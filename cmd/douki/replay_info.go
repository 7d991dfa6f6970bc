package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/wire"
)

type replayInfo struct{ replayArgument }

func (cmd replayInfo) Run(c *console) error {
	f, err := c.openReplay(cmd.File)
	if err != nil {
		return err
	}
	defer f.close()

	tickRate := printLabel(c, f.Label())
	c.print("seed     %d", f.Start().GetSeed())
	seen := map[uint32]bool{}
	printNewPlayers(c, f.Start().GetPlayers(), 0, seen)
	var turns, ops, draws int
	for turn := range f.turns() {
		printNewPlayers(c, turn.GetJoined(), turn.GetTurn(), seen)
		turns, draws = turns+1, draws+len(turn.GetDraws())
		for _, input := range turn.GetInputs() {
			ops += len(input.GetOps())
		}
	}
	frames := countFrames(c, f, seen)
	if turns > 0 || frames.count == 0 {
		c.print("turns    %d%s", turns, length(turns, tickRate))
		c.print("ops      %d", ops)
		c.print("draws    %d", draws)
	}
	frames.print(c, tickRate)
	printEnd(c, f.End())
	return f.forgiveCut(c)
}

// length is how long so many turns or ticks take, or "" if the rate is not known.
func length(count, tickRate int) string {
	if tickRate <= 0 {
		return ""
	}
	return fmt.Sprintf(" (%v at %d a second)", (time.Duration(count) * time.Second / time.Duration(tickRate)).Round(100*time.Millisecond), tickRate)
}

// frameCounts sum up a world's recording.
type frameCounts struct {
	first, last                        *wire.Frame
	count, keyframes, events, verdicts int
}

func countFrames(c *console, f *replayFile, seen map[uint32]bool) (n frameCounts) {
	for frame := range f.frames() {
		n.first, n.last, n.count = cmp.Or(n.first, frame), frame, n.count+1
		printNewPlayers(c, frame.GetPlayers(), 0, seen)
		if frame.Keyframe {
			n.keyframes++
		}
		for _, notice := range frame.Notices {
			if notice.Event != nil {
				n.events++
			} else {
				n.verdicts++
			}
		}
	}
	return n
}

func (n frameCounts) print(c *console, tickRate int) {
	if n.count == 0 {
		return
	}
	c.print("ticks    %d to %d%s", n.first.Tick, n.last.Tick, length(int(n.last.Tick-n.first.Tick)+1, tickRate))
	if n.last.Full {
		c.print("         the recording reached its size limit there, and the match went on")
	}
	c.print("frames   %d (%d to seek to)", n.count, n.keyframes)
	c.print("events   %d", n.events)
	c.print("verdicts %d", n.verdicts)
}

// printLabel shows what it can of any label, and returns its tick rate or 0.
func printLabel(c *console, text string) (tickRate int) {
	var label struct {
		Key, Preset string
		TickRate    int `json:"tick_rate"`
		Tags        map[string]string
	}
	if json.Unmarshal([]byte(text), &label) != nil {
		c.print("label    %s", text)
		return 0
	}
	c.print("key      %s", label.Key)
	c.print("preset   %s", label.Preset)
	for _, name := range slices.Sorted(maps.Keys(label.Tags)) {
		c.print("tag      %q = %q", name, label.Tags[name])
	}
	return label.TickRate
}

// maxListedPlayers bounds the slots that info remembers, and so lists.
const maxListedPlayers = 10_000

func printNewPlayers(c *console, players []*wire.Player, turn uint32, seen map[uint32]bool) {
	for _, p := range players {
		if seen[p.GetSlot()] || len(seen) > maxListedPlayers {
			continue
		}
		seen[p.GetSlot()] = true
		switch {
		case len(seen) > maxListedPlayers:
			c.print("player   and more, which dump shows")
		case turn == 0:
			c.print("player   %d %q (%s)", p.GetSlot(), p.GetUsername(), p.GetUserId())
		default:
			c.print("player   %d %q (%s), from turn %d", p.GetSlot(), p.GetUsername(), p.GetUserId(), turn)
		}
	}
}

func printEnd(c *console, end *wire.End) {
	if end == nil {
		c.print("end      unknown")
		return
	}
	c.print("end      %s", end.GetReason())
	if end.GetMessage() != "" {
		c.print("message  %s", end.GetMessage())
	}
	if len(end.GetResult()) > 0 {
		c.print("result   %q", end.GetResult())
	}
}
