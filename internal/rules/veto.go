package rules

import (
	"bytes"

	"github.com/douki/douki/wire"
)

// question is where a message stands that remote rules may veto.
type question struct {
	// asked is set when a veto has put its question off, and given while its message is taken a second time.
	asked bool
	given *Answer
}

// veto is for a question that the world asks in the middle of a message, of which a no leaves no trace.
func (r *Runner) veto(c *Call) bool {
	switch remote := r.remote; {
	case !r.running:
		return false
	case remote == nil:
		return r.perform(c).Allows
	case remote.question.given == nil:
		c.Data = bytes.Clone(c.Data)
		remote.add(c, nil)
		remote.question.asked = true
		return false
	default:
		return remote.question.given.Allows
	}
}

// Vetoable takes a message that remote rules may veto. Its first time only finds the question. It is taken again once
// that has an answer, so that the world's own checks come before the rules'.
func (r *Remote) Vetoable(take func() *wire.Refusal, refuse func(*wire.Refusal)) {
	finish := func(refusal *wire.Refusal) {
		if refusal != nil {
			refuse(refusal)
		}
	}
	r.question.asked = false
	if refusal := take(); !r.question.asked {
		finish(refusal)
		return
	}
	r.unsent[len(r.unsent)-1].then = func(answer Answer) {
		r.question.given = &answer
		finish(take())
		r.question.given = nil
	}
}
