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
}

// Recording fetches an ended match. The token is one from [Client.Share], or "" for a match that the user played in.
func (c *Client) Recording(ctx context.Context, key, token string) (*Recording, error) {
	r := new(Recording)
	for page, err := range c.pages(ctx, key, token) {
		if err != nil {
			return nil, err
		}
		r.Label, r.Start, r.Turns, r.End = page.Label, page.Start, append(r.Turns, page.Turns...), page.End
	}
	return r, nil
}

// ReadRecording reads a replay file.
func ReadRecording(file io.Reader) (*Recording, error) {
	reader, err := replay.NewReader(file)
	if err != nil {
		return nil, err
	}
	r := &Recording{Label: reader.Label(), Start: reader.Start()}
	for {
		turn, err := reader.Next()
		if errors.Is(err, io.EOF) {
			r.End = reader.End()
			return r, nil
		}
		if err != nil {
			return nil, err
		}
		r.Turns = append(r.Turns, turn)
	}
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
