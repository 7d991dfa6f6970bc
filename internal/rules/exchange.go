package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/douki/douki/game"
	"github.com/douki/douki/wire/worker"
)

// errLapsed is for a call that no longer stood when its answer came.
var errLapsed = fmt.Errorf("%w", ErrGone)

// IsFlying reports whether a worker has an exchange to answer.
func (r *Remote) IsFlying() bool { return r.flying }

// IsDue reports whether there is an exchange to send.
func (r *Remote) IsDue() bool { return len(r.open) > 0 && !r.flying }

// Next gives the exchange to send, but for its Match and Seed. It lasts until the next call. One that is alone must go in a message of its own.
func (r *Remote) Next() (_ *worker.Exchange, alone bool) {
	r.flying, r.sent = true, len(r.open)
	if alone = r.sent > 0 && r.open[0].suspect; alone {
		r.sent = 1
	}
	e := r.mirror.exchange(r.open[:r.sent])
	for i, p := range r.open[:r.sent] {
		if r.stuck.bars(p) { // It keeps its place, since replies go in order.
			e.Calls[i] = new(worker.Call)
		}
	}
	e.NextTimer = r.timers.lastID + 1
	if r.runner.stopped {
		r.open = nil
	}
	return e, alone
}

// Stepped follows the world's step for which Hear has asked.
func (r *Remote) Stepped() { r.mirror.collect() }

// Reset says that the next exchange goes to a worker which knows nothing of the match.
func (r *Remote) Reset() {
	r.flying = false
	r.mirror.reset()
}

// Lose is Reset for a worker that was lost while it was answering. If that is not the first time for a call, it gives
// the Result in which that call fails.
func (r *Remote) Lose() *worker.Result {
	if r.flying && r.sent == 1 && len(r.open) > 0 && r.open[0].suspect {
		// On a worker that several nodes share, the culprit may be another's. So one such tick does not yet stop its match.
		isStuck := r.open[0].Hook != Tick || r.health.failedTicks > 0
		return &worker.Result{Dropped: true, Answers: []*worker.Answer{{Error: new("two workers were lost while they ran it"), Stuck: isStuck}}}
	}
	for i := 0; r.flying && i < min(r.sent, len(r.open)); i++ {
		r.open[i].suspect = true
	}
	r.Reset()
	return nil
}

// Hear takes the answers to the last exchange, and carries them out in order. It reports whether the world's step is now due.
func (r *Remote) Hear(result *worker.Result) (steps bool) {
	if !r.flying {
		return false
	}
	r.flying = false
	answers := result.Answers
	if len(answers) > r.sent || len(answers) < r.sent && !result.Dropped {
		r.health.fail("a worker has given %d answers to %d calls", len(answers), r.sent)
		return false
	}
	isTrue := r.mirror.holds()
	for i := 0; isTrue && i < len(answers) && r.runner.running; i++ {
		p := r.open[0]
		r.open = r.open[1:]
		isTrue = r.settle(p, answers[i]) && !r.starting // Nothing counts before a Start that has succeeded.
	}
	if result.WantsViews {
		r.SendViews()
	}
	if !isTrue || result.Dropped {
		r.mirror.reset()
	}
	for !r.runner.running && len(r.open)+len(r.unsent) > 0 {
		r.Flush()
		p := r.open[0]
		if r.open = r.open[1:]; p.then != nil {
			p.then(Answer{Err: errEnded})
		}
	}
	steps = r.awaited && len(r.open) == 0
	r.awaited = r.awaited && !steps
	return steps
}

// settle carries out one answer. It reports false if the worker has taken effects for done that are not.
func (r *Remote) settle(p *pending, from *worker.Answer) (isTrue bool) {
	a := Answer{Allows: from.Allows, Reply: from.Reply}
	switch isTrue = true; {
	case r.stuck.bars(p):
		a, isTrue = Answer{Err: errors.New("it did not return before, so this user may no longer give it")}, len(from.Effects) == 0
	case from.Refusal != nil:
		a = Answer{Err: game.Refusal(*from.Refusal)}
	case from.Stuck:
		a = Answer{Err: fmt.Errorf("%w: %s", errStuck, from.GetError())}
		r.stuck.note(p)
	case from.Error != nil:
		a = Answer{Err: errors.New(*from.Error)}
	case !r.stands(p):
		a, isTrue = Answer{Err: errLapsed}, false
	default:
		if err := r.effects.carryOut(from.Effects); err != nil {
			a, isTrue = Answer{Err: err}, false
		}
	}
	r.timers.cancel(p.timer)
	// The error of a declared command is logged with its user. That of any other call that a player sees must reveal nothing.
	if _, refused := errors.AsType[game.Refusal](a.Err); a.Err != nil && !refused && !errors.Is(a.Err, errLapsed) && (p.Hook != Command || p.Name == "") {
		if r.health.fault("%s failed: %v", strings.TrimSpace(fmt.Sprint(p.hook, " ", p.Name)), a.Err); p.Hook == Command {
			a.Err = errors.New("the command failed; the server's log has the cause")
		}
	}
	if p.then != nil {
		p.then(a)
	}
	return isTrue
}

// stands is false for a timer that has been cancelled since it fell due, and for what a player without a seat was to get or give.
func (r *Remote) stands(p *pending) bool {
	if p.timer != 0 {
		return r.timers.has(p.timer)
	}
	_, seated := r.runner.match.Seats[p.Player.Slot]
	return seated || p.Player.Slot == 0 || Of(Joined, Left, Sight).Has(p.Hook)
}
