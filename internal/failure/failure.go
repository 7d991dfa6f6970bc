// Package failure gives an error the status with which an RPC answers it.
package failure

import (
	"errors"
	"fmt"
)

// Code is a gRPC code, which Nakama also turns into the HTTP status beside it.
type Code int

// The codes that Douki answers with.
const (
	InvalidArgument    Code = 3  // 400
	NotFound           Code = 5  // 404
	AlreadyExists      Code = 6  // 409
	PermissionDenied   Code = 7  // 403
	ResourceExhausted  Code = 8  // 429
	FailedPrecondition Code = 9  // 400
	Internal           Code = 13 // 500
	Unavailable        Code = 14 // 503
)

// Error is one that its caller may be shown. It travels between nodes as JSON.
type Error struct {
	Code    Code   `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// New formats an Error.
func New(code Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Of gives any error as an Error. One that has no code is Internal, and nil stays nil.
func Of(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{known.Code, err.Error()}
	} else if err != nil {
		return &Error{Internal, err.Error()}
	}
	return nil
}

// Is reports whether an error has a code.
func Is(err error, code Code) bool { return err != nil && Of(err).Code == code }
