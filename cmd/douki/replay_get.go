package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/douki/douki/internal/replaypage"
)

type replayGet struct {
	Key    matchKey `arg:"" help:"The match's key, as in its label or Welcome."`
	Output string   `short:"o" placeholder:"FILE" help:"Where to save it, or - for standard output; KEY.douki if not given."`
	serverFlags
}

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
	path := cmp.Or(cmd.Output, string(cmd.Key)+".douki")
	var turns int
	err := writeWhole(path, func(file io.Writer) (err error) {
		turns, err = cmd.download(ctx, file)
		return err
	})
	if err == nil {
		c.print("saved %s as %s", count(turns, "turn"), path)
	}
	return err
}

func (cmd replayGet) download(ctx context.Context, to io.Writer) (turns int, err error) {
	return replaypage.Save(func(cursor string) ([]byte, error) {
		return cmd.call(ctx, "douki_replay", map[string]string{"key": string(cmd.Key), "cursor": cursor})
	}, to)
}
