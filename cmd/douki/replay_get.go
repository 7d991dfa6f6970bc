package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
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
	p, err := cmd.fetch(ctx, "")
	if err != nil {
		return 0, err
	}
	w, err := replay.NewWriter(to, p.Label, p.Start.message)
	if err != nil {
		return 0, err
	}
	for {
		for _, turn := range p.Turns {
			if err := w.WriteTurn(turn.message); err != nil {
				return 0, err
			}
		}
		if turns += len(p.Turns); p.Cursor == "" {
			return turns, w.Finish(p.End.message)
		}
		if p, err = cmd.fetch(ctx, p.Cursor); err != nil {
			return 0, err
		}
	}
}

// page is an answer of douki_replay.
type page struct {
	Label, Cursor string
	Start         inJSON[*wire.Start]
	Turns         []inJSON[*wire.Turn]
	End           inJSON[*wire.End]
}

func (cmd replayGet) fetch(ctx context.Context, cursor string) (p page, err error) {
	answer, err := cmd.call(ctx, "douki_replay", map[string]string{"key": string(cmd.Key), "cursor": cursor})
	if err != nil {
		return p, err
	}
	err = json.Unmarshal(answer, &p)
	if err == nil && (p.Start.message == nil || p.End.message == nil || p.Cursor != "" && len(p.Turns) == 0) {
		err = errors.New("it lacks Start, turns or End")
	}
	if err != nil {
		return p, fmt.Errorf("the server's answer is not a page of a replay: %w", err)
	}
	return p, nil
}

// inJSON lets encoding/json read a message in protobuf's JSON form.
type inJSON[M proto.Message] struct{ message M }

func (m *inJSON[M]) UnmarshalJSON(data []byte) error {
	m.message = m.message.ProtoReflect().New().Interface().(M)
	return wire.JSON.Unmarshal(data, m.message)
}
