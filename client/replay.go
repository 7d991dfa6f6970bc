package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/douki/douki/internal/replaypage"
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
		for page, err := range replaypage.All(c.replayOf(ctx, key)) {
			if !yield(ReplayPage(page), markMalformed(err)) {
				return
			}
		}
	}
}

// SaveReplay writes the replay file of an ended match that the user played in.
func (c *Client) SaveReplay(ctx context.Context, key string, to io.Writer) error {
	_, err := replaypage.Save(c.replayOf(ctx, key), to)
	return markMalformed(err)
}

func (c *Client) replayOf(ctx context.Context, key string) replaypage.Fetch {
	return func(cursor string) ([]byte, error) { return c.RPC(ctx, "douki_replay", keyPayload(key, cursor)) }
}

func markMalformed(err error) error {
	if errors.Is(err, replaypage.ErrMalformed) {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return err
}

// finishFromReplay gives the game the turns and the End that went out while it was away.
func (m *Match) finishFromReplay() error {
	var end *wire.End
	for page, err := range m.client.ReplayPages(m.ctx, m.Welcome().Key) {
		if err == nil {
			err = errors.Join(m.stream.accept(page.Start), m.stream.turns(&wire.Turns{Turns: page.Turns}))
		}
		if err != nil {
			return fmt.Errorf("%w, and its replay cannot be had: %w", ErrEnded, err)
		}
		end = page.End
	}
	return m.stream.end(end)
}
