package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/douki/douki/wire"
)

// ReplayPage is a stretch of an ended match.
type ReplayPage struct {
	Label string
	Start *wire.Start
	Turns []*wire.Turn
	End   *wire.End // Set on the last page at least.
}

// ReplayPages fetches the replay of an ended match that the user played in. An error ends the sequence.
func (c *Client) ReplayPages(ctx context.Context, key string) iter.Seq2[ReplayPage, error] {
	return func(yield func(ReplayPage, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			reply, err := c.RPC(ctx, "douki_replay", keyPayload(key, cursor))
			var page ReplayPage
			if err == nil {
				page, cursor, err = parsePage(reply)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

func parsePage(reply []byte) (page ReplayPage, cursor string, err error) {
	var fields struct {
		Label, Cursor string
		Start, End    *json.RawMessage
	}
	var batch wire.Turns // Its one list has the name of the page's.
	err = errors.Join(json.Unmarshal(reply, &fields), wire.JSON.Unmarshal(reply, &batch))
	page = ReplayPage{Label: fields.Label, Turns: batch.Turns}
	if fields.Start != nil {
		page.Start = new(wire.Start)
		err = errors.Join(err, wire.JSON.Unmarshal(*fields.Start, page.Start))
	}
	if fields.End != nil {
		page.End = new(wire.End)
		err = errors.Join(err, wire.JSON.Unmarshal(*fields.End, page.End))
	}
	if err != nil {
		return ReplayPage{}, "", fmt.Errorf("douki_replay: %w: %w", ErrMalformed, err)
	}
	return page, fields.Cursor, nil
}

// finishFromReplay gives the game the turns and the End that went out while it was away.
func (m *Match) finishFromReplay(ctx context.Context) error {
	var end *wire.End
	for page, err := range m.client.ReplayPages(ctx, m.Welcome().Key) {
		if err == nil && page.Start != nil {
			err = m.stream.accept(page.Start)
		}
		if err == nil {
			err = m.stream.turns(&wire.Turns{Turns: page.Turns})
		}
		if err != nil {
			return fmt.Errorf("%w, and its replay cannot be had: %w", ErrEnded, err)
		}
		end = page.End
	}
	if end == nil {
		return ErrEnded
	}
	return m.stream.end(end)
}
