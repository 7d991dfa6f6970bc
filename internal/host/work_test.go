package host

import (
	"context"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"
	"golang.org/x/sync/semaphore"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/room"
)

func TestAJobThatHasQueuedTooLongNeverRuns(t *testing.T) {
	m, turns := new(Match), semaphore.NewWeighted(1)
	turns.TryAcquire(1)
	queueing, cancel := context.WithCancel(t.Context())
	cancel()
	var work game.Work = func(context.Context, runtime.NakamaModule) func() { panic("it ran") }
	if _, err := m.runJob(queueing, turns, workTimeout, room.Job{Work: work}); err == nil {
		t.Errorf("got %v", err)
	}
}
