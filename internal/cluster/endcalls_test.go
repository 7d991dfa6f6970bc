package cluster

import (
	"context"
	"testing"

	"github.com/douki/douki/internal/dev/logbook"
	"github.com/douki/douki/internal/failure"
)

func TestAPanicFailsOneEndCall(t *testing.T) {
	target := guard(func(context.Context, []byte) error { panic("a bug") }, new(logbook.Book))
	if err := target(t.Context(), nil); !failure.Is(err, failure.Internal) {
		t.Errorf("the call gave %v", err)
	}
}
