package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// This file is what the rest of the node asks of a match. None of it waits for one that is stuck, and none reports what has not happened.

const endedByOperator = "the operator ended the match"

// What a caller can be told.
var (
	ErrStuck       = failure.New(failure.Unavailable, "the match does not answer; try again")
	ErrHandingOver = failure.New(failure.Unavailable, "the match is stopping on this server; try again")
	ErrEnded       = failure.New(failure.FailedPrecondition, "the match has ended; douki_replay has its turns")
	ErrNotSavedYet = failure.New(failure.Unavailable, "that is done on this server, but the database has not saved it yet")
	// ErrStranger is also the answer for a key that never was, so that a stranger learns nothing.
	ErrStranger = failure.New(failure.NotFound, "the match is gone, or the caller is not one of its players; only a durable match outlives its server")

	errFailed = failure.New(failure.Internal, "the match has failed, so that was not done; the server's log has the cause")
)

// Hold keeps a seat for a user who is about to join, and reports whether there is one for them.
func (m *Match) Hold(ctx context.Context, userID string) (held bool) {
	return m.within(ctx, func() {
		held = m.room.Hold(userID)
		m.Summary.expect(m.room.View(), userID)
	}) == nil && held
}

// CheckResume fails unless a user can go on playing here. An empty userID is the server's.
func (m *Match) CheckResume(ctx context.Context, userID string) (err error) {
	if m.Config.Zone != "" {
		userID = "" // Anyone may ask for a zone.
	}
	stepErr := m.within(ctx, func() {
		switch view := m.room.View(); {
		case userID != "" && !view.HasPlayer(userID):
			err = ErrStranger
		case view.HandsOver() || m.saves.isLost():
			err = ErrHandingOver
		case view.Ended():
			err = ErrEnded
		}
	})
	switch {
	case stepErr == nil:
		return err
	case !errors.Is(stepErr, ErrStuck):
		return ErrHandingOver
	case userID != "" && !m.Summary.Read().HasSeat(userID):
		return ErrStranger
	case m.IsOrderedToEnd():
		return ErrEnded
	}
	return ErrStuck
}

// Awaits reports whether the match keeps a seat for a user who has not quit it.
func (m *Match) Awaits(ctx context.Context, userID string) (awaits bool, err error) {
	err = m.within(ctx, func() { awaits = m.room.View().Awaits(userID) })
	return err == nil && awaits, err
}

// OrderEnd has the match end after its current step or its next, and does not wait for that.
func (m *Match) OrderEnd(reason, message string) {
	m.endOrder.CompareAndSwap(nil, &wire.End{Reason: reason, Message: message})
}

// IsOrderedToEnd reports whether OrderEnd has been called.
func (m *Match) IsOrderedToEnd() bool { return m.endOrder.Load() != nil }

// End ends the match for good, as finished if it is given a result. For a durable match it waits until that is saved.
func (m *Match) End(ctx context.Context, result *[]byte, places ...uint32) error {
	if result == nil && len(places) > 0 {
		return failure.New(failure.InvalidArgument, `places: they go beside a result; give one, or "result": ""`)
	}
	if result != nil && len(*result) > wire.MaxResultBytes {
		return failure.New(failure.InvalidArgument, "result: %d bytes; a result holds at most %d", len(*result), wire.MaxResultBytes)
	}
	return m.change(ctx, func() (unsaved bool, _ error) {
		switch view := m.room.View(); {
		case view.HandsOver() || m.saves.isLost():
			return false, ErrHandingOver
		case view.Ended() && result != nil:
			return false, failure.New(failure.FailedPrecondition, "the match has already stopped, with the reason %q", view.EndReason())
		case view.Ended():
			return false, nil
		case result != nil:
			if err := view.CheckPlaces(places); err != nil {
				return false, failure.New(failure.InvalidArgument, "%v", err)
			}
			m.room.Finish(*result, places...)
		default:
			m.room.End(wire.EndShutdown, endedByOperator)
		}
		return true, nil
	})
}

// Settle gives a match that has ended the changes of its players' ratings, if its End waits for await to fetch them.
func (m *Match) Settle(ctx context.Context, await func() []*wire.RatingChange) {
	var awaited bool
	if _ = m.within(ctx, func() { awaited = m.room.View().AwaitsSettlement() }); awaited { // A stuck match sends no End.
		changes := await()
		m.Do(func() { m.room.Settled(changes) })
	}
}

// Cancel ends a match that is still in its lobby.
func (m *Match) Cancel(ctx context.Context, why string) {
	_ = m.within(ctx, func() { // One that is stuck has started.
		if m.room.View().Status().Phase == config.Lobby {
			m.room.End(wire.EndCancelled, why)
		}
	})
}

// Abort lets the players of a stuck match go. A durable one goes back to its last save, which any node may resume.
// Go cannot stop a goroutine, so the room ends only if the rule ever returns.
func (m *Match) Abort() {
	m.OrderEnd(wire.EndShutdown, endedByOperator)
	if m.Config.Durable {
		m.giveUp()
	} else {
		m.Summary.markEnded(false)
	}
	m.ports.Sockets.Abort(unsavedEnd(m.room, wire.EndShutdown, endedByOperator))
}

// Remove frees a user's seat, and refuses their return. For a durable match it waits until that is saved.
func (m *Match) Remove(ctx context.Context, userID string) error {
	return m.change(ctx, func() (unsaved bool, _ error) {
		// A zone with characters bans nobody, so only a seat would show in its save.
		unsaved = m.room.View().Expects(userID) || !m.factory.KeepsCharacters(m.Config.Game)
		switch {
		case m.room.View().HandsOver():
			return false, ErrHandingOver
		case !m.room.Ban(userID):
			return false, failure.New(failure.NotFound, "user_id: %.40q is not in the match", userID)
		}
		return unsaved, nil
	})
}

// change takes a step, and waits for storage to hold what that left unsaved.
func (m *Match) change(ctx context.Context, step func() (unsaved bool, _ error)) (err error) {
	var awaitSave func(context.Context) error
	stepErr := m.within(ctx, func() {
		var unsaved bool
		if unsaved, err = step(); unsaved && m.Config.Durable {
			awaitSave = m.saves.expect()
		}
		m.refresh()
	})
	if err = cmp.Or(stepErr, err); err != nil || awaitSave == nil {
		return err
	}
	return awaitSave(ctx)
}

// Post puts server code's message to the rules.
func (m *Match) Post(ctx context.Context, data []byte) (reply []byte, err error) {
	if m.room.Rules().Remote() != nil && !m.saves.isLost() {
		return m.remote.post(ctx, data)
	}
	stepErr := m.within(ctx, func() {
		if m.saves.isLost() {
			err = ErrHandingOver
		} else if reply, err = m.room.Post(data); err != nil {
			err = failure.New(failure.FailedPrecondition, "%v", err)
		}
	})
	return reply, cmp.Or(stepErr, err)
}

// HandOver is Shutdown for a durable match of a node that stays up. It returns once the match has stopped here.
func (m *Match) HandOver(ctx context.Context) error {
	if err := m.within(ctx, m.room.Shutdown); err != nil {
		return err
	}
	select {
	case <-m.Summary.ended:
		return nil
	case <-ctx.Done():
		return ErrStuck
	}
}

// TurnsSoFar is a part of a running match's replay.
type TurnsSoFar struct {
	Label string
	Start *wire.Start
	journal.Span
	// More is set if turns after these are visible.
	More bool
}

// ReadTurns copies the turns from first on, up to about maxBytes.
func (m *Match) ReadTurns(ctx context.Context, first lockstep.Turn, maxBytes int) (part TurnsSoFar, _ error) {
	err := m.within(ctx, func() {
		start, span, visible := m.room.View().TurnsSoFar(first, maxBytes)
		part = TurnsSoFar{m.room.View().Label(), start, span, span.Last > 0 && span.Last < uint32(visible)}
	})
	if err == nil && part.Start == nil {
		err = failure.New(failure.FailedPrecondition, "the match has no turns: it has not started, or has no lockstep")
	}
	return part, err
}
