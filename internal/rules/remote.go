package rules

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/douki/douki/wire"
)

// RemoteHooks are those that rules in another process can have. The rest cannot wait for a tick, or have a way of their own.
var RemoteHooks = Of(Start, Joined, Left, Tick, Sight, Hit, Arrived, Unreachable, EnteredArea, LeftArea, Touched, Stopped, AllowFire, AllowShot, AllowEvent, AllowState, Command,
	Mailed, Charged, Refused, Returned, Expired)

// maxUnsentCalls is how many may wait for the next exchange before players' messages are refused.
const maxUnsentCalls = 4096

// Exchange is all that has happened since the last one, for rules in another process. The world takes the step of
// this tick once they have given an Answer for each Call.
type Exchange struct {
	Tick  uint32
	Calls []Call
}

// Remote is the calls that wait for such rules. For rules in Go it is nil, and nothing waits.
type Remote struct {
	runner *Runner

	unsent, sent batch
	outgoing     []Exchange
	awaited      bool

	// asked is set when a veto has put its question off, and given while its message is taken a second time.
	asked bool
	given *Answer
}

type batch struct {
	calls []Call
	thens []func(Answer) // One for each call. It may be nil.
}

func (r *Remote) add(c *Call, then func(Answer)) {
	r.unsent.calls, r.unsent.thens = append(r.unsent.calls, *c), append(r.unsent.thens, then)
}

func (r *Remote) send(tick uint32) {
	r.sent, r.unsent = r.unsent, batch{}
	r.outgoing = append(r.outgoing, Exchange{tick, r.sent.calls})
}

// Remote is nil unless the rules are in another process.
func (r *Runner) Remote() *Remote { return r.remote }

// IsAwaited reports whether an Exchange has yet to be answered.
func (r *Remote) IsAwaited() bool { return r != nil && r.awaited }

// IsSwamped reports whether so much waits for the rules that players should add no more.
func (r *Remote) IsSwamped() bool {
	return r != nil && len(r.unsent.calls) >= maxUnsentCalls
}

// Drain gives those to send. That which holds Stopped needs no answer.
func (r *Remote) Drain() (exchanges []Exchange) {
	if r != nil {
		exchanges, r.outgoing = r.outgoing, nil
	}
	return exchanges
}

// Hear takes the answers to the Exchange that is awaited, and carries them out in order.
func (r *Remote) Hear(answers []Answer) error {
	if !r.IsAwaited() {
		return errors.New("the rules have answered, and nothing was asked")
	}
	sent := r.sent
	if len(answers) != len(sent.calls) {
		return fmt.Errorf("the rules have given %d answers to %d calls", len(answers), len(sent.calls))
	}
	r.awaited = false
	for i, answer := range answers {
		if !r.runner.running {
			answer = Answer{Err: errEnded}
		}
		if then := sent.thens[i]; then != nil {
			then(answer)
		} else {
			r.apply(answer)
		}
	}
	return nil
}

func (r *Remote) apply(a Answer) {
	for _, effect := range a.Effects {
		effect(&r.runner.match)
	}
}

// veto is for a question that the world asks in the middle of a message, of which a no leaves no trace.
func (r *Runner) veto(c *Call) bool {
	switch remote := r.remote; {
	case !r.running:
		return false
	case remote == nil:
		return r.perform(c).Allows
	case remote.given == nil:
		c.Data = bytes.Clone(c.Data)
		remote.add(c, nil)
		remote.asked = true
		return false
	default:
		answer := *remote.given
		remote.given = nil
		remote.apply(answer)
		return answer.Allows
	}
}

// Vetoable takes a message that remote rules may veto. Its first time only finds the question. It is taken again once
// that has an answer, so that the world's own checks come before the rules' and the effects fall where those of Go do.
func (r *Remote) Vetoable(take func() *wire.Refusal, refuse func(*wire.Refusal)) {
	finish := func(refusal *wire.Refusal) {
		if refusal != nil {
			refuse(refusal)
		}
	}
	r.asked = false
	if refusal := take(); !r.asked {
		finish(refusal)
		return
	}
	r.unsent.thens[len(r.unsent.thens)-1] = func(answer Answer) {
		r.given = &answer
		finish(take())
		if r.given != nil { // The sender has gone, and what the rules did still stands.
			r.given = nil
			r.apply(answer)
		}
	}
}
