// Package telemetry is the log and the metrics that a node is given, so that it need not know whose they are.
package telemetry

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/douki/douki/internal/failure"
)

// Fields are attached to lines of the log.
type Fields = map[string]any

// Log takes lines as fmt.Printf does.
type Log interface {
	Info(format string, args ...any)
	Warn(format string, args ...any)
	Error(format string, args ...any)
	With(Fields) Log
}

// Metrics have no labels, so none grows with the matches.
type Metrics interface {
	Count(name string, increase int)
	Gauge(name string, value int)
	Time(name string, took time.Duration)
}

// Recover is to be deferred. It turns a panic into a logged stack and an error: in Nakama it would kill the server.
func Recover(err *error, log Log) {
	if cause := recover(); cause != nil {
		log.With(Fields{"stack": string(debug.Stack())}).Error("Douki recovered from a panic: %s", fmt.Sprint(cause))
		*err = failure.New(failure.Internal, "the server failed; its log has the cause")
	}
}
