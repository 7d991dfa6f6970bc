package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/douki/douki/internal/replaypage"
	"github.com/douki/douki/wire"
)

type replayGet struct {
	Key    matchKey `arg:"" help:"The match's key, as in its label or Welcome."`
	Output string   `short:"o" placeholder:"FILE" help:"Where to save it, or - for standard output; KEY.douki if not given."`
	Live   bool     `help:"Take what there is so far, if the match or the zone has not ended."`
	Clip   uint32   `placeholder:"N" help:"Take that clip of the match."`
	serverFlags
}

// unended closes the file of a match that has not ended.
var unended = &wire.End{Reason: "unended", Message: "the match had not ended when this was saved"}

// matchKey is a key as an argument. It may be pasted with spaces, quotes or capitals.
type matchKey string

var keyPattern = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (k *matchKey) UnmarshalText(text []byte) error {
	key := strings.ToLower(strings.Trim(string(text), "\ufeff \t\r\n\"'"))
	if !keyPattern.MatchString(key) {
		return fmt.Errorf("%.80q is not a key, which is 32 hex digits and not the match_id", text)
	}
	*k = matchKey(key)
	return nil
}

func (cmd replayGet) Run(ctx context.Context, c *console) error {
	if cmd.Output == "-" {
		_, err := cmd.download(ctx, c.out)
		return err
	}
	name := string(cmd.Key)
	if cmd.Clip != 0 {
		name += fmt.Sprint("-", cmd.Clip)
	}
	path := cmp.Or(cmd.Output, name+".douki")
	var saved replaypage.Saved
	err := writeWhole(path, func(file io.Writer) (err error) {
		saved, err = cmd.download(ctx, file)
		return err
	})
	if err == nil && saved.Frames > 0 {
		c.print("saved %s and %s as %s", count(saved.Turns, "turn"), count(saved.Frames, "frame"), path)
	} else if err == nil {
		c.print("saved %s as %s", count(saved.Turns, "turn"), path)
	}
	return err
}

func (cmd replayGet) download(ctx context.Context, to io.Writer) (replaypage.Saved, error) {
	var end *wire.End
	if cmd.Live || cmd.Clip != 0 {
		end = unended
	}
	return replaypage.Save(func(cursor string) ([]byte, error) {
		return cmd.call(ctx, "douki_replay", map[string]any{"key": cmd.Key, "cursor": cursor, "form": "frames", "live": cmd.Live, "clip": cmd.Clip})
	}, to, end)
}
