package client

import (
	"errors"
	"fmt"
	"net/http"
)

// The reasons that a call fails or a match closes, for [errors.Is].
var (
	ErrGone         = errors.New("the match is gone")
	ErrEnded        = errors.New("the match has ended")
	ErrClosed       = errors.New("the match is closed")
	ErrDisconnected = errors.New("not connected to the match")
	ErrMalformed    = errors.New("malformed message from the server")
	ErrUnfairDraw   = errors.New("the server's draws do not match its commitment")
)

// HTTPError is Nakama's refusal of a call.
type HTTPError struct {
	Status  int    `json:"-"`       // The HTTP status.
	Code    int    `json:"code"`    // The gRPC code.
	Message string `json:"message"` // What was wrong.
}

// Error gives the message and then the status.
func (e *HTTPError) Error() string {
	return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status)
}

// JoinError is a match's refusal to let the user in.
type JoinError struct {
	Code   string // The word that Reason starts with, such as wire.MatchFull.
	Reason string
}

// Error gives the reason.
func (e *JoinError) Error() string { return "join refused: " + e.Reason }

// statusOf gives the HTTP status that err carries, or 0.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*HTTPError](err); ok {
		return refused.Status
	}
	return 0
}

// answered tells a working node's outcome, good or bad, from a failure to reach one.
func answered(err error) bool {
	if status := statusOf(err); status != 0 {
		return status < http.StatusBadGateway
	}
	_, refused := errors.AsType[*JoinError](err)
	return err == nil || refused || errors.Is(err, ErrGone)
}
