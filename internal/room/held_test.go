package room

import (
	"testing"

	"github.com/douki/douki/wire"
)

func TestABacklogStopsGrowingOnceItsClientIsDoomed(t *testing.T) {
	var b backlog
	for range 3 * maxBacklog {
		b.admits(wire.OpEvent, nil, 1)
	}
	if len(b.held) != maxBacklog+1 {
		t.Errorf("it holds %d messages, and %d remove its client", len(b.held), maxBacklog+1)
	}
}
