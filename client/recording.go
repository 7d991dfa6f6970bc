package client

import (
	"context"
	"errors"
	"io"

	"github.com/douki/douki/internal/referee"
	"github.com/douki/douki/replay"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// Recording is a whole ended match, in memory.
type Recording struct {
	Label string
	Start *wire.Start
	Turns []*wire.Turn
	End   *wire.End
	// Frames are the recording of its world, if it had world.record. A [WorldPlayback] plays them.
	Frames []*wire.Frame
}

// Recording fetches an ended match. The token is one from [Client.Share], or "" for a match that the user played in.
// With an error it gives what could be read, if anything could. That has no End.
func (c *Client) Recording(ctx context.Context, key, token string) (*Recording, error) {
	var r *Recording
	var end *wire.End
	for page, err := range c.pages(ctx, pageRequest{Key: key, Token: token, Form: withFrames}) {
		if err != nil {
			return r, err
		}
		if r == nil {
			r = &Recording{Label: page.Label, Start: page.Start}
		}
		r.Turns, r.Frames, end = append(r.Turns, page.Turns...), append(r.Frames, page.Frames...), page.End
	}
	r.End = end
	return r, nil
}

// ReadRecording reads a replay file. With an error it gives what could be read, if anything could. That has no End.
func ReadRecording(file io.Reader) (*Recording, error) {
	reader, err := replay.NewReader(file)
	if err != nil {
		return nil, err
	}
	r := &Recording{Label: reader.Label(), Start: reader.Start()}
	for turn, err := reader.Next(); err == nil; turn, err = reader.Next() {
		r.Turns = append(r.Turns, turn)
	}
	frame, err := reader.NextFrame()
	for ; err == nil; frame, err = reader.NextFrame() {
		r.Frames = append(r.Frames, frame)
	}
	if r.End = reader.End(); errors.Is(err, io.EOF) {
		err = nil
	}
	return r, err
}

// Judge plays the turns with a referee, and gives its result if it reaches one. A panic in the game is an error.
func (r *Recording) Judge(newReferee func(start *wire.Start, label string) smooth.Referee) (result []byte, over bool, err error) {
	game, err := r.playOut(newReferee)
	if err == nil {
		result, over = game.Result()
	}
	return result, over, err
}

func (r *Recording) playOut(newReferee referee.NewGame) (*referee.Simulation, error) {
	game, err := referee.Begin(newReferee, r.Start, r.Label)
	if err == nil {
		err = game.PlayOut(r.Turns)
	}
	return game, err
}
