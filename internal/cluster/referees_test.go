package cluster

import (
	"fmt"
	"testing"
	"time"
)

func TestARefereeIsListedWhileItAsksOrJudges(t *testing.T) {
	var r Referees
	began := time.Now()
	r.Asked("duel@2", began)
	r.Asked("chess", began)
	for after, want := range map[time.Duration]string{time.Second: "[{chess 0} {duel@2 3}]", time.Minute: "[{duel@2 3}]"} {
		if got := fmt.Sprint(r.list(map[string]int{"duel@2": 3}, began.Add(after))); got != want {
			t.Errorf("after %v: got %s, want %s", after, got, want)
		}
	}
}
