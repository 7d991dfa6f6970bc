package rules

import (
	"errors"
	"slices"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// maxUnsentCalls is how many may wait for the next exchange before players' messages are refused.
const maxUnsentCalls = 4096

// Remote is the calls that wait for a [Program], and all that its workers must not hold. docs/workers.md describes the exchange.
// For rules in Go it is nil, and nothing waits.
type Remote struct {
	runner   *Runner
	program  Program
	mirror   mirror
	effects  effects
	timers   Timers
	health   health
	stuck    stuckCommands
	question question

	// ticking serves every tick, since the next waits for its answer.
	ticking pending
	// unsent wait for the next tick, and open are those of this one. The first sent of those are with a worker, if flying.
	unsent, open []*pending
	sent         int
	flying       bool
	// awaited is set while the world's step waits for the open calls.
	awaited, starting bool
	// leaving counts, for each slot, what waits for the rules to hear that its player has left.
	leaving map[wire.Slot]int
}

// pending is a call that has no answer yet.
type pending struct {
	Call
	hook worker.Hook
	// failure is that of slow work, and timer the id of one that is due.
	failure string
	timer   uint32
	then    func(Answer) // It may be nil.
	// suspect is set if a worker was lost while it had this call.
	suspect bool
}

func newRemote(runner *Runner, program Program, setup Setup) *Remote {
	r := &Remote{runner: runner, program: program, leaving: map[wire.Slot]int{}, stuck: stuckCommands{}}
	r.mirror.runner, r.mirror.preset, r.timers.match, r.health.match = runner, setup.Preset, &runner.match, &runner.match
	r.effects = effects{Remote: r, match: &runner.match, resolve: setup.Resolve}
	r.ticking = pending{Call: Call{Hook: Tick}, hook: worker.Hook_HOOK_TICK, then: r.health.noteTick}
	return r
}

// Remote is nil unless the rules are a Program.
func (r *Runner) Remote() *Remote { return r.remote }

// Program gives the rules, or nil for rules in Go.
func (r *Remote) Program() Program {
	if r == nil {
		return nil
	}
	return r.program
}

func (r *Remote) add(c *Call, then func(Answer)) {
	r.unsent = append(r.unsent, &pending{Call: *c, hook: remoteHooks[c.Hook], then: then})
}

func (r *Remote) start() {
	if r.starting = r.runner.Has(Start); r.starting {
		r.add(&Call{Hook: Start}, r.noteStart)
	}
	r.health.hasStarted = !r.starting
}

// noteStart keeps a Start that has failed on trial first in line, for the rules that the match goes back to.
func (r *Remote) noteStart(a Answer) {
	r.starting, r.health.hasStarted = a.Err != nil, a.Err == nil
	if !r.starting {
		return
	}
	if r.health.stumble(Start, a.Err) {
		r.open = slices.Insert(r.open, 0, &pending{Call: Call{Hook: Start}, hook: worker.Hook_HOOK_START, then: r.noteStart})
	} else {
		r.health.failed = true
	}
}

// isStarting is true until Start has been answered. A match that was saved before that would never start.
func (r *Remote) isStarting() bool { return r != nil && r.starting }

func (r *Remote) tick() {
	for _, t := range r.timers.due() {
		r.unsent = append(r.unsent, &pending{Call: Call{Name: t.Name, Data: t.Data}, hook: worker.Hook_HOOK_TIMER, timer: t.ID})
	}
	if r.runner.Has(Tick) {
		r.ticking.suspect, r.unsent = false, append(r.unsent, &r.ticking)
	}
	r.Flush()
	r.awaited = len(r.open) > 0
}

// stop leaves the calls that are open unanswered, so that a client gives its commands again after a resume.
func (r *Remote) stop(stop game.Stop) {
	r.unsent, r.open, r.awaited = nil, nil, false
	if r.Reset(); r.runner.Has(Stopped) && !r.starting {
		told := config.Encode(map[string]any{"reason": stop.Reason, "resumable": stop.Resumable, "rolled_back": stop.RolledBack})
		r.add(&Call{Hook: Stopped, Data: []byte(told)}, nil)
		r.Flush()
	}
}

// Flush makes the calls that wait due now, without a tick.
func (r *Remote) Flush() { r.open, r.unsent = append(r.open, r.unsent...), r.unsent[:0] }

// SendViews has the exchanges say what each entity sees.
func (r *Remote) SendViews() {
	if !r.mirror.hasViews {
		r.mirror.hasViews = true
		r.mirror.reset()
	}
}

// Test adds the call in which a test sets the scene.
func (r *Remote) Test() { r.unsent = append(r.unsent, &pending{hook: worker.Hook_HOOK_TEST}) }

// Post puts server code's message to the rules with the next tick.
func (r *Remote) Post(data []byte, then func(Answer)) {
	switch {
	case !r.runner.Has(Posted):
		then(Answer{Err: errors.New("this match has no rules that take posts")})
	case !r.runner.running || r.IsSwamped():
		then(Answer{Err: errors.New("the match's rules have not started, have stopped, or are far behind")})
	default:
		r.add(&Call{Hook: Posted, Data: data}, then)
	}
}

// AfterLeft calls a function once the rules have heard that a player has left. They can change the player's state until then.
func (r *Remote) AfterLeft(slot wire.Slot, then func()) {
	var left *pending
	if r != nil {
		for _, p := range slices.Concat(r.open, r.unsent) {
			if p.Hook == Left && p.Player.Slot == slot {
				left = p
			}
		}
	}
	if left == nil {
		then()
		return
	}
	r.leaving[slot]++
	earlier := left.then
	left.then = func(a Answer) {
		if r.leaving[slot]--; r.leaving[slot] == 0 {
			delete(r.leaving, slot)
		}
		if earlier != nil {
			earlier(a)
		}
		then()
	}
}

// IsLeaving reports whether the rules have yet to hear of that.
func (r *Remote) IsLeaving(slot wire.Slot) bool { return r != nil && r.leaving[slot] > 0 }

// IsAwaited reports whether the world's step waits for the rules.
func (r *Remote) IsAwaited() bool { return r != nil && r.awaited }

// IsSwamped reports whether so much waits for the rules that players should add no more.
func (r *Remote) IsSwamped() bool { return r != nil && len(r.unsent) >= maxUnsentCalls }
