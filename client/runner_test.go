package client

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/dev/toy"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

var modes = []string{"strict", "optimistic"}

func lockstepConfig(mode string, tickRate int, more string) string {
	const format = `{"preset": "rts", "late_join": true, "tick_rate": %d, "lockstep": {"mode": %q %s}}`
	return fmt.Sprintf(format, tickRate, mode, more)
}

func eachMode(t *testing.T, test func(t *testing.T, mode string)) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) { test(t, mode) })
	}
}

func TestEveryOpAppliesOnceThroughJitterAndDisconnects(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		for seed := range uint64(6) {
			s := newSim(t, seed, lockstepConfig(mode, []int{10, 30, 60}[seed%3], `, "late_turns": 1`))
			for i := range 3 {
				link := network{time.Duration(s.random.IntN(250)) * ms, time.Duration(s.random.IntN(80)) * ms}
				s.join(link, RunnerOptions{Rollback: uint32(i * 8), RepeatOps: i == 2}).actEvery(4)
			}
			for range 4 {
				s.run(time.Duration(500+s.random.IntN(1500)) * ms)
				p := s.players[s.random.IntN(3)]
				p.disconnect()
				s.run(time.Duration(s.random.IntN(1000)) * ms)
				p.connect()
			}
			s.settle()
			s.checkAgreement()
			for _, p := range s.players {
				if len(p.applied) == 0 || len(eventsOf[*wire.Desync](p.events)) > 0 {
					t.Errorf("seed %d, %s: ops in %d turns, events %v", seed, p.name, len(p.applied), p.events)
				}
			}
		}
	})
}

func TestInputDelayFollowsTheRoundTrip(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 1, lockstepConfig(mode, 20, ""))
		p := s.join(network{}, RunnerOptions{})
		s.join(network{}, RunnerOptions{})
		p.actEvery(3)
		for _, roundTrip := range []time.Duration{20 * ms, 270 * ms, 70 * ms} {
			p.roundTrip = roundTrip
			s.run(25 * time.Second)
			before := p.Progress().Confirmed
			clear(p.refusals)
			s.run(5 * time.Second)

			least := uint32(roundTrip/(50*ms)) + 1
			if delay := p.InputDelay(); delay < least || delay > least+2 {
				t.Errorf("at %v the delay is %d turns, want %d to %d", roundTrip, delay, least, least+2)
			}
			if got := p.Progress().RoundTrip; (got - roundTrip).Abs() > 2*frameInterval {
				t.Errorf("measured %v for %v", got, roundTrip)
			}
			if turns := p.Progress().Confirmed - before; turns < 98 || len(p.refusals) > 0 {
				t.Errorf("at %v: %d turns in 5 s, refusals %v", roundTrip, turns, p.refusals)
			}
		}
	})
}

func TestAStrictPlayerComesBackSlowerThanMeasuredAndDropsNothing(t *testing.T) {
	for _, tickRate := range []int{10, 30} {
		for _, roundTrip := range []time.Duration{110 * ms, 250 * ms, 600 * ms} {
			s := newSim(t, 2, lockstepConfig("strict", tickRate, ""))
			s.join(network{}, RunnerOptions{})
			p := s.join(network{}, RunnerOptions{})
			p.actEvery(5)
			s.run(3 * time.Second)
			p.disconnect()
			s.run(2 * time.Second)
			p.roundTrip = roundTrip
			p.connect()
			s.run(5 * time.Second)
			s.settle()
			s.checkAgreement()
			if dropped := eventsOf[*Dropped](p.events); len(dropped) > 0 {
				t.Errorf("at %d Hz and %v, %d inputs were dropped: %v", tickRate, roundTrip, len(dropped), dropped[0].Err)
			}
		}
	}
}

func TestALinkLongerThanLeadTurnsStillPlays(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 2, lockstepConfig(mode, 60, `, "lead_turns": 2`))
		s.join(network{}, RunnerOptions{})
		s.join(network{}, RunnerOptions{})
		s.run(time.Second)
		far := s.join(network{roundTrip: 300 * ms}, RunnerOptions{})
		s.run(2 * time.Second)
		far.actEvery(10)
		s.run(5 * time.Second)
		s.settle()
		s.checkAgreement()
		if dropped := eventsOf[*Dropped](far.events); len(dropped) > 0 {
			t.Errorf("%d inputs were dropped: %v", len(dropped), dropped[0].Err)
		}
	})
}

func TestAnIdleOptimisticPlayerSendsNoInputs(t *testing.T) {
	s := newSim(t, 3, lockstepConfig("optimistic", 15, ""))
	p := s.join(network{roundTrip: 50 * ms}, RunnerOptions{})
	s.join(network{}, RunnerOptions{})
	s.run(5 * time.Second)
	if p.sent[wire.OpInput] != 0 || p.sent[wire.OpChecksum] == 0 {
		t.Errorf("sent %v", p.sent)
	}
}

func TestABurstOfOpsIsSpreadOverTurnsInOrder(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 4, lockstepConfig(mode, 10, ""))
		p := s.join(network{roundTrip: 50 * ms}, RunnerOptions{})
		s.join(network{}, RunnerOptions{})
		for range 200 {
			p.act()
		}
		s.settle()
		next := 0
		for turn := range p.Progress().Confirmed {
			for _, op := range p.applied[turn] {
				if string(op) != fmt.Sprint(next) {
					t.Fatalf("op %s came where %d was due", op, next)
				}
				next++
			}
		}
		if next != 200 || len(p.refusals) > 0 {
			t.Errorf("%d ops applied, refusals %v", next, p.refusals)
		}
	})
}

func TestQueueRefusesWhatCannotBeSent(t *testing.T) {
	p := newSim(t, 5, lockstepConfig("strict", 10, "")).join(network{}, RunnerOptions{})
	if err := p.Queue(make([]byte, wire.MaxInputBytes+1)); err == nil || !strings.Contains(err.Error(), "1024") {
		t.Errorf("a long op gave %v", err)
	}
	for range maxQueuedOps {
		p.act()
	}
	if p.Queue(nil) == nil {
		t.Error("the queue has no bound")
	}
}

func TestRefusedOpsAreReportedAndPlayGoesOn(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 6, lockstepConfig(mode, 10, ""))
		s.limitLog(1500) // One op of 1,000 bytes is past a player's share.
		p := s.join(network{roundTrip: 50 * ms}, RunnerOptions{})
		s.join(network{}, RunnerOptions{})
		if err := p.Queue(make([]byte, 1000)); err != nil {
			t.Fatal(err)
		}
		s.settle()
		dropped := eventsOf[*Dropped](p.events)
		if len(dropped) != 1 || !strings.HasPrefix(dropped[0].Err.Error(), wire.TooLarge) || p.Progress().Confirmed < 25 {
			t.Errorf("dropped %v by turn %d", dropped, p.Progress().Confirmed)
		}
	})
}

func TestMispredictionAt300msRaisesNoAlarm(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 7, lockstepConfig(mode, 20, ""))
		for range 3 {
			s.join(network{300 * ms, 10 * ms}, RunnerOptions{Rollback: 12}).actEvery(10)
		}
		s.run(20 * time.Second)
		for _, p := range s.players {
			if at := p.Progress(); at.Rollbacks < 50 || at.Shown < at.Confirmed+4 || p.sent[wire.OpChecksum] < 80 {
				t.Errorf("%s did too little to tell: %+v, %d checksums", p.name, at, p.sent[wire.OpChecksum])
			}
			if desyncs := eventsOf[*wire.Desync](p.events); len(desyncs) > 0 {
				t.Errorf("%s was told of %v", p.name, desyncs)
			}
		}
		s.settle()
		s.checkAgreement()
	})
}

func TestRollbackShowsOwnOpsAtOnceAndGuessesThemRight(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 8, lockstepConfig(mode, 20, ""))
		p := s.join(network{roundTrip: 300 * ms}, RunnerOptions{Rollback: 12})
		s.join(network{}, RunnerOptions{})
		s.run(20 * time.Second)
		before := p.Progress()
		p.act()
		s.settle()
		for turn := range p.applied {
			if turn > before.Shown+3 {
				t.Errorf("an op queued at turn %d showed at turn %d", before.Shown, turn)
			}
		}
		if len(p.applied) != 1 || p.Progress().Rollbacks != before.Rollbacks {
			t.Errorf("ops %v, %d rollbacks", p.applied, p.Progress().Rollbacks-before.Rollbacks)
		}
	})
}

func TestADesyncIsRepaired(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		for _, snapshotTurns := range []int{0, 40} {
			s := newSim(t, 9, lockstepConfig(mode, 20, fmt.Sprintf(`, "snapshot_turns": %d`, snapshotTurns)))
			s.stateBytes = 10_000
			for range 3 {
				s.join(network{80 * ms, 20 * ms}, RunnerOptions{}).actEvery(10)
			}
			sick := s.players[2]
			for range 2 {
				s.run(5 * time.Second)
				sick.game.Corrupt()
			}
			s.settle()
			s.checkAgreement()
			repairs := eventsOf[*Snapshot](sick.events)
			if len(repairs) != 2 || (repairs[0].Turn == 0) != (snapshotTurns == 0) || s.players[0].sent[wire.OpResync] > 0 {
				t.Errorf("snapshot_turns %d: %d repairs", snapshotTurns, len(repairs))
			}
		}
	})
}

func TestTheMessageRateHoldsAt60TurnsWithAnUpload(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 10, lockstepConfig(mode, 60, `, "snapshot_turns": 1`))
		s.stateBytes = 100_000
		for range 2 {
			s.join(network{60 * ms, 20 * ms}, RunnerOptions{}).actEvery(1)
		}
		s.run(6 * time.Second)
		p, busiest := s.players[0], 0
		for first, last := 0, 0; last < len(p.sentAt); last++ {
			for p.sentAt[last]-p.sentAt[first] >= time.Second {
				first++
			}
			busiest = max(busiest, last-first+1)
		}
		if busiest > 110 || p.sent[wire.OpSnapshot] < 100 || p.refusals[wire.RateLimited] > 0 {
			t.Errorf("%d messages in one second; sent %v, refusals %v", busiest, p.sent, p.refusals)
		}
	})
}

func TestCatchingUpIsBoundedAndQuiet(t *testing.T) {
	s := newSim(t, 11, lockstepConfig("optimistic", 60, `, "snapshot_turns": 0`))
	s.join(network{}, RunnerOptions{}).actEvery(5)
	s.join(network{}, RunnerOptions{})
	s.run(50 * time.Second)
	late := s.join(network{roundTrip: 50 * ms}, RunnerOptions{StepsPerUpdate: 20})
	var played uint32
	late.onFrame = func() {
		if steps := late.Progress().Confirmed - played; steps > 20 || len(late.turns) > maxWaitingTurns {
			t.Fatalf("%d steps in a frame, with %d turns waiting", steps, len(late.turns))
		}
		played = late.Progress().Confirmed
	}
	s.run(4 * time.Second)
	if late.sent[wire.OpChecksum] > 20 || late.Progress().RoundTrip > 100*ms {
		t.Errorf("sent %v, and measured %v", late.sent, late.Progress().RoundTrip)
	}
	s.settle()
	s.checkAgreement()
}

func TestAGameGoesOnFromItsOwnSavedState(t *testing.T) {
	s := newSim(t, 14, lockstepConfig("optimistic", 10, ""))
	first := s.join(network{}, RunnerOptions{})
	s.join(network{}, RunnerOptions{}).actEvery(5)
	s.run(2 * time.Second)
	saved := &Snapshot{Turn: first.Progress().Confirmed, State: first.game.Save()}
	s.run(2 * time.Second)
	late := s.join(network{}, RunnerOptions{From: saved})
	s.settle()
	s.checkAgreement()
	if played := uint32(len(late.checksums)); played == 0 || played != late.Progress().Confirmed-saved.Turn {
		t.Errorf("played %d turns from turn %d to %d", played, saved.Turn, late.Progress().Confirmed)
	}
}

func TestTenTurnsASecondDrawEvenlyAt60Frames(t *testing.T) {
	s := newSim(t, 12, lockstepConfig("optimistic", 10, ""))
	p := s.join(network{120 * ms, 80 * ms}, RunnerOptions{})
	s.join(network{}, RunnerOptions{})
	s.run(3 * time.Second)
	position := func() float64 { return float64(p.Progress().Shown) + p.Fraction() }
	last, frames, even := position(), 0, 0
	p.onFrame = func() {
		speed := (position() - last) * 6
		if last, frames = position(), frames+1; math.Abs(speed-1) <= 0.1 {
			even++
		}
		if speed < 0 || p.Fraction() < 0 || p.Fraction() > 1 {
			t.Fatalf("speed %v at fraction %v", speed, p.Fraction())
		}
	}
	s.run(30 * time.Second)
	if even*100 < frames*95 || p.Progress().Behind > 2 {
		t.Errorf("%d of %d frames were within 10%% of the speed, %d turns behind", even, frames, p.Progress().Behind)
	}
}

func TestEndFollowsTheLastTurnAndTakesBackGuesses(t *testing.T) {
	s := newSim(t, 13, lockstepConfig("optimistic", 20, ""))
	plain := s.join(network{}, RunnerOptions{})
	ahead := s.join(network{roundTrip: 300 * ms}, RunnerOptions{Rollback: 12})
	ahead.actEvery(1)
	s.run(3 * time.Second)
	s.room.End(wire.EndFinished, "")
	s.settle()
	s.checkAgreement()
	if _, ok := ahead.events[len(ahead.events)-1].(*wire.End); !ok || string(plain.game.Save()) != string(ahead.game.Save()) {
		t.Errorf("ended at %+v and %+v", plain.Progress(), ahead.Progress())
	}
	if err := ahead.Queue(nil); !errors.Is(err, ErrClosed) {
		t.Errorf("an op after End gave %v", err)
	}
}

// script is a link that gives some events and takes any message.
type script struct {
	label  string
	events []Event
}

func (s *script) Welcome() *wire.Welcome   { return &wire.Welcome{Slot: 1, Label: s.label} }
func (s *script) Send(proto.Message) error { return nil }

func (s *script) Poll() (event Event) {
	if len(s.events) > 0 {
		event, s.events = s.events[0], s.events[1:]
	}
	return event
}

func scripted(tickRate, snapshotTurns int, events ...Event) (*Runner, error) {
	const label = `{"douki": 1, "tick_rate": %d, "lockstep": {"mode": "strict", "lead_turns": 8, "snapshot_turns": %d}}`
	link := &script{fmt.Sprintf(label, tickRate, snapshotTurns), append([]Event{testStart}, events...)}
	return NewRunner(link, func(start *wire.Start) smooth.Game { return toy.New(start, 0) }, RunnerOptions{StepsPerUpdate: 1})
}

func TestALabelThatNoServerGivesIsRefused(t *testing.T) {
	for _, c := range [][2]int{{2e9, 0}, {10, math.MinInt32}} {
		if _, err := scripted(c[0], c[1]); err == nil || !strings.Contains(err.Error(), "tick_rate") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestTurnsThatBeginTooLateAreAnError(t *testing.T) {
	r, err := scripted(10, 0, &wire.Turn{Turn: 5000})
	if err == nil {
		_, err = r.Update(time.Second)
	}
	if err == nil || !strings.Contains(err.Error(), "turn 5000 cannot follow turn 0") {
		t.Errorf("got %v", err)
	}
}

func TestHugeTurnsWaitWithTheLink(t *testing.T) {
	var events []Event
	huge := []*wire.SlotInput{{Slot: 2, Ops: [][]byte{make([]byte, 1<<20)}}}
	for turn := range uint32(20) {
		events = append(events, &wire.Turn{Turn: turn + 1, Inputs: huge})
	}
	r, err := scripted(10, 0, events...)
	for now := time.Second; err == nil && r.Progress().Confirmed < 20; now += time.Second {
		if _, err = r.Update(now); len(r.turns) > 4 || now > time.Minute {
			t.Fatalf("%d turns of 1 MB wait at %v", len(r.turns), now)
		}
	}
	if err != nil {
		t.Error(err)
	}
}
