package rules_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/dev/stall/generated"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/schema/compile"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// program is rules whose worker the test plays.
type program struct {
	rules.Program
	schema *declared.Schema
	hooks  []worker.Hook
}

func (p program) Schema() *declared.Schema                         { return p.schema }
func (p program) Hooks() []worker.Hook                             { return p.hooks }
func (program) Work(string, []byte, func([]byte, error)) game.Work { return nil }

type stage struct {
	testing.TB
	*room.Room
	remote  *rules.Remote
	now     time.Duration
	replies []*wire.Reply
}

func newStage(t testing.TB, hooks ...worker.Hook) *stage {
	c, err := parser.BuiltinPresets().Parse([]byte(`{"preset": "mmo", "durable": false}`))
	if err != nil {
		t.Fatal(err)
	}
	r := room.New(room.Identity{Config: c, Secret: make([]byte, 32)}, room.Host{Game: program{schema: generated.Schema, hooks: hooks}})
	return &stage{TB: t, Room: r, remote: r.Rules().Remote()}
}

func (s *stage) join(name string) *room.Client {
	c, refusal := s.Admit(name, name, nil)
	if refusal != nil {
		s.Fatal(refusal)
	}
	s.Enter(c)
	return c
}

func (s *stage) send(c *room.Client, message proto.Message) {
	op, _ := wire.ClientOp(message)
	s.Receive(c, room.Message{Op: op, Data: wire.Protobuf.Marshal(message)})
}

func (s *stage) buy(c *room.Client) { s.send(c, &wire.Command{Name: new("Buy")}) }

func (s *stage) pass() {
	s.now += 100 * time.Millisecond
	s.SetTime(s.now)
	s.Tick()
}

// tick gives the exchange that follows a pass of the loop.
func (s *stage) tick() *worker.Exchange {
	s.pass()
	return s.next()
}

func (s *stage) next() *worker.Exchange {
	s.Helper()
	if !s.remote.IsDue() {
		s.Fatal("no exchange is due")
	}
	e, _ := s.remote.Next()
	return e
}

func (s *stage) hear(answers ...*worker.Answer) { s.take(&worker.Result{Answers: answers}) }

func (s *stage) take(result *worker.Result) {
	s.Hear(result)
	for _, sent := range s.Drain().Messages {
		if message, _ := sent.Decode(); sent.Op == wire.OpReply {
			s.replies = append(s.replies, message.(*wire.Reply))
		}
	}
}

func (s *stage) shopper(id wire.EntityID) (state generated.Shopper) {
	if err := state.Decode(s.Rules().Match().World.Fields(id)); err != nil {
		s.Fatal(err)
	}
	return state
}

func gives(id uint32, apples int32, more ...*worker.Effect) *worker.Answer {
	state := &worker.Effect{Op: worker.Op_OP_STATE, Entity: id, Data: (&generated.Shopper{Apples: apples}).Append(nil)}
	return &worker.Answer{Effects: append([]*worker.Effect{state}, more...)}
}

func TestCallsAfterAnEffectThatFailsAreSentAgain(t *testing.T) {
	s := newStage(t)
	ann := s.join("ann")
	s.buy(ann)
	s.buy(ann)
	s.tick()
	s.hear(gives(1, 1, &worker.Effect{Op: worker.Op_OP_REMOVE, Entity: 99}), gives(1, 2))
	if e := s.next(); e.Setup == nil || len(e.Calls) != 1 || s.shopper(1).Apples != 0 || s.View().Report().Tick != 0 {
		t.Fatalf("the world is at tick %d with %d apples, and the worker gets %v", s.View().Report().Tick, s.shopper(1).Apples, e)
	}
	s.hear(gives(1, 1))
	if len(s.replies) != 2 || s.replies[0].Error == "" || s.replies[1].Error != "" || s.shopper(1).Apples != 1 || s.View().Report().Tick != 1 {
		t.Errorf("the replies are %v, with %d apples", s.replies, s.shopper(1).Apples)
	}
}

func TestAnExchangeHoldsOnlyWhatTheWorkerDoesNotKnow(t *testing.T) {
	s := newStage(t, worker.Hook_HOOK_TICK)
	s.join("ann")
	s.tick()
	s.hear(gives(1, 5))
	if e := s.tick(); e.Setup != nil || len(e.Seats)+len(e.Entities)+len(e.Moved) > 0 {
		t.Errorf("the worker gets %v", e)
	}
}

func TestWhatAPlayerWritesMeanwhileIsKept(t *testing.T) {
	s := newStage(t, worker.Hook_HOOK_TICK)
	ann := s.join("ann")
	s.tick()
	s.send(ann, &wire.SetState{State: (&generated.Shopper{Hat: "straw"}).Append(nil)})
	s.hear(gives(1, 5))
	if got := s.shopper(1); got.Hat != "straw" || got.Apples != 5 || len(s.tick().Entities) != 1 {
		t.Errorf("the shopper is %+v", got)
	}
}

func TestNothingIsTradedWithAPlayerWhoWasRemovedMeanwhile(t *testing.T) {
	s := newStage(t)
	s.join("ann")
	s.buy(s.join("bob"))
	s.tick()
	s.Ban("bob")
	s.hear(gives(1, 5))
	s.next()
	if s.hear(gives(1, 5)); s.shopper(1).Apples != 0 || s.remote.IsAwaited() {
		t.Errorf("ann has %d apples", s.shopper(1).Apples)
	}
}

func TestOnlyACallThatLosesTwoWorkersFails(t *testing.T) {
	s := newStage(t, worker.Hook_HOOK_TICK)
	ann := s.join("ann")
	s.buy(ann)
	s.buy(ann)
	s.tick()
	if s.remote.Lose() != nil || len(s.next().Calls) != 1 {
		t.Fatal("after the first loss, the calls do not go one by one")
	}
	s.hear(gives(1, 1))
	s.next()
	s.take(s.remote.Lose())
	s.next()
	s.hear(new(worker.Answer))
	if len(s.replies) != 2 || s.replies[0].Error != "" || s.replies[1].Error == "" || s.View().Ended() || s.remote.IsAwaited() {
		t.Errorf("the replies are %v", s.replies)
	}
	s.buy(ann)
	if calls := s.tick().Calls; calls[0].Hook != worker.Hook_HOOK_UNSPECIFIED {
		t.Errorf("the worker is given the command again: %v", calls)
	}
}

func TestATimerThatIsCancelledInItsOwnTickDoesNothing(t *testing.T) {
	s := newStage(t)
	ann := s.join("ann")
	s.buy(ann)
	s.tick()
	s.hear(gives(1, 0, &worker.Effect{Op: worker.Op_OP_TIMER, Other: 1, N: 1, Name: "gift"}))
	s.buy(ann)
	s.tick()
	s.hear(gives(1, 0, &worker.Effect{Op: worker.Op_OP_CANCEL, Other: 1}), gives(1, 9))
	if s.shopper(1).Apples != 0 || s.remote.IsAwaited() {
		t.Errorf("ann has %d apples", s.shopper(1).Apples)
	}
}

func TestAVersionTakesOverOnlyWhatItCanRead(t *testing.T) {
	s := newStage(t, worker.Hook_HOOK_TICK)
	s.join("ann")
	s.tick()
	s.hear(gives(1, 5))
	replace := func(fields string) error {
		next, err := compile.File("game.proto", []byte(`syntax = "proto3"; import "douki/game.proto"; message Shopper { option (douki.kind) = 0; `+fields+` }`))
		if err != nil {
			t.Fatal(err)
		}
		return s.remote.Replace(program{schema: next, hooks: []worker.Hook{worker.Hook_HOOK_TICK, worker.Hook_HOOK_TOUCHED}})
	}
	if err := replace(`option (douki.radius) = 9; int32 apples = 1 [(douki.seen_by) = SERVER];`); err != nil {
		t.Fatal(err)
	}
	if shown, _ := s.Rules().Match().World.Entity(1); len(shown.State) > 0 || s.shopper(1).Apples != 5 || s.tick().Entities[0].Radius != 9 {
		t.Errorf("everyone sees %v of %+v", shown.State, s.shopper(1))
	}
	s.hear(new(worker.Answer))
	if err := replace(`int32 apples = 1; int32 pears = 2;`); err == nil || !strings.Contains(err.Error(), "Shopper.hat") {
		t.Errorf("the number of a field that was dropped is used again: %v", err)
	}
}

func TestAStartThatFailsOnTrialIsLeftToTheLastRules(t *testing.T) {
	for _, onTrial := range []bool{true, false} {
		s := newStage(t, worker.Hook_HOOK_START, worker.Hook_HOOK_JOINED)
		s.remote.SetTrial(onTrial)
		s.join("ann")
		s.tick()
		s.hear(&worker.Answer{Error: new("a slip")}, gives(1, 9))
		if misstep := s.remote.TakeMisstep(); s.View().Ended() == onTrial || (misstep != nil) != onTrial || s.shopper(1).Apples != 0 {
			t.Fatalf("with trial %t, the misstep is %v, and ann has %d apples", onTrial, misstep, s.shopper(1).Apples)
		}
		if !onTrial {
			continue
		}
		if e := s.next(); e.Setup == nil || len(e.Calls) != 2 || e.Calls[0].Hook != worker.Hook_HOOK_START {
			t.Fatalf("the worker gets %v", e)
		}
		if s.hear(new(worker.Answer), gives(1, 1)); !s.remote.HasStarted() || s.shopper(1).Apples != 1 || s.remote.IsAwaited() {
			t.Errorf("ann has %d apples", s.shopper(1).Apples)
		}
	}
}

func TestRulesHearThatTheirMatchWillBeRolledBack(t *testing.T) {
	s := newStage(t, worker.Hook_HOOK_STOPPED)
	s.join("ann")
	s.Rules().Stop(game.Stop{Reason: wire.EndError, Resumable: true, RolledBack: true})
	if told := string(s.next().Calls[0].Data); told != `{"reason":"error","resumable":true,"rolled_back":true}` {
		t.Errorf("the worker is told %s", told)
	}
}

func FuzzResult(f *testing.F) {
	for op := range worker.Op_name {
		effect := &worker.Effect{Op: worker.Op(op), Entity: 1, Other: 1, Slot: 1, N: 1, Name: "Sale", Data: []byte("{}")}
		seed, _ := proto.Marshal(&worker.Result{Answers: []*worker.Answer{{Effects: []*worker.Effect{effect}}, gives(1, 1)}})
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result := new(worker.Result)
		if proto.Unmarshal(data, result) != nil {
			return
		}
		s := newStage(t, worker.Hook_HOOK_TICK, worker.Hook_HOOK_LEFT)
		s.buy(s.join("ann"))
		s.tick()
		s.take(result)
		if s.Tick(); s.remote.IsDue() {
			s.next()
		}
	})
}
