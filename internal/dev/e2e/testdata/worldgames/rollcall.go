package main

import "github.com/douki/douki/game"

// rollCall notes each command that runs, and answers an empty one with all the others.
type rollCall struct{ heard []byte }

func (*rollCall) Start(*game.Match) {}

func (r *rollCall) Save(*game.Match) ([]byte, error) { return r.heard, nil }

func (r *rollCall) Load(_ *game.Match, state []byte) error {
	r.heard = append(r.heard, state...)
	return nil
}

func (r *rollCall) Command(_ *game.Match, _ game.Player, data []byte) ([]byte, error) {
	if len(data) == 0 {
		return r.heard, nil
	}
	r.heard = append(append(r.heard, data...), ' ')
	return nil, nil
}
