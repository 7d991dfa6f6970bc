package telemetry_test

import (
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/logbook"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/telemetry"
)

func TestAPanicsCauseGoesToTheLogAlone(t *testing.T) {
	var log logbook.Book
	err := func() (err error) {
		defer telemetry.Recover(&err, &log)
		panic("the password is 100%s")
	}()
	if !failure.Is(err, failure.Internal) || strings.Contains(err.Error(), "password") || !log.Has("the password is 100%s") {
		t.Errorf("got %v, and the log has %s", err, &log)
	}
}
