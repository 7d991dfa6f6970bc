package rules

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

const (
	// maxUnsentCalls is how many may wait for the next exchange before players' messages are refused.
	maxUnsentCalls = 4096
	// failingSeconds is how long every tick may fail before the match stops.
	failingSeconds = 2
	// trialTicks is how many in a row may fail before rules on trial are given up.
	trialTicks = 2
	// maxStuck is how many different requests of one user may get a command stuck, before it takes none of theirs.
	maxStuck = 3
)

// faultRate keeps a hook that fails on every tick from filling the log.
var faultRate = limit.Rate{Burst: 10, Interval: time.Second}

var (
	errStuck = errors.New("it did not return")
	// errLapsed is for a call that no longer stood when its answer came.
	errLapsed = fmt.Errorf("%w", ErrGone)
)

// Remote is the calls that wait for a [Program], and all that its workers must not hold. docs/workers.md describes the exchange.
// For rules in Go it is nil, and nothing waits.
type Remote struct {
	runner  *Runner
	program Program
	mirror  mirror
	effects effects
	timers  Timers

	// unsent wait for the next tick, and open are those of this one. The first sent of those are with a worker, if flying.
	unsent, open []*pending
	sent         int
	flying       bool
	// awaited is set while the world's step waits for the open calls.
	awaited, starting bool
	leaving           map[wire.Slot]int
	// stuck are the requests of commands that did not return, which would hold up every match of the worker again.
	stuck map[userCommand][]string

	failedTicks int
	failed      bool
	// onTrial is set while the match can go back to its last rules, and misstep is then why it should.
	onTrial bool
	misstep error
	faults  []string
	logged  limit.Bucket

	// asked is set when a veto has put its question off, and given while its message is taken a second time.
	asked bool
	given *Answer
}

type userCommand struct{ userID, name string }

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
	r := &Remote{runner: runner, program: program, leaving: map[wire.Slot]int{}, stuck: map[userCommand][]string{}}
	r.mirror.runner, r.mirror.preset, r.timers.match = runner, setup.Preset, &runner.match
	r.effects = effects{Remote: r, match: &runner.match, resolve: setup.Resolve}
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
		r.add(&Call{Hook: Start}, func(a Answer) { r.starting, r.failed = a.Err != nil, a.Err != nil })
	}
}

// isStarting is true until Start has been answered. A match that was saved before that would never start.
func (r *Remote) isStarting() bool { return r != nil && r.starting }

func (r *Remote) tick() {
	for _, t := range r.timers.due() {
		r.unsent = append(r.unsent, &pending{Call: Call{Name: t.Name, Data: t.Data}, hook: worker.Hook_HOOK_TIMER, timer: t.ID})
	}
	if r.runner.Has(Tick) {
		r.add(&Call{Hook: Tick}, r.noteTick)
	}
	r.Flush()
	r.awaited = len(r.open) > 0
}

func (r *Remote) noteTick(a Answer) {
	if r.failedTicks++; a.Err == nil {
		r.failedTicks = 0
	}
	switch isStuck := errors.Is(a.Err, errStuck); {
	case r.onTrial && (isStuck || r.failedTicks >= trialTicks):
		r.onTrial, r.misstep = false, a.Err
	case isStuck || r.failedTicks >= failingSeconds*r.runner.match.TickRate:
		r.failed = true
	}
}

// PutOnTrial follows a Replace that can be taken back. The first time that the new tick keeps failing, that is a misstep, and does not stop the match.
func (r *Remote) PutOnTrial() { r.onTrial = true }

// TakeMisstep gives that tick's error once, or nil.
func (r *Remote) TakeMisstep() (err error) {
	err, r.misstep = r.misstep, nil
	return err
}

// stop leaves the calls that are open unanswered, so that a client gives its commands again after a resume.
func (r *Remote) stop(stop game.Stop) {
	r.unsent, r.open, r.awaited = nil, nil, false
	if r.Reset(); r.runner.Has(Stopped) && !r.starting {
		r.add(&Call{Hook: Stopped, Name: stop.Reason, Sees: stop.Resumable}, nil)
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

// IsFlying reports whether a worker has an exchange to answer.
func (r *Remote) IsFlying() bool { return r.flying }

// IsDue reports whether there is an exchange to send.
func (r *Remote) IsDue() bool { return len(r.open) > 0 && !r.flying }

// HasFailed reports whether the match should stop.
func (r *Remote) HasFailed() bool { return r.failed }

// Next gives the exchange to send, but for its Match and Seed. It lasts until the next call. One that is alone must go in a message of its own.
func (r *Remote) Next() (_ *worker.Exchange, alone bool) {
	r.flying, r.sent = true, len(r.open)
	if alone = r.sent > 0 && r.open[0].suspect; alone {
		r.sent = 1
	}
	e := r.mirror.exchange(r.open[:r.sent])
	for i, p := range r.open[:r.sent] {
		if r.isBarred(p) { // It keeps its place, since replies go in order.
			e.Calls[i] = new(worker.Call)
		}
	}
	e.NextTimer = r.timers.lastID + 1
	if r.runner.stopped {
		r.open = nil
	}
	return e, alone
}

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
		isStuck := r.open[0].Hook != Tick || r.failedTicks > 0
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
		r.faults, r.failed = append(r.faults, fmt.Sprintf("a worker has given %d answers to %d calls", len(answers), r.sent)), true
		return false
	}
	isTrue := r.mirror.holds()
	for i := 0; isTrue && i < len(answers) && r.runner.running; i++ {
		p := r.open[0]
		r.open = r.open[1:]
		isTrue = r.settle(p, answers[i])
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
	case r.isBarred(p):
		a, isTrue = Answer{Err: errors.New("it did not return before, so this user may no longer give it")}, len(from.Effects) == 0
	case from.Refusal != nil:
		a = Answer{Err: game.Refusal(*from.Refusal)}
	case from.Stuck:
		if a = (Answer{Err: fmt.Errorf("%w: %s", errStuck, from.GetError())}); p.Hook == Command {
			key := userCommand{p.Player.UserID, p.Name}
			r.stuck[key] = append(r.stuck[key], string(p.Data))
		}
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
		if r.fault("%s failed: %v", strings.TrimSpace(fmt.Sprint(p.hook, " ", p.Name)), a.Err); p.Hook == Command {
			a.Err = errors.New("the command failed; the server's log has the cause")
		}
	}
	if p.then != nil {
		p.then(a)
	}
	return isTrue
}

func (r *Remote) isBarred(p *pending) bool {
	if len(r.stuck) == 0 || p.Hook != Command {
		return false
	}
	requests := r.stuck[userCommand{p.Player.UserID, p.Name}]
	return len(requests) >= maxStuck || slices.Contains(requests, string(p.Data))
}

// stands is false for a timer that has been cancelled since it fell due, and for what a player without a seat was to get or give.
func (r *Remote) stands(p *pending) bool {
	if p.timer != 0 {
		return r.timers.has(p.timer)
	}
	_, seated := r.runner.match.Seats[p.Player.Slot]
	return seated || p.Player.Slot == 0 || Of(Joined, Left, Sight).Has(p.Hook)
}

func (r *Remote) fault(format string, args ...any) {
	m := &r.runner.match
	if r.logged.Take(faultRate, time.Duration(m.Tick)*time.Second/time.Duration(m.TickRate)) {
		r.faults = append(r.faults, fmt.Sprintf(format, args...))
	}
}

// DrainFaults gives the errors of hooks, for the log.
func (r *Remote) DrainFaults() (faults []string) {
	if r != nil {
		faults, r.faults = r.faults, nil
	}
	return faults
}

// Mirror names the match's world, before any other call.
func (r *Remote) Mirror(w *world.World) {
	if r != nil {
		r.mirror.world = w.Mirror()
	}
}

// Backstage makes a world for a match that has none. It holds only the declared state of the match and its players, and no client hears of it.
func (r *Remote) Backstage() *world.World {
	runner, hooks := r.runner, new(world.Rules)
	if runner.Has(Migrate) {
		hooks.Migrate = runner.migrate
	}
	w := world.New(world.Config{TickRate: runner.match.TickRate, CellSize: 1, Spawns: [][2]int32{{}}, Schema: runner.schema}, nowhere{}, hooks)
	r.mirror.world, r.effects.isBackstage = w.Mirror(), true
	return w
}

type nowhere struct{}

func (nowhere) Send(wire.Op, []wire.Slot, wire.Payload) {}

// Replace hands the match to another version of its rules, while no exchange is flying. It fails, and changes nothing,
// if they cannot read its state as it is.
func (r *Remote) Replace(next Program) error {
	runner := r.runner
	rules, hooks := runner.rules, runner.hooks
	runner.rules, runner.hooks = next, hooksOf(next)
	if err := r.mirror.world.Redeclare(next.Schema(), runner.WorldRules()); err != nil {
		runner.rules, runner.hooks = rules, hooks
		return err
	}
	r.program, runner.schema, r.failedTicks, r.onTrial = next, next.Schema(), 0, false
	clear(r.stuck)
	r.Reset()
	return nil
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
		return remote.given.Allows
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
	r.asked = false
	if refusal := take(); !r.asked {
		finish(refusal)
		return
	}
	r.unsent[len(r.unsent)-1].then = func(answer Answer) {
		r.given = &answer
		finish(take())
		r.given = nil
	}
}
