package client

import (
	"errors"
	"fmt"

	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/wire"
)

// The reasons that a call fails or a match closes, for [errors.Is].
var (
	ErrGone         = errors.New("the match is gone")
	ErrNoMatch      = errors.New("the user has no match to rejoin")
	ErrEnded        = errors.New("the match has ended")
	ErrClosed       = errors.New("the match is closed")
	ErrDisconnected = errors.New("not connected to the match")
	ErrMalformed    = nakama.ErrMalformed
	ErrUnfairDraw   = errors.New("the server's draws do not match its commitment")
)

// errMissing may pass: the match may be on a node that did not answer, or be about to be resumed.
var errMissing = fmt.Errorf("%w: no node that answers has it", ErrGone)

// HTTPError is Nakama's refusal of a call.
type HTTPError struct {
	Status  int    `json:"-"`       // The HTTP status.
	Code    int    `json:"code"`    // The gRPC code, or 0 if it was a proxy that answered.
	Message string `json:"message"` // What was wrong.
}

// Error gives the message and then the status.
func (e *HTTPError) Error() string { return (*nakama.HTTPError)(e).Error() }

// exposed lets errors.As find an HTTPError in an error of package nakama.
type exposed struct{ error }

func expose(err error) error {
	if nakama.StatusOf(err) == 0 {
		return err
	}
	return exposed{err}
}

func (e exposed) Unwrap() error { return e.error }

func (e exposed) As(target any) bool {
	wanted, ok := target.(**HTTPError)
	if ok {
		inner, _ := errors.AsType[*nakama.HTTPError](e.error)
		*wanted = (*HTTPError)(inner)
	}
	return ok
}

// JoinError is a match's refusal to let the user in.
type JoinError struct {
	Code   string // The word that Reason starts with, such as wire.MatchFull.
	Reason string
}

// Error gives the reason.
func (e *JoinError) Error() string { return "join refused: " + e.Reason }

// evicted is the refusal for a socket that Nakama's session.single_socket closes.
func evicted() *wire.Refusal {
	return wire.Refuse(wire.Replaced, "the same user opened another socket, and the server allows one")
}

// judgeSocket says what a failure on one node's socket means for the others.
func judgeSocket(err error) nakama.Verdict {
	_, refused := errors.AsType[*JoinError](err)
	_, removed := errors.AsType[*wire.Refusal](err)
	_, travels := errors.AsType[travelError](err)
	switch {
	case refused || removed || travels:
		return nakama.Final
	case errors.Is(err, ErrGone):
		return nakama.NotHere
	}
	return nakama.Repeatable(err)
}
