package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/schema"
)

type desyncCommand struct {
	Key    matchKey `arg:"" help:"The match's key, as in its label or Welcome."`
	Schema string   `placeholder:"FILE" help:"The game's declaration; game.proto in this folder if not given. Without one, differences are byte offsets."`
	Lines  uint16   `default:"40" placeholder:"N" help:"How many differences to print for each desync; ${default} if not given."`
	serverFlags
}

func (cmd desyncCommand) Run(ctx context.Context, c *console) error {
	declared, err := cmd.lockstepState()
	if err != nil {
		return err
	}
	text, err := cmd.call(ctx, "douki_admin", map[string]string{"action": "desyncs", "key": string(cmd.Key)})
	if err != nil {
		return err
	}
	var answer struct{ Desyncs []journal.Evidence }
	if err := json.Unmarshal(text, &answer); err != nil {
		return fmt.Errorf("the server's answer is not Douki's: %w", err)
	}
	if len(answer.Desyncs) == 0 {
		return verdict{errors.New("the server has no states for this key: the match had no desync, its players did not send theirs, or they have expired")}
	}
	for _, e := range answer.Desyncs {
		witness := fmt.Sprint("slot ", e.Witness)
		if e.Witness == 0 {
			witness = "the referee"
		}
		c.print("turn %d: slot %d differs from %s", e.Turn, e.Slot, witness)
		for _, line := range schema.Diff(declared, e.State, e.Expected, int(cmd.Lines)) {
			c.print("  %s", line)
		}
	}
	return nil
}

// lockstepState is nil for a game that declares none.
func (cmd desyncCommand) lockstepState() (*schema.Message, error) {
	path := cmp.Or(cmd.Schema, "game.proto")
	s, err := readSchema(path)
	if errors.Is(err, fs.ErrNotExist) && cmd.Schema == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if s.Lockstep == nil && cmd.Schema != "" {
		return nil, fmt.Errorf("%s has no message with option (douki.lockstep)", path)
	}
	return s.Lockstep, nil
}
