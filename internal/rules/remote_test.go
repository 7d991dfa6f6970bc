package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

// decide is a whole game, as a worker would have it: calls go in, and it never touches the match.
func decide(c rules.Call) (a rules.Answer) {
	do := func(effect rules.Effect) { a.Effects = append(a.Effects, effect) }
	say := func(format string, args ...any) {
		do(func(m *game.Match) { _ = m.World.Broadcast(fmt.Appendf(nil, format, args...)) })
	}
	switch a.Allows = string(c.Data) != "rude" && string(c.Shot.Data) != "blank"; c.Hook {
	case rules.Start:
		do(func(m *game.Match) { _, _ = m.World.Spawn(1, game.Point{X: 50}, nil) })
	case rules.Joined, rules.Left:
		say("%v %s", c.Hook, c.Player.Username)
	case rules.AllowEvent:
		say("heard %s", c.Data)
	case rules.AllowShot:
		if a.Allows {
			do(func(m *game.Match) { _ = m.World.Remove(c.Shot.Victim.ID) })
		}
	case rules.Command:
		if a.Reply = append([]byte("did "), c.Data...); string(c.Data) == "win" {
			do(func(m *game.Match) { m.End([]byte(c.Player.Username)) })
		}
	}
	return a
}

// inGo is the same game as rules in Go.
type inGo struct{}

func now(m *game.Match, c rules.Call) rules.Answer {
	a := decide(c)
	for _, effect := range a.Effects {
		effect(m)
	}
	return a
}

func (inGo) Start(m *game.Match)                 { now(m, rules.Call{Hook: rules.Start}) }
func (inGo) Joined(m *game.Match, p game.Player) { now(m, rules.Call{Hook: rules.Joined, Player: p}) }
func (inGo) Left(m *game.Match, p game.Player)   { now(m, rules.Call{Hook: rules.Left, Player: p}) }

func (inGo) AllowEvent(m *game.Match, _ game.Entity, data []byte) bool {
	return now(m, rules.Call{Hook: rules.AllowEvent, Data: data}).Allows
}

func (inGo) AllowState(m *game.Match, _ game.Entity, data []byte) bool {
	return now(m, rules.Call{Hook: rules.AllowState, Data: data}).Allows
}

func (inGo) AllowShot(m *game.Match, shot game.Shot) bool {
	return now(m, rules.Call{Hook: rules.AllowShot, Shot: shot}).Allows
}

func (inGo) Command(m *game.Match, p game.Player, data []byte) ([]byte, error) {
	return now(m, rules.Call{Hook: rules.Command, Player: p, Data: data}).Reply, nil
}

var remoteHooks = rules.Of(rules.Start, rules.Joined, rules.Left, rules.AllowEvent, rules.AllowState, rules.AllowShot, rules.Command)

// stage is a room whose remote rules answer so many passes late.
type stage struct {
	*testing.T
	room      *room.Room
	lateness  int
	passes    int
	open      []rules.Exchange
	unpackers map[any]*wire.Unpacker
	heard     []string // By everyone, in order.
}

func newStage(t *testing.T, host room.Host, lateness int) *stage {
	c, err := parser.BuiltinPresets().Parse([]byte(`{"lockstep": null, "world": {"hits": "attacker", "spawns": [[0, 0]]}}`))
	if err != nil {
		t.Fatal(err)
	}
	return &stage{T: t, room: room.New(room.Identity{Config: c, Secret: make([]byte, 32)}, host), lateness: lateness, unpackers: map[any]*wire.Unpacker{}}
}

func (s *stage) join(name string) *room.Client {
	c, refusal := s.room.Admit(name, name, nil)
	if refusal != nil {
		s.Fatal(refusal)
	}
	c.Socket, s.unpackers[name] = name, new(wire.Unpacker)
	s.room.Enter(c)
	return c
}

func (s *stage) send(c *room.Client, message proto.Message) {
	op, _ := wire.ClientOp(message)
	s.room.Receive(c, room.Message{Op: op, Data: wire.Protobuf.Marshal(message)})
}

func (s *stage) drain() {
	out := s.room.Drain()
	s.open = append(s.open, out.Exchanges...)
	for _, m := range out.Messages {
		for _, to := range m.To {
			message, err := m.Decode()
			if world, ok := message.(*wire.World); ok { // Its entities come in the order in which they were made.
				err = world.Unpack(s.unpackers[to.Socket])
				slices.SortFunc(world.Entered, func(a, b *wire.Entity) int { return cmp.Compare(a.Id, b.Id) })
			}
			if err != nil {
				s.Fatal(err)
			}
			s.heard = append(s.heard, fmt.Sprintf("%s: %T %v", to.Socket, message, message))
		}
	}
}

func (s *stage) pass() {
	s.passes++
	s.room.SetTime(time.Duration(s.passes) * 100 * time.Millisecond)
	s.room.Tick()
	s.drain()
}

func (s *stage) tick() {
	if s.pass(); len(s.open) == 0 || s.room.View().Ended() {
		return
	}
	before := s.room.View().Report().Tick
	for range s.lateness {
		s.pass()
	}
	if len(s.open) != 1 || s.room.View().Report().Tick != before {
		s.Fatalf("%d exchanges are open, and the world has gone from tick %d to %d", len(s.open), before, s.room.View().Report().Tick)
	}
	var answers []rules.Answer
	for _, call := range s.open[0].Calls {
		answers = append(answers, decide(call))
	}
	s.open = nil
	if err := s.room.Hear(answers); err != nil {
		s.Fatal(err)
	}
	s.drain()
}

func (s *stage) play() []string {
	ann, bob := s.join("ann"), s.join("bob")
	s.tick()
	for _, data := range [][]byte{[]byte("hello"), []byte("rude"), make([]byte, 3000)} {
		s.send(ann, &wire.ClientEvent{Data: data})
		s.tick()
		s.send(bob, &wire.SetState{State: data})
		s.tick()
	}
	s.send(ann, &wire.Hit{Id: 1, Other: 2, Data: []byte("blank")})
	s.send(ann, &wire.Hit{Id: 2, Other: 2})
	s.send(bob, &wire.Command{Id: 1, Data: []byte("dig")})
	s.tick()
	s.room.Leave(bob)
	s.tick()
	s.send(ann, &wire.Command{Id: 1, Data: []byte("win")})
	s.tick()
	s.pass()
	if result, _ := s.room.View().Result(); string(result) != "ann" {
		s.Errorf("the result is %q", result)
	}
	return s.heard
}

func TestPlayersHearTheSameFromRulesThatAnswerLate(t *testing.T) {
	want := newStage(t, room.Host{Game: inGo{}}, 0).play()
	for _, lateness := range []int{0, 1, 7} {
		got := newStage(t, room.Host{RemoteHooks: remoteHooks}, lateness).play()
		for i := range min(len(got), len(want)) { // Each list has End as its last.
			if got[i] != want[i] {
				t.Fatalf("%d passes late, message %d is\n%s, want\n%s", lateness, i, got[i], want[i])
			}
		}
	}
}

func TestWhatComesWhileTheRulesAreAwaitedIsInTheNextExchange(t *testing.T) {
	s := newStage(t, room.Host{RemoteHooks: remoteHooks}, 0)
	ann := s.join("ann")
	s.pass()
	s.send(ann, &wire.Command{Id: 1, Data: []byte("dig")})
	if s.room.Hear(nil) == nil {
		t.Error("too few answers were taken")
	}
	if err := s.room.Hear(make([]rules.Answer, len(s.open[0].Calls))); err != nil {
		t.Fatal(err)
	}
	if s.pass(); len(s.open) != 2 || s.open[1].Tick != 2 || len(s.open[1].Calls) != 1 || string(s.open[1].Calls[0].Data) != "dig" {
		t.Errorf("the exchanges are %+v", s.open)
	}
}
