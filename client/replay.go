package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/internal/replaypage"
	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

const (
	// maxPageAttempts, with the back-off between them, outlasts a restart of the server.
	maxPageAttempts = 8
	// maxReadAheadTurns is small because each turn of a small file can take megabytes once it is read.
	maxReadAheadTurns = 8
)

// ReplayPage is a stretch of an ended match.
type ReplayPage struct {
	Label string
	Start *wire.Start
	Turns []*wire.Turn
	End   *wire.End // Set on the last page at least.
	// Frames are those of a recorded world.
	Frames []*wire.Frame
}

// ReplayPages fetches the replay of an ended match that the user played in. An error ends the sequence.
func (c *Client) ReplayPages(ctx context.Context, key string) iter.Seq2[ReplayPage, error] {
	return c.pages(ctx, pageRequest{Key: key, Form: withFrames})
}

// The forms of a page.
const (
	withFrames = "frames"
	turnsAlone = "turns"
)

type pageRequest struct {
	Key    string `json:"key"`
	Token  string `json:"token,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	Form   string `json:"form"`
}

func (c *Client) pages(ctx context.Context, wanted pageRequest) iter.Seq2[ReplayPage, error] {
	return func(yield func(ReplayPage, error) bool) {
		for page, err := range replaypage.All(c.replayOf(ctx, wanted)) {
			if !yield(ReplayPage(page), markMalformed(err)) {
				return
			}
		}
	}
}

// SaveReplay writes the replay file of an ended match that the user played in.
func (c *Client) SaveReplay(ctx context.Context, key string, to io.Writer) error {
	_, err := replaypage.Save(c.replayOf(ctx, pageRequest{Key: key, Form: withFrames}), to, nil)
	return markMalformed(err)
}

func (c *Client) replayOf(ctx context.Context, wanted pageRequest) replaypage.Fetch {
	return func(cursor string) ([]byte, error) {
		var pause backOff
		wanted.Cursor = cursor
		payload, _ := json.Marshal(wanted) // Strings always encode.
		for attempt := 1; ; attempt++ {
			page, err := c.rpc(ctx, "douki_replay", payload, nakama.Repeatable)
			mayPass := nakama.Repeatable(err) != nakama.Final || nakama.CodeOf(err) == nakama.CodeResourceExhausted
			if err == nil || !mayPass || attempt == maxPageAttempts || pause.sleep(ctx) != nil {
				return page, err
			}
		}
	}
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
	for page, err := range m.client.pages(m.ctx, pageRequest{Key: m.Welcome().Key, Form: turnsAlone}) {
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

// Play gives a replay file as the events that a spectator would have had, as fast as they are taken.
// A file that is cut off or damaged gives its good turns, and then closes with the reason.
func Play(file io.Reader) (*Match, error) {
	reader, err := replay.NewReader(file)
	if err != nil {
		return nil, err
	}
	var label struct{ Key string }
	_ = json.Unmarshal([]byte(reader.Label()), &label) // A label without one leaves it empty.
	m := newMatch(nil, JoinOptions{Spectator: true}, maxReadAheadTurns)
	m.welcome.Store(&wire.Welcome{Key: label.Key, Label: reader.Label()})
	m.worker.Go(func() { m.finish(m.playBack(reader)) })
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
		for err = nil; err == nil; { // End comes after a world's frames.
			_, err = reader.NextFrame()
		}
	}
	if errors.Is(err, io.EOF) {
		return m.stream.end(reader.End())
	}
	return err
}
