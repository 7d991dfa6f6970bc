// Package commands takes players' commands to a game's rules, and their replies back. It decodes a declared command,
// holds it to its cooldown, and runs each numbered one once and in order, also across reconnects and resumes.
package commands

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/wire"
)

// maxReplyBytes fits a frame of 64 KB in any encoding.
const maxReplyBytes = 32 << 10

const failedText = "the command failed; the server's log has the cause"

// faultRate keeps a player who can make a command fail from filling the log.
var faultRate = limit.Rate{Burst: 10, Interval: time.Second}

// Charge takes the bytes of a command from its sender's rate.
type Charge func(c *clients.Client, bytes int, now time.Duration) *wire.Refusal

// Desk is one match's.
type Desk struct {
	Holds Holds

	clients *clients.Set
	rules   *rules.Runner
	charge  Charge

	callers map[string]*caller // By user id.
	sweepAt time.Duration
	faults  []string
	logged  limit.Bucket
}

// New makes one that has heard of nobody.
func New(set *clients.Set, runner *rules.Runner, charge Charge) *Desk {
	d := &Desk{clients: set, rules: runner, charge: charge, callers: map[string]*caller{}}
	if d.Holds.desk = d; runner.Exist() {
		runner.Match().SaveFirst = func() { d.Holds.wanted = true }
		runner.Commands().Enlist(&d.Holds)
	}
	return d
}

// order is a command on its way through.
type order struct {
	*wire.Command
	from   *clients.Client
	stream *stream // Nil unless it is numbered.
	// declared is nil for plain bytes.
	declared    *schema.Command
	asksForSave bool
}

// Take handles a Command. barred, if not nil, is why its sender may give none now. A numbered command gets a Reply
// once the match has started, since its sender waits for one. Any other gets a refusal if it does not reach the rules.
func (d *Desk) Take(c *clients.Client, m clients.Message, barred *wire.Refusal, hasStarted bool, now time.Duration) *wire.Refusal {
	o := order{Command: new(wire.Command), from: c}
	if refusal := c.Decode(m, o.Command); refusal != nil {
		return cmp.Or(barred, refusal)
	}
	if d.Holds.byUser[c.UserID] >= maxHeld {
		return wire.Refuse(wire.RateLimited, "too many replies wait for the database")
	}
	if o.Seq != nil {
		if c.Terms.Commands == "" || !c.IsPlayer() {
			return cmp.Or(barred, wire.Refuse(wire.NotAllowed, "a command has a seq only from a player who joined with commands"))
		}
		if !hasStarted {
			return nil // Its sender sends it again.
		}
		o.stream = d.callerOf(c.UserID).streamOf(c.Terms.Commands, now)
		if isNext, repeat := o.stream.take(o.GetSeq(), o.GetAnswered()); !isNext {
			if repeat != nil {
				d.Holds.send(c, repeat, false)
			}
			return nil
		}
	}
	refusal := barred
	if refusal == nil {
		refusal = d.run(&o, m, now)
	}
	if refusal == nil || o.stream == nil {
		return refusal
	}
	d.reply(&o, &wire.Reply{Code: &refusal.Code, Error: rules.ForPlayer(refusal.Message)})
	return nil
}

func (d *Desk) run(o *order, m clients.Message, now time.Duration) *wire.Refusal {
	if refusal := d.decode(o, m); refusal != nil {
		return refusal
	}
	if len(o.Data) > wire.MaxCommandBytes {
		return wire.Refuse(wire.TooLarge, "%d bytes; a command holds at most %d", len(o.Data), wire.MaxCommandBytes)
	}
	if wait := d.callers[o.from.UserID].waitFor(o.GetName(), now); wait > 0 {
		d.reply(o, failure(wire.CoolingDown, "%s is cooling down for %d ms more", o.GetName(), (wait+time.Millisecond-1)/time.Millisecond))
		return nil
	}
	if refusal := cmp.Or(d.rules.Commands().Check(o.from.Slot, o.GetName()), d.charge(o.from, len(o.Data), now)); refusal != nil {
		return refusal
	}
	// It starts at once, so that remote rules are not asked twice before they answer.
	cools := o.declared != nil && o.declared.Cooldown > 0
	if cools {
		d.callerOf(o.from.UserID).readyAt[o.GetName()] = now + o.declared.Cooldown
	}
	returned := false
	defer func() {
		// Plain rules have panicked. Without a reply, the client would bring the zone down again after each resume.
		if !returned && o.stream != nil {
			d.reply(o, failure(wire.Failed, failedText))
		}
	}()
	d.rules.Commands().Run(o.from.Slot, o.GetName(), o.Data, func(data []byte, err error) {
		if cools && err != nil {
			delete(d.callerOf(o.from.UserID).readyAt, o.GetName())
		}
		o.asksForSave, d.Holds.wanted = d.Holds.wanted, false
		d.reply(o, d.replyOf(o, data, err, now))
	})
	returned = true
	return nil
}

func failure(code, format string, args ...any) *wire.Reply {
	return &wire.Reply{Code: &code, Error: rules.ForPlayer(fmt.Sprintf(format, args...))}
}

func (d *Desk) replyOf(o *order, data []byte, err error, now time.Duration) *wire.Reply {
	refusal, isRefusal := errors.AsType[game.Refusal](err)
	switch {
	case err != nil && o.declared == nil:
		return failure(wire.Refused, "%v", err)
	case isRefusal:
		return failure(wire.Refused, "%s", string(refusal))
	case err != nil:
		if d.logged.Take(faultRate, now) {
			d.faults = append(d.faults, fmt.Sprintf("the command %s of user %s failed: %v", o.GetName(), o.from.UserID, err))
		}
		return failure(wire.Failed, failedText)
	case o.declared != nil:
		if data, err = o.declared.Reply.AppendView(nil, data, schema.Owner); err != nil {
			return failure(wire.ReplyLost, "the command ran, and its reply cannot be sent: %v", err)
		}
	}
	if len(data) > maxReplyBytes {
		return failure(wire.ReplyLost, "the rules' reply has %d bytes; at most %d fit", len(data), maxReplyBytes)
	}
	return &wire.Reply{Data: data}
}

func (d *Desk) reply(o *order, reply *wire.Reply) {
	reply.Id, reply.Seq, reply.Name = o.Id, o.Seq, nil
	if o.declared != nil {
		reply.Name = o.Name
	}
	if o.stream != nil {
		o.stream.keep(reply)
	}
	d.Holds.send(o.from, reply, o.asksForSave)
}

// DrainFaults gives the errors of commands, for the log.
func (d *Desk) DrainFaults() (faults []string) {
	faults, d.faults = d.faults, nil
	return faults
}
