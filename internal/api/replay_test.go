package api

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/douki/douki/internal/failure"
)

func TestOneUsersPagesWaitForEachOtherAndLeaveRoomForAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := newPageGate()
		running, release := make(chan bool, 300), make(chan bool)
		var asking sync.WaitGroup
		defer asking.Wait()
		defer close(release)
		ask := func(userID string) {
			asking.Go(func() { _ = gate.pass(t.Context(), userID, func() error { running <- true; <-release; return nil }) })
		}
		for range 290 {
			ask("greedy")
		}
		if synctest.Wait(); len(running) != 1 {
			t.Errorf("%d of one user's pages run at once", len(running))
		}
		for i := range 5 { // Any one of them may share the greedy user's hash.
			ask(fmt.Sprint("other", i))
		}
		if synctest.Wait(); len(running) != maxPagesAtOnce {
			t.Errorf("%d pages run at once", len(running))
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := gate.pass(impatient, "late", nil); !failure.Is(err, failure.ResourceExhausted) {
			t.Errorf("one who cannot wait got %v", err)
		}
	})
}
