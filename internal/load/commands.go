package load

import (
	"crypto/rand"
	"fmt"
	random "math/rand/v2"
	"time"

	"github.com/douki/douki/wire"
)

// commander numbers a bot's commands, as Douki's clients do.
type commander struct {
	seq, answered uint32
	sentAt        []time.Duration // Of those that no World has shown.
	replied       int             // How many of those have their reply.
}

func newToken() string { return rand.Text() }

// command sends at random, so that the bots of a match do not all send at once.
func (b *bot) command() {
	plan, c := &b.crowd.plan, &b.orders
	if plan.Command == "" || b.world.walker == nil || random.N(plan.CommandTicks) != 0 {
		return
	}
	c.seq, c.sentAt = c.seq+1, append(c.sentAt, b.crowd.now())
	b.sent++
	b.send(wire.OpCommand, &wire.Command{Name: &plan.Command, Seq: &c.seq, Answered: &c.answered})
}

func (b *bot) takeReplyToCommand(reply *wire.Reply) error {
	c := &b.orders
	if reply.Error != "" || reply.GetSeq() != c.answered+1 {
		return fmt.Errorf("the reply to command %d is %v", c.answered+1, reply)
	}
	c.answered, c.replied = c.answered+1, c.replied+1
	b.returned++
	return nil
}

func (b *bot) showCommands(t *tally) {
	c := &b.orders
	for _, sentAt := range c.sentAt[:c.replied] {
		t.latency.add(b.crowd.now() - sentAt)
	}
	c.sentAt, c.replied = c.sentAt[c.replied:], 0
}
