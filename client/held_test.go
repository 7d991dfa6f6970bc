package client

import (
	"encoding/binary"
	"testing"
	"time"
)

// numbered gives each turn an op that says which turn it was meant for.
func numbered(turn uint32) []byte { return binary.BigEndian.AppendUint32(nil, turn) }

func TestHeldInputFillsEachTurnOnceThroughJitter(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		for seed, roundTrip := range []time.Duration{0, 20 * ms, 60 * ms} {
			s := newSim(t, uint64(seed), lockstepConfig(mode, 60, ""))
			for _, rollback := range []uint32{0, 8} {
				s.join(network{roundTrip, 30 * ms}, RunnerOptions{Input: numbered, Rollback: rollback, RepeatOps: true})
			}
			s.run(time.Minute)
			for _, p := range s.players {
				turns, empty := p.Progress().Confirmed, 0
				for turn := uint32(1); turn <= turns; turn++ {
					switch ops := p.applied[turn]; {
					case len(ops) == 0:
						empty++
					case len(ops) > 1 || string(ops[0]) != string(numbered(turn)):
						t.Fatalf("turn %d has %v", turn, ops)
					}
				}
				t.Logf("round trip %v: %d of %d turns empty, delay %d", roundTrip, empty, turns, p.InputDelay())
				if turns < 3000 || empty*100 >= int(turns) {
					t.Errorf("round trip %v, %s: %d of %d turns are empty", roundTrip, p.name, empty, turns)
				}
			}
		}
	})
}

func TestQueuedOpsApplyOnceBesideHeldInput(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 1, lockstepConfig(mode, 30, ""))
		p := s.join(network{40 * ms, 90 * ms}, RunnerOptions{Input: numbered})
		s.join(network{}, RunnerOptions{})
		p.actEvery(5)
		s.run(5 * time.Second)
		p.disconnect()
		s.run(time.Second)
		p.connect()
		s.run(5 * time.Second)
		s.settle()
		s.checkAgreement()
	})
}

func TestAHiddenTabDoesNotSlowAStrictMatch(t *testing.T) {
	s := newSim(t, 1, lockstepConfig("strict", 30, ""))
	seen, hidden := s.join(network{roundTrip: 40 * ms}, RunnerOptions{}), s.join(network{roundTrip: 40 * ms}, RunnerOptions{})
	seen.actEvery(5)
	hidden.actEvery(2)
	s.run(2 * time.Second)
	hidden.frameGap = time.Second
	s.run(3 * time.Second)
	before := seen.Progress().Confirmed
	s.run(20 * time.Second)
	if turns := seen.Progress().Confirmed - before; turns < 590 {
		t.Errorf("%d turns in 20 s", turns)
	}
	hidden.frameGap = frameInterval
	s.run(3 * time.Second)
	s.settle()
	s.checkAgreement()
}
