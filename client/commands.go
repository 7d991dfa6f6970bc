package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// resendAfter is how long a command waits for its reply before it goes again, since Nakama can drop a message in silence.
const resendAfter = time.Second

// The values of CommandError.Code that the client gives itself. The server's are in package wire.
const (
	// NotRun is for a command that the match never took, and now never will.
	NotRun = "not_run"
	// Unknown is for one that may have run: the match closed or the player travelled, and no reply came.
	Unknown = "unknown"
)

// CommandError is why a command has no reply. It has changed nothing, unless Code is wire.ReplyLost or Unknown.
type CommandError struct {
	Code string
	// Message is the rules' own text if Code is wire.Refused.
	Message string
}

// Error gives the code and then the message.
func (e *CommandError) Error() string { return e.Code + ": " + e.Message }

// Undone says that the match was resumed from a save that lacks the last Count of this player's answered commands.
// They do not run again.
type Undone struct{ Count int }

// Call sends a command of game.proto, and waits for its reply as [Match.Command] does.
func Call[Request, Reply declared.Message](ctx context.Context, m *Match, command declared.Command[Request, Reply], request Request) (reply Reply, _ error) {
	data, err := m.call(ctx, &wire.Command{Name: &command.Name, Data: request.Append(nil)})
	if err != nil {
		return reply, err
	}
	reply = command.NewReply()
	return reply, reply.Decode(data)
}

// Command sends the game's own bytes to its rules, and waits for their reply. Commands run once each and in order,
// whatever happens to the connection; otherwise the error is a [*CommandError]. If ctx ends first, the command still runs.
//
// The reply comes behind earlier events, so some goroutine must go on taking those.
func (m *Match) Command(ctx context.Context, data []byte) ([]byte, error) {
	return m.call(ctx, &wire.Command{Data: bytes.Clone(data)})
}

func (m *Match) call(ctx context.Context, command *wire.Command) ([]byte, error) {
	switch {
	case m.client == nil || m.Welcome().GetSlot() == 0:
		return nil, &CommandError{wire.NotAllowed, "only a player gives commands"}
	case len(command.Data) > wire.MaxCommandBytes:
		return nil, &CommandError{wire.TooLarge, fmt.Sprintf("%d bytes; a command holds at most %d", len(command.Data), wire.MaxCommandBytes)}
	}
	outcome := m.commands.add(command)
	m.merger.flush(m) // It is judged from where the player stands.
	m.sendCommands()
	select {
	case reply := <-outcome:
		if reply.Code != nil {
			return nil, &CommandError{*reply.Code, reply.Error}
		}
		return reply.Data, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Decode reads an event of game.proto, and reports whether it is of that type.
func Decode(event *wire.Event, into declared.Message) bool {
	return event.GetName() == into.Declaration().Name && into.Decode(event.Data) == nil
}

// takeReply reports whether an event is the reply to a numbered command, which goes to its caller alone.
func (m *Match) takeReply(event Event) bool {
	m.commands.observe(event)
	reply, ok := event.(*wire.Reply)
	if !ok || reply.Seq == nil {
		return false
	}
	if more := m.commands.take(reply, time.Now()); more {
		m.sendCommands()
	}
	return true
}

// sendCommands sends those that are due, in order.
func (m *Match) sendCommands() {
	m.commands.sending.Lock()
	defer m.commands.sending.Unlock()
	if conn := m.conn.Load(); conn != nil {
		for _, command := range m.commands.due(time.Now()) {
			_ = conn.send(wire.OpCommand, m.options.Encoding.Marshal(command)) // It stays open.
		}
	}
}

// commands numbers a player's commands, and holds each until it is answered. It does no I/O.
// Its times go by the wall clock, which runs on while a device sleeps.
type commands struct {
	sending sync.Mutex

	mu   sync.Mutex
	name string
	// last is the last seq that was given out.
	last uint32
	open []*openCommand // In order.
	// Those up to settled can no longer be undone, or have been. repliedAt is when the last reply came.
	settled   uint32
	repliedAt time.Time
	// barred is why no command can be sent, or "".
	barred string
}

type openCommand struct {
	*wire.Command
	outcome chan *wire.Reply
	// Both are zero until it is sent, and sentAt is again on each new connection.
	firstSentAt, sentAt time.Time
}

func (c *openCommand) fail(code, why string) { c.outcome <- &wire.Reply{Code: &code, Error: why} }

func (c *commands) add(command *wire.Command) <-chan *wire.Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := &openCommand{Command: command, outcome: make(chan *wire.Reply, 1)}
	if c.barred != "" {
		open.fail(NotRun, c.barred)
	} else {
		c.last++
		command.Seq, c.open = new(c.last), append(c.open, open)
	}
	return open.outcome
}

// answered is the seq up to which every command has its outcome.
func (c *commands) answered() uint32 {
	if len(c.open) == 0 {
		return c.last
	}
	return c.open[0].GetSeq() - 1
}

func (c *commands) due(now time.Time) (due []*wire.Command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.answered()
	for _, open := range c.open {
		if open.GetSeq()-answered <= wire.MaxOpenCommands && now.Sub(open.sentAt) >= resendAfter {
			open.firstSentAt, open.sentAt = cmp.Or(open.firstSentAt, now.Round(0)), now
			due = append(due, &wire.Command{Name: open.Name, Data: open.Data, Seq: open.Seq, Answered: &answered})
		}
	}
	return due
}

// take hands a reply to its caller, and reports whether other commands are open.
func (c *commands) take(reply *wire.Reply, now time.Time) (more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settleOld(now)
	if i := slices.IndexFunc(c.open, func(open *openCommand) bool { return open.GetSeq() == reply.GetSeq() }); i >= 0 {
		c.open[i].outcome <- reply
		c.open, c.repliedAt = slices.Delete(c.open, i, i+1), now.Round(0)
	}
	return len(c.open) > 0
}

// settleOld tells a match that has forgotten old commands from one that has lost them.
func (c *commands) settleOld(now time.Time) {
	if now.Sub(c.repliedAt) >= wire.CommandMemory {
		c.settled = c.answered()
	}
}

// token is that under which the match remembers the commands, across connections.
func (c *commands) token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.name = cmp.Or(c.name, rand.Text())
	return c.name
}

// welcomed has every open command sent again, and counts the answered ones that the match no longer has.
func (c *commands) welcomed(welcome *wire.Welcome, now time.Time) (undone int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.barred = ""; welcome.LastCommand == nil {
		c.barred = "this server does not number commands"
		c.abandon(c.last, c.barred)
	}
	isOld := func(open *openCommand) bool {
		return !open.firstSentAt.IsZero() && now.Sub(open.firstSentAt) >= wire.CommandMemory
	}
	if slices.ContainsFunc(c.open, isOld) {
		c.abandon(c.last, "the match was out of reach for too long")
	}
	for _, open := range c.open {
		open.sentAt = time.Time{}
	}
	c.settleOld(now)
	if known := max(welcome.GetLastCommand(), c.settled); known < c.answered() {
		c.settled, undone = c.answered(), int(c.answered()-known)
	}
	return undone
}

// observe settles the open commands that an event leaves no hope for.
func (c *commands) observe(event Event) {
	if travel, ok := event.(*wire.Travel); ok {
		c.end(*cmp.Or(travel.LastCommand, new(uint32(math.MaxUint32))), "the player has left the zone", "")
	}
}

// end fails every open command. Those up to taken may have run.
func (c *commands) end(taken uint32, why, barred string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandon(taken, why)
	c.barred = barred
}

func (c *commands) abandon(taken uint32, why string) {
	for _, open := range c.open {
		if !open.firstSentAt.IsZero() && open.GetSeq() <= taken {
			open.fail(Unknown, why)
		} else {
			open.fail(NotRun, why)
		}
	}
	c.settled, c.open = c.last, nil
}
