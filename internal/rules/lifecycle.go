package rules

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/world"
)

// maxWork is how much of one match's slow work may be unanswered.
const maxWork = 256

// Work is the slow work that one match's rules have started.
type Work struct {
	unstarted  []game.Work
	answers    []func()
	unanswered int
}

func (w *Work) add(work game.Work) error {
	switch {
	case work == nil:
		return errors.New("there is no work to do")
	case w.unanswered == maxWork:
		return fmt.Errorf("%d pieces of work are unanswered, which is the limit", maxWork)
	}
	w.unstarted, w.unanswered = append(w.unstarted, work), w.unanswered+1
	return nil
}

// cancelFrom drops all but the first so many of those that are yet to be started.
func (w *Work) cancelFrom(count int) {
	w.unanswered -= len(w.unstarted) - count
	w.unstarted = w.unstarted[:count]
}

// Take gives the work that is yet to be started. Answer must follow for each.
func (w *Work) Take() (taken []game.Work) {
	taken, w.unstarted = w.unstarted, nil
	return taken
}

// Answer keeps what a piece of work returned, which may be nil, for the next tick.
func (w *Work) Answer(then func()) { w.answers = append(w.answers, then) }

// IsUnanswered reports whether the rules still wait for some.
func (w *Work) IsUnanswered() bool { return w.unanswered > 0 }

func (r *Runner) takeAnswers() {
	defer r.trace.leave(r.trace.enter(afterWork))
	answers := r.Work.answers
	r.Work.answers = nil
	for _, then := range answers {
		if r.Work.unanswered--; then != nil && r.running {
			then()
		}
	}
}

// Admitter gives the rules, if they are one.
func (r *Runner) Admitter() game.Admitter {
	if !r.Has(Admit) {
		return nil
	}
	return r.rules.(game.Admitter)
}

// KeepCharacters reports whether the rules do.
func (r *Runner) KeepCharacters() bool { return r.Has(NewCharacter) || r.declaredCharacters }

// DeclareCharacters reports whether those are the players' declared states, and not plain bytes.
func (r *Runner) DeclareCharacters() bool { return r.declaredCharacters }

// NewCharacter needs that hook.
func (r *Runner) NewCharacter(player game.Player) []byte {
	return r.rules.(game.CharacterKeeper).NewCharacter(player)
}

// Admits reports whether a player must be admitted before they enter.
func (r *Runner) Admits() bool { return r.Has(Admit) || r.KeepCharacters() }

// Post puts server code's message to the rules.
func (r *Runner) Post(data []byte) ([]byte, error) {
	listener, ok := r.rules.(game.PostListener)
	switch {
	case !ok:
		return nil, errors.New("this match has no rules that take posts")
	case !r.running:
		return nil, errors.New("the match's rules have not started, or have stopped")
	}
	defer r.trace.leave(r.trace.enter(Posted))
	return listener.Posted(&r.match, data)
}

// Stop ends the rules' part. A second call does nothing, even if the first one panicked.
func (r *Runner) Stop(stop game.Stop) {
	due := r.started && !r.stopped
	if r.running, r.stopped = false, true; !due {
		return
	}
	if r.remote != nil {
		r.remote.stop(stop)
	} else {
		r.tell(&Call{Hook: Stopped, Stop: stop})
	}
}

// Exist reports whether the match has rules.
func (r *Runner) Exist() bool { return r.hooks != 0 }

// Saves reports whether they have a state to save.
func (r *Runner) Saves() bool {
	return r.started && !r.remote.isStarting() && (r.Has(Save) || r.schema != nil && r.match.World != nil)
}

// Save needs Saves. It also gives how far the rules have drawn their numbers.
func (r *Runner) Save() (state []byte, _ rng.Stream, err error) {
	if saver, ok := r.rules.(game.Saver); ok {
		defer r.trace.leave(r.trace.enter(Save))
		state, err = saver.Save(&r.match)
	}
	return state, *cmp.Or(r.match.Rand, new(rng.Stream)), err
}

// Load takes the place of Start.
func (r *Runner) Load(w *world.World, state []byte, random rng.Stream) (err error) {
	saver, saves := r.rules.(game.Saver)
	if !saves && (r.schema == nil || w == nil || len(state) > 0 && r.schema.Match == nil) {
		return errors.New("it was saved by rules with Save and Load, and this server's have none")
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the rules' Load panicked: %v", cause)
		}
	}()
	r.begin(w)
	if *r.match.Rand = random; !saves {
		return w.MigrateMatch(state)
	}
	if err := saver.Load(&r.match, state); err != nil {
		return fmt.Errorf("the rules cannot load its state: %w", err)
	}
	return nil
}
