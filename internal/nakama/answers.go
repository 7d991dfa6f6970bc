package nakama

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// ErrMalformed is for an answer that Nakama would not give.
var ErrMalformed = errors.New("malformed message from the server")

// The gRPC codes that decide what a client does.
const (
	CodeNotFound           = 5
	CodePermissionDenied   = 7
	CodeResourceExhausted  = 8
	CodeFailedPrecondition = 9
	CodeUnavailable        = 14
	CodeUnauthenticated    = 16
)

// HTTPError is a refusal of a call.
type HTTPError struct {
	Status  int    `json:"-"`       // The HTTP status.
	Code    int    `json:"code"`    // The gRPC code, or 0 if the answer is not Nakama's.
	Message string `json:"message"` // What was wrong.
}

// Error gives the message and then the status.
func (e *HTTPError) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

func newHTTPError(status int, body []byte) *HTTPError {
	e := &HTTPError{Status: status}
	if json.Unmarshal(body, e) == nil && e.Message != "" && e.Code > 0 && e.Code <= CodeUnauthenticated {
		return e
	}
	e.Code, e.Message = 0, fmt.Sprintf("%.200s", bytes.TrimSpace(body))
	if status == http.StatusUnauthorized && e.Message == "Missing or invalid token" {
		e.Code = CodeUnauthenticated // Nakama refuses a socket in plain text.
	}
	return e
}

// CodeOf gives the gRPC code of Nakama's own answer. It is 0 for a proxy's, and for a node that lacks the RPC.
func CodeOf(err error) int {
	if refused, ok := errors.AsType[*HTTPError](err); ok && refused.Message != "RPC function not found" {
		return refused.Code
	}
	return 0
}

// StatusOf gives the HTTP status that err carries, or 0.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[*HTTPError](err); ok {
		return refused.Status
	}
	return 0
}

// Repeatable judges a request that does no harm if it runs twice.
func Repeatable(err error) Verdict {
	switch CodeOf(err) {
	case 0:
		return Silent
	case CodeUnavailable:
		return NotNow
	}
	return Final
}

// Anywhere is Repeatable for something that perhaps only one node knows of.
func Anywhere(err error) Verdict {
	if CodeOf(err) == CodeNotFound {
		return NotHere
	}
	return Repeatable(err)
}

// Once judges a request that may go to another node only if it cannot have run.
func Once(err error) Verdict {
	failure, ok := errors.AsType[*net.OpError](err)
	turnedAway := StatusOf(err) == http.StatusNotFound || StatusOf(err) == http.StatusServiceUnavailable
	if ok && failure.Op == "dial" || turnedAway && CodeOf(err) == 0 {
		return Silent
	}
	return Final
}
