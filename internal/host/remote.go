package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

const (
	seedBytes = 16
	// workerPatience is how long a match waits for a worker before that is logged.
	workerPatience = 5 * time.Second
)

// Published is one version of a game whose rules run in workers. Its methods do not wait, but for those of a Program.
type Published interface {
	rules.Program
	Version() string
	// Map gives nil unless the game has one of that name.
	Map(name string) *world.Map
	HasWorker() bool
	// IsInDevelopment reports whether the node is a developer's.
	IsInDevelopment() bool
	// Vouch says that its tick has run with a player in the match, and whether it started that match.
	Vouch(started bool)
	// Fallbacks are the versions to try, in order, if it fails in a new match. Only in development are there any, and only until it has done both.
	Fallbacks() []Published
	// Successor is the game's active version, if that is another and this node has a worker of it. Otherwise it is nil.
	Successor() Published
	// Hire gives a line to the worker with the fewest matches, or nil if there is none.
	Hire(Employer) Line
}

// Employer is a match as its worker's connection sees it.
type Employer interface {
	// Hear does not wait.
	Hear(Line, *worker.Result)
	// Lose has a goroutine of its own. It says whether the worker had the match's exchange in hand.
	Lose(_ Line, inHand bool)
}

// Line joins a match to one worker.
type Line interface {
	// Send keeps nothing of the exchange, and needs the last to have been answered. One that is alone shares its message with no other.
	Send(_ *worker.Exchange, alone bool)
	// Tell adds a line to the worker's log.
	Tell(notice string)
	// IsCrowded reports whether another worker has far fewer matches.
	IsCrowded() bool
	Close()
}

// remote keeps a match's rules at a worker. It is used within a step.
type remote struct {
	match *Match
	game  Published // Nil for rules in Go.
	line  Line
	// refused is a later version that cannot read the match as it runs, or whose start or tick has failed. vouched is the last whose tick has run here.
	refused, vouched Published
	// fallbacks are those that the match goes back to in development, in order.
	fallbacks            []Published
	hasBegun             bool
	waitingSince, sentAt time.Time
	seed                 [seedBytes]byte
}

// drive follows every step.
func (r *remote) drive() {
	if r.game == nil {
		return
	}
	room := r.match.room
	calls := room.Rules().Remote()
	if !calls.IsFlying() && !room.View().Ended() {
		r.followVersion(calls)
	}
	if calls.IsDue() {
		if r.line != nil && r.line.IsCrowded() {
			r.close()
		}
		if r.line == nil {
			calls.Reset()
			r.hire()
		}
		if r.line != nil {
			exchange, alone := calls.Next()
			exchange.Seed = r.seed[:]
			_, _ = rand.Read(exchange.Seed) // It never returns an error.
			r.sentAt = r.match.factory.Now()
			r.line.Send(exchange, alone)
		}
	}
	if room.View().Ended() {
		r.close()
	}
}

func (r *remote) hire() {
	m := r.match
	if r.line = r.game.Hire(r); r.line != nil {
		r.waitingSince = time.Time{}
	} else if now := m.factory.Now(); r.waitingSince.IsZero() {
		r.waitingSince = now
	} else if now.Sub(r.waitingSince) > workerPatience {
		r.waitingSince = now.Add(warnInterval)
		m.ports.Log.With(telemetry.Fields{"game": m.Config.Game, "version": r.game.Version()}).Warn("Douki's match waits for a worker")
	}
}

func (r *remote) followVersion(calls *rules.Remote) {
	m := r.match
	if m.Config.Lockstep != nil {
		return
	}
	r.followTrial(calls)
	next := r.game.Successor()
	if next == nil {
		if r.refused != nil && r.refused.HasWorker() { // One whose worker is restarting may still be the active one.
			r.refused = nil
		}
		return
	}
	if next != r.refused {
		err := calls.Replace(next)
		if err == nil {
			if next.IsInDevelopment() {
				r.setFallbacks(calls, r.game)
			}
			r.game, r.refused = next, nil
			r.close()
			return
		}
		r.refused = next
		m.ports.Log.With(telemetry.Fields{"version": next.Version()}).Warn("Douki cannot hand a match to its game's new version while it runs: %v", err)
		if m.Config.Durable && rules.Migrates(next) { // A resume migrates its state.
			m.room.Shutdown()
		}
	}
	if !r.game.HasWorker() && m.Config.Durable {
		m.room.Shutdown()
	} else if !r.game.HasWorker() {
		m.room.End(wire.EndShutdown, "the game has a new version, which cannot go on with this match")
	}
}

// followTrial keeps a mistake in an edit from costing a match, be it in play or begun since.
func (r *remote) followTrial(calls *rules.Remote) {
	if !r.hasBegun {
		r.hasBegun = true
		r.setFallbacks(calls, r.game.Fallbacks()...)
	}
	if calls.HasTicked() && r.vouched != r.game {
		if r.vouched == nil { // These are the first good rules that the match has had.
			r.setFallbacks(calls)
		}
		r.vouched = r.game
		r.game.Vouch(calls.HasStarted())
	}
	if cause := calls.TakeMisstep(); cause != nil {
		for i, last := range r.fallbacks {
			if last.HasWorker() && calls.Replace(last) == nil {
				r.goBack(last, cause)
				r.setFallbacks(calls, r.fallbacks[i+1:]...)
				return
			}
		}
	}
}

func (r *remote) setFallbacks(calls *rules.Remote, list ...Published) {
	r.fallbacks = list
	calls.SetTrial(len(list) > 0)
}

func (r *remote) goBack(last Published, cause error) {
	firstLine, _, _ := strings.Cut(cause.Error(), "\n")
	notice := fmt.Sprintf("In version %s, %s\nThe match is back on version %s. The last good rules go on.", r.game.Version(), firstLine, last.Version())
	if r.match.ports.Log.Warn("%s", notice); r.line != nil {
		r.line.Tell(notice)
	}
	r.game, r.refused, r.vouched = last, cmp.Or(r.refused, r.game), nil
	r.close()
}

func (r *remote) close() {
	if r.line != nil {
		r.line.Close()
		r.line = nil
	}
}

func (r *remote) Hear(line Line, result *worker.Result) {
	m := r.match
	m.factory.steps.do(m, func() {
		if line == r.line {
			m.Inspector.work.Worker += m.factory.Now().Sub(r.sentAt)
			m.room.Hear(result)
		}
	})
}

func (r *remote) Lose(line Line, inHand bool) {
	r.match.Do(func() {
		if line != r.line {
			return
		}
		calls := r.match.room.Rules().Remote()
		if r.line = nil; !inHand {
			calls.Reset()
		} else if failed := calls.Lose(); failed != nil {
			r.match.room.Hear(failed)
		}
	})
}

// post is Match.Post for such rules, which answer with the next tick.
func (r *remote) post(ctx context.Context, data []byte) ([]byte, error) {
	m, answered := r.match, make(chan rules.Answer, 1)
	if err := m.within(ctx, func() { m.room.Rules().Remote().Post(data, func(a rules.Answer) { answered <- a }) }); err != nil {
		return nil, err
	}
	select {
	case a := <-answered:
		if a.Err != nil {
			return nil, failure.New(failure.FailedPrecondition, "%v", a.Err)
		}
		return a.Reply, nil
	case <-m.Summary.ended:
		return nil, failure.New(failure.Unavailable, "the match stopped before its rules took the post")
	case <-ctx.Done():
		return nil, failure.New(failure.Unavailable, "the match waits for a worker, and its rules will get the post then")
	}
}
