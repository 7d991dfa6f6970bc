package rules

import (
	"errors"
	"slices"
)

// maxStuck is how many different requests of one user may get a command stuck, before it takes none of theirs.
const maxStuck = 3

var errStuck = errors.New("it did not return")

// stuckCommands are the requests that did not return, which would hold up every match of the worker again.
type stuckCommands map[userCommand][]string

type userCommand struct{ userID, name string }

func (s stuckCommands) note(p *pending) {
	if p.Hook == Command {
		key := userCommand{p.Player.UserID, p.Name}
		s[key] = append(s[key], string(p.Data))
	}
}

func (s stuckCommands) bars(p *pending) bool {
	if len(s) == 0 || p.Hook != Command {
		return false
	}
	requests := s[userCommand{p.Player.UserID, p.Name}]
	return len(requests) >= maxStuck || slices.Contains(requests, string(p.Data))
}
