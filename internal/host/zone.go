package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
)

const cannotResume = "this server cannot resume the match: "

// CannotResume reports whether an error, which may be another node's, is for a stored match that only a deploy can mend.
func CannotResume(err error) bool {
	return failure.Is(err, failure.Unavailable) && strings.Contains(err.Error(), cannotResume)
}

// CheckStored gives the error that Resume would, and runs nothing of the match but its rules' Load.
func (f *Factory) CheckStored(saved journal.Saved) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	_, err = f.resume(saved)
	return err
}

// Move has a zone's next save move a character, and reports whether it will.
func (m *Match) Move(ctx context.Context, move journal.Character, forced bool) (moves bool, err error) {
	err = m.within(ctx, func() { moves = m.room.Zone.Move(move, forced) })
	return moves, err
}

// Expire ends a zone that has just been woken after its expire_sec.
func (m *Match) Expire(ctx context.Context) { _ = m.within(ctx, m.room.Zone.Expire) } // One that is stuck has not slept.
