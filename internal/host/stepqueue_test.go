package host

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestStepsThatNeverEndHoldNoOtherUpForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stuck, quick = 5, 100
		var q stepQueue
		var done atomic.Int32
		for range stuck {
			q.add(func() { <-t.Context().Done() })
		}
		for range quick {
			q.add(func() { done.Add(1) })
		}
		time.Sleep(stuck * stepPatience)
		if synctest.Wait(); done.Load() != quick {
			t.Errorf("%d of %d steps have run", done.Load(), quick)
		}
	})
}
