package transport

import (
	"testing"
	"time"
)

func TestOnlyAShortWaitForUDPHurriesTheNode(t *testing.T) {
	var u udpLinks
	now := time.Now()
	for i, step := range []struct {
		links           int
		after           time.Duration
		overdue, urgent bool
	}{
		{1, 0, false, false},
		{1, 0, true, true},
		{1, urgentFor - 1, true, true},
		{1, 1, true, false},
		{1, time.Minute, false, false},
		{1, time.Minute, true, true},
		{0, 0, true, false},
	} {
		u.links, now = step.links, now.Add(step.after)
		if got := u.isUrgent(step.overdue, now); got != step.urgent {
			t.Errorf("step %d: urgent is %v", i, got)
		}
	}
}
