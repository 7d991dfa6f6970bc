package registry

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestEachUserHasARateAndIsForgottenWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates := NewUserRates(2, 5)
		allowed := func(userID string) (count int) {
			for rates.Allow(userID) {
				count++
			}
			return count
		}
		burst, others := allowed("ann"), allowed("bob")
		time.Sleep(time.Second)
		if later := allowed("ann"); burst != 5 || others != 5 || later != 2 {
			t.Errorf("%d at once, %d for another user, and %d a second later", burst, others, later)
		}
		time.Sleep(sweepInterval)
		if rates.Allow("cid"); len(rates.byUser) != 1 {
			t.Errorf("%d users are remembered", len(rates.byUser))
		}
	})
}
