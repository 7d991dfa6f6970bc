package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// maxDraws bounds memory, at 96 MB: the draws have to be kept until End reveals the secret.
const maxDraws = 1 << 23

type replayVerify struct{ replayArgument }

// draw is a wire.Drawn cut down to what rng.Verify needs.
type draw struct{ index, bound, value uint32 }

func (d draw) GetIndex() uint32 { return d.index }
func (d draw) GetBound() uint32 { return d.bound }
func (d draw) GetValue() uint32 { return d.value }

func (cmd replayVerify) Run(c *console) error {
	err := cmd.verify(c)
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		return verdict{err}
	}
	return err
}

func (cmd replayVerify) verify(c *console) error {
	f, err := c.openReplay(cmd.File)
	if err != nil {
		return err
	}
	defer f.close()

	var turns uint32
	var draws []draw
	for turn := range f.turns() {
		turns++
		if draws, err = appendDraws(draws, turn); err != nil {
			return fmt.Errorf("%s: turn %d: %w", f.name, turns, err)
		}
	}
	var player playback.Player
	frames := 0
	for frame := range f.frames() {
		frames++
		if err := player.Apply(frame); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	if f.err != nil {
		return f.err
	}
	if f.End().GetReason() == unended.Reason && len(draws) == 0 {
		c.print("%s: verified its checksums; the match had not ended, so there is no secret to check", f.name)
		return nil
	}
	if err := rng.Verify(f.Start().GetCommitment(), f.End().GetSecret(), draws); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	played := count(turns, "turn")
	if frames > 0 {
		played += ", " + count(frames, "frame")
	}
	c.print("%s: verified %s, the commitment and %s", f.name, played, count(len(draws), "draw"))
	return nil
}

// appendDraws insists on every index in order. A server that could skip one could choose among its numbers.
func appendDraws(draws []draw, turn *wire.Turn) ([]draw, error) {
	for _, d := range turn.GetDraws() {
		if next := uint32(len(draws) + 1); d.GetIndex() != next {
			return nil, fmt.Errorf("draw %d stands where draw %d belongs", d.GetIndex(), next)
		}
		if len(draws) == maxDraws {
			return nil, fmt.Errorf("there are more than the %d draws that can be verified", maxDraws)
		}
		draws = append(draws, draw{d.GetIndex(), d.GetBound(), d.GetValue()})
	}
	return draws, nil
}
