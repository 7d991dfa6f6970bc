package main

import (
	"cmp"
	"encoding/json"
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
	if tickRate > 0 {
		length := (time.Duration(turns) * time.Second / time.Duration(tickRate)).Round(100 * time.Millisecond)
		c.print("turns    %d (%v at %d a second)", turns, length, tickRate)
	} else {
		c.print("turns    %d", turns)
	}
	c.print("ops      %d", ops)
	c.print("draws    %d", draws)
	printFrames(c, f, seen)
	printEnd(c, f.End())
	return f.forgiveCut(c)
}

func printFrames(c *console, f *replayFile, seen map[uint32]bool) {
	var first, last *wire.Frame
	for last = range f.frames() {
		first = cmp.Or(first, last)
		printNewPlayers(c, last.GetPlayers(), 0, seen)
	}
	if first != nil {
		c.print("world    ticks %d to %d", first.Tick, last.Tick)
	}
	if last.GetFull() {
		c.print("         the recording reached its size limit there, and the match went on")
	}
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
