package client

import (
	"errors"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func commandAt(seq, answered uint32, data string) *wire.Command {
	return &wire.Command{Data: []byte(data), Seq: &seq, Answered: &answered}
}

// give sends a command from a goroutine, and gives its reply or its error's code.
func give(t *testing.T, m *Match, data string) <-chan string {
	outcome := make(chan string, 1)
	go func() {
		reply, err := m.Command(t.Context(), []byte(data))
		if failure, ok := errors.AsType[*CommandError](err); ok {
			reply = []byte(failure.Code)
		}
		outcome <- string(reply)
	}()
	return outcome
}

func TestACommandIsSentUntilItIsAnswered(t *testing.T) {
	f := newFake(t)
	f.welcome.LastCommand = new(uint32)
	m, first := f.started(f.client(), JoinOptions{})
	outcome := give(t, m, "dig")
	first.expect(commandAt(1, 0, "dig"))
	first.expect(commandAt(1, 0, "dig")) // Nakama may have dropped it.
	m.Drop()
	second := f.nextJoin().admit()
	second.expect(commandAt(1, 0, "dig"))
	second.send(wire.OpReply, &wire.Reply{Seq: new(uint32(1)), Data: []byte("gold")})
	if got := <-outcome; got != "gold" || second.join.Metadata["commands"] != first.join.Metadata["commands"] {
		t.Errorf("got %q, with the metadata %v and then %v", got, first.join.Metadata, second.join.Metadata)
	}

	m.Drop() // And the match comes back without that command.
	third := f.nextJoin().admit()
	if undone, err := Await[Undone](t.Context(), m); err != nil || undone.Count != 1 {
		t.Errorf("got %v, %v", undone, err)
	}
	outcome = give(t, m, "sell")
	third.expect(commandAt(2, 1, "sell"))
	m.Close()
	if open, late := <-outcome, <-give(t, m, "late"); open != Unknown || late != NotRun {
		t.Errorf("after Close, the open command is %s and a new one %s", open, late)
	}
}

func TestOpenCommandsAreToldWhetherTheyCanHaveRun(t *testing.T) {
	now := time.Now()
	for want, interrupt := range map[[2]string]func(*commands){
		{Unknown, NotRun}:  func(c *commands) { c.observe(&wire.Travel{LastCommand: new(uint32(1))}) },
		{NotRun, NotRun}:   func(c *commands) { c.observe(&wire.Travel{LastCommand: new(uint32)}) },
		{Unknown, Unknown}: func(c *commands) { c.welcomed(&wire.Welcome{LastCommand: new(uint32)}, now.Add(wire.CommandMemory)) },
	} {
		c := new(commands)
		first, second := c.add(new(wire.Command)), c.add(new(wire.Command))
		c.due(now)
		interrupt(c)
		if got := [2]string{(<-first).GetCode(), (<-second).GetCode()}; got != want || c.answered() != 2 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAMatchThatHasForgottenOldCommandsHasNotUndoneThem(t *testing.T) {
	c, now := new(commands), time.Now()
	c.add(new(wire.Command))
	c.take(&wire.Reply{Seq: new(uint32(1))}, now)
	if undone := c.welcomed(&wire.Welcome{LastCommand: new(uint32)}, now.Add(time.Hour)); undone != 0 {
		t.Errorf("%d are undone", undone)
	}
}
