package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

// SaveReplay writes the replay file of an ended match that the user played in.
func (c *Client) SaveReplay(ctx context.Context, key string, to io.Writer) error {
	var file *replay.Writer
	var end *wire.End
	for page, err := range c.ReplayPages(ctx, key) {
		if err == nil && file == nil {
			file, err = replay.NewWriter(to, page.Label, page.Start)
		}
		for i := 0; err == nil && i < len(page.Turns); i++ {
			err = file.WriteTurn(page.Turns[i])
		}
		if err != nil {
			return err
		}
		end = page.End
	}
	if end == nil {
		return fmt.Errorf("douki_replay: %w: the last page has no End", ErrMalformed)
	}
	return file.Finish(end)
}

// Play gives a replay file as the events that a spectator would have had, as fast as they are taken.
// A file that is cut off or damaged gives its good turns, and then closes with the reason.
func Play(file io.Reader) (*Match, error) {
	reader, err := replay.NewReader(file)
	if err != nil {
		return nil, err
	}
	m := newMatch(nil, JoinOptions{Spectator: true})
	m.welcome.Store(&wire.Welcome{Key: keyOf(reader.Label()), Label: reader.Label()})
	go func() { m.finish(m.playBack(reader)) }()
	return m, nil
}

func (m *Match) playBack(reader *replay.Reader) error {
	m.stream.welcomed(m.Welcome())
	err := m.stream.accept(reader.Start())
	for err == nil && m.ctx.Err() == nil {
		var turn *wire.Turn
		if turn, err = reader.Next(); err == nil {
			err = m.stream.turns(&wire.Turns{Turns: []*wire.Turn{turn}})
		}
	}
	if errors.Is(err, io.EOF) {
		return m.stream.end(reader.End())
	}
	return err
}
