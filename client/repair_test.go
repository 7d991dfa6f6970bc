package client

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/wire"
)

func newTable(t *testing.T, players int) *sim {
	s := newSim(t, 1, lockstepConfig("optimistic", 10, `, "snapshot_turns": 50`))
	for range players {
		s.join(network{roundTrip: 40 * ms}, RunnerOptions{}).actEvery(20)
	}
	s.run(8 * time.Second)
	return s
}

func (p *player) outcomes() (outcomes []RepairOutcome) {
	for _, repair := range eventsOf[*Repair](p.events) {
		outcomes = append(outcomes, repair.Outcome)
	}
	return outcomes
}

func TestARepairComesWithItsEvidence(t *testing.T) {
	s := newTable(t, 3)
	healthy, broken := s.players[0], s.players[2]
	broken.game.Corrupt()
	s.run(2 * time.Second)
	repairs := eventsOf[*Repair](broken.events)
	if len(repairs) != 1 || repairs[0].Outcome != Repaired || len(healthy.outcomes()) > 0 {
		t.Fatalf("got %v and %v", broken.outcomes(), healthy.outcomes())
	}
	repair := repairs[0]
	truth := healthy.StateAt(repair.Desync.Turn)
	if truth == nil || !bytes.Equal(repair.After, truth) || bytes.Equal(repair.Before, truth) {
		t.Errorf("before %v, after %v, and the truth %v", repair.Before, repair.After, truth)
	}
	for slot, state := range map[int]([]byte){0: truth, 2: repair.Before} {
		if got := repair.Desync.Checksums[slot].Value; got != toy.Checksum(state) {
			t.Errorf("the checksums are %v", repair.Desync.Checksums)
		}
	}
}

func TestAPlayerWhoDivergesAgainAtOnceIsRepairedAgain(t *testing.T) {
	s := newTable(t, 3)
	broken := s.players[2]
	broken.game.Corrupt()
	broken.onFrame = func() {
		if len(broken.outcomes()) == 1 {
			broken.game.Corrupt()
			broken.onFrame = nil
		}
	}
	s.run(6 * time.Second)
	if got := broken.outcomes(); !slices.Equal(got, []RepairOutcome{Repaired, Repaired}) {
		t.Errorf("got %v", got)
	}
	s.settle()
	s.checkAgreement()
}

func TestABuildThatAlwaysGetsOneTurnWrongIsRepairedFromTheNextSnapshot(t *testing.T) {
	s := newTable(t, 3)
	broken := s.players[2]
	broken.game.FaultyTurn = 110
	s.run(20 * time.Second)
	if got := broken.outcomes(); !slices.Equal(got, []RepairOutcome{RepairFailed, Repaired}) {
		t.Errorf("got %v", got)
	}
	if turn := broken.Progress().Confirmed - 5; broken.checksums[turn] == 0 || broken.checksums[turn] != s.players[0].checksums[turn] {
		t.Errorf("it still differs at turn %d", turn)
	}
}

func TestABuildThatDiffersForGoodCostsABoundedShare(t *testing.T) {
	s := newTable(t, 3)
	healthy, broken := s.players[0], s.players[2]
	broken.game.Faulty = true
	s.run(2 * time.Minute)
	// After its first failure it tries twice for each of 24 snapshots: to take it up, and to see that the fault repeats.
	if asked := broken.sent[wire.OpResync]; asked < 12 || asked > 1+2*24 || slices.Contains(broken.outcomes(), Unrepairable) {
		t.Errorf("it asked %d times, and got %v", asked, broken.outcomes())
	}
	if broken.game.Steps > 2*healthy.game.Steps {
		t.Errorf("it played %d turns, and the others %d", broken.game.Steps, healthy.game.Steps)
	}
}

func TestAnOpponentsLiesCostLittleAndRepeatNoConfirmedTurn(t *testing.T) {
	s := newSim(t, 1, lockstepConfig("optimistic", 10, `, "snapshot_turns": 0`))
	honest, liar := s.join(network{roundTrip: 40 * ms}, RunnerOptions{}), s.join(network{}, RunnerOptions{})
	for range 20 {
		s.run(2 * time.Second)
		liar.game.Corrupt()
		liar.repairer.paidAt = 0
	}
	got := honest.outcomes()
	if len(got) == 0 || got[0] != Unchanged || honest.sent[wire.OpResync] > 8 {
		t.Errorf("got %v, and sent %v", got, honest.sent)
	}
	for i, turn := range honest.heard {
		if turn != uint32(i+1) {
			t.Fatalf("turn %d was confirmed after turn %d", turn, i)
		}
	}
}
