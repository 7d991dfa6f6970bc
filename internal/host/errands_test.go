package host

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestErrandsThatNeverEndHoldNoOtherUpForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stuck, quick = 5, 100
		var q errands
		var done atomic.Int32
		for range stuck {
			q.add(func() { <-t.Context().Done() })
		}
		for range quick {
			q.add(func() { done.Add(1) })
		}
		time.Sleep(stuck * errandPatience)
		if synctest.Wait(); done.Load() != quick {
			t.Errorf("%d of %d errands have run", done.Load(), quick)
		}
	})
}
