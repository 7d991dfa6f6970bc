package client

import (
	"testing"
	"time"
)

func TestRollbackCanBeSwitchedInMidMatch(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 1, lockstepConfig(mode, 20, ""))
		p := s.join(network{roundTrip: 250 * ms}, RunnerOptions{})
		s.join(network{}, RunnerOptions{}).actEvery(10)
		var shown uint32
		p.onFrame = func() {
			if p.Progress().Shown < shown {
				t.Fatalf("turn %d is shown after turn %d", p.Progress().Shown, shown)
			}
			if shown = p.Progress().Shown; s.random.IntN(10) == 0 {
				p.act()
			}
		}
		for _, turns := range []uint32{8, 0, 8, 0} {
			p.SetRollback(turns)
			s.run(3 * time.Second)
			if at := p.Progress(); (at.Shown > at.Confirmed) != (turns > 0) {
				t.Errorf("with rollback %d: %+v", turns, at)
			}
		}
		s.settle()
		s.checkAgreement()
	})
}
