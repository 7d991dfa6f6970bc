package client

import (
	"errors"
	"io"

	"github.com/douki/douki/replay"
	"github.com/douki/douki/wire"
)

// maxReadAheadTurns is small because each turn of a small file can take megabytes once it is read.
const maxReadAheadTurns = 8

// Play gives a replay file as the events that a spectator would have had, as fast as they are taken.
// A file that is cut off or damaged gives its good turns, and then closes with the reason.
func Play(file io.Reader) (*Match, error) {
	reader, err := replay.NewReader(file)
	if err != nil {
		return nil, err
	}
	m := newMatch(nil, JoinOptions{Spectator: true}, maxReadAheadTurns)
	m.welcome.Store(&wire.Welcome{Key: keyOf(reader.Label()), Label: reader.Label()})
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
		return m.stream.end(reader.End())
	}
	return err
}
